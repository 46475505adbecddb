"""The route that adds pages to a crawl that has finished."""

from pydantic import Field

from crawlyard.actions.crawls.patches import Patches
from crawlyard.api.access import Crawler
from crawlyard.api.platform.live import MAX_URLS, PageUrl
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import WireModel

router = public_router("completeness", "/orgs/{oid}/crawls/{crawl_id}")


class PatchIn(WireModel):
    urls: list[PageUrl] | None = Field(None, max_length=MAX_URLS)
    retry_failed: bool | None = False


class PatchStarted(WireModel):
    started: str


@router.post("/patch")
async def patch_crawl(
    crawl_id: str, body: PatchIn, actor: Crawler, patches: Use[Patches]
) -> PatchStarted:
    """The crawl keeps its state, and shows the patch as `activePatch` until that has ended."""
    urls, retry_failed = body.urls or [], bool(body.retry_failed)
    run_id = await patches.start(actor, crawl_id, urls, retry_failed)
    return PatchStarted(started=run_id)
