"""The route that adds pages to a crawl that has finished."""

from pydantic import Field

from crawlyard.actions.crawls.patches import Patches, PatchRequest
from crawlyard.api.access import Crawler
from crawlyard.api.platform.live import MAX_URLS, PageUrl
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import WireModel

router = public_router("completeness", "/orgs/{oid}/crawls/{crawl_id}")


class PatchIn(WireModel):
    urls: list[PageUrl] | None = Field(None, max_length=MAX_URLS)
    retry_failed: bool | None = False
    retry_incomplete: bool | None = False
    """Pages that were only partly read, needed a browser, or met a consent or block page."""
    add_missed: bool | None = False
    """Pages that a limit or a stop left out, and those that an earlier patch found links to."""


class PatchStarted(WireModel):
    started: str


@router.post("/patch")
async def patch_crawl(
    crawl_id: str, body: PatchIn, actor: Crawler, patches: Use[Patches]
) -> PatchStarted:
    """The crawl keeps its state, and shows the patch as `activePatch` until that has ended."""
    options = map(bool, (body.retry_failed, body.retry_incomplete, body.add_missed))
    request = PatchRequest(body.urls or [], *options)
    return PatchStarted(started=await patches.start(actor, crawl_id, request))
