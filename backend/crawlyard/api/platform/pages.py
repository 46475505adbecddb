from uuid import UUID

from pydantic import Field

from crawlyard.api.access import ThePlatform, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.routing import public_router
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("pages", "/orgs/{oid}/crawls/{crawl_id}")


class PageOut(WireModel):
    id: UUID
    org_id: UUID = Field(alias="oid")
    item_id: str = Field(alias="crawl_id")
    url: str
    title: str | None
    ts: Timestamp
    load_state: int
    status: int
    mime: str | None
    is_file: bool
    is_error: bool
    depth: int
    is_seed: bool
    lane: str
    problem: str | None


@router.get("/pages")
async def list_pages(
    crawl_id: str, member: Viewer, window: Sorting, platform: ThePlatform
) -> Paged[PageOut]:
    # A deleted crawl's pages linger until they are purged.
    if await platform.items.find(member.org_id, crawl_id) is None:
        return paged([], 0, window)
    found = await platform.pages.page(member.org_id, crawl_id, window)
    return paged(map(PageOut.model_validate, found.entries), found.total, window)


@router.get("/pages/{page_id}")
async def get_page(crawl_id: str, page_id: UUID, member: Viewer, platform: ThePlatform) -> PageOut:
    await platform.items.get(member.org_id, crawl_id, "page_not_found")
    return PageOut.model_validate(await platform.pages.get(member.org_id, crawl_id, page_id))
