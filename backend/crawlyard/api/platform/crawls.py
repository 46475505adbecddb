from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query
from pydantic import BaseModel, Field

from crawlyard.actions.delete_items import delete_items
from crawlyard.actions.end_crawl import end_crawl
from crawlyard.actions.file_links import file_out
from crawlyard.api.access import Crawler, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged, split_commas
from crawlyard.api.platform.crawl_models import CrawlFull, CrawlOut, crawls_out
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.domain.items.store import ItemFilter
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.run import Ending
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.protocol.wire import WireModel

router = public_router("crawls", "/orgs/{oid}/crawls")


class CrawlIds(BaseModel):
    crawl_ids: list[str] = Field(max_length=1000)


class CrawlsDeleted(WireModel):
    deleted: int
    storage_quota_reached: bool = False


async def _item_filter(
    userid: UUID | None = None,
    cid: UUID | None = None,
    state: Annotated[list[str] | None, Query()] = None,
    first_seed: Annotated[str | None, Query(alias="firstSeed")] = None,
    name: str | None = None,
    description: str | None = None,
) -> ItemFilter:
    try:
        states = [State(it) for it in split_commas(state)]
    except ValueError as error:
        raise Invalid("invalid_state", f"state: {error}.") from None
    return ItemFilter(userid, cid, states, first_seed, name, description)


@router.get("")
async def list_crawls(
    member: Viewer,
    wanted: Annotated[ItemFilter, Depends(_item_filter)],
    window: Sorting,
    platform: ThePlatform,
) -> Paged[CrawlOut]:
    found = await platform.items.crawls(member.org_id, wanted, window, member.org.crawls_listed)
    return paged(await crawls_out(platform, found.entries), found.total, window)


@router.post("/delete")
async def delete_crawls(body: CrawlIds, member: Crawler, platform: ThePlatform) -> CrawlsDeleted:
    if not body.crawl_ids:
        raise NotFound("crawl_not_found", "crawl_ids names no crawl.")
    only_those_of = None if member.role >= Role.OWNER else member.user_id
    deleted = await delete_items(platform, member.org_id, body.crawl_ids, only_those_of)
    return CrawlsDeleted(deleted=deleted)


@router.get("/{crawl_id}")
async def get_crawl(crawl_id: str, member: Viewer, platform: ThePlatform) -> CrawlOut:
    item = await platform.items.get(member.org_id, crawl_id, "crawl_not_found")
    return (await crawls_out(platform, [item]))[0]


@router.get("/{crawl_id}/replay.json")
async def get_crawl_with_files(
    crawl_id: str, member: Viewer, platform: ThePlatform, partial: bool = False
) -> CrawlFull:
    item = await platform.items.get(member.org_id, crawl_id)
    full = CrawlFull.model_validate((await crawls_out(platform, [item]))[0])
    if partial or item.state in SUCCESSFUL:
        files = await platform.files.of_item(member.org_id, crawl_id)
        full.resources = [file_out(platform, file) for file in files]
    return full


@router.get("/{crawl_id}/errors")
async def list_errors(
    crawl_id: str, member: Viewer, window: Paging, platform: ThePlatform
) -> Paged[dict[str, Any]]:
    await platform.items.get(member.org_id, crawl_id)
    errors = await platform.log.errors(member.org_id, crawl_id, window)
    return paged((line.on_the_wire() for line in errors.entries), errors.total, window)


@router.post("/{crawl_id}/stop")
async def stop_crawl(crawl_id: str, member: Crawler, platform: ThePlatform) -> Success:
    await end_crawl(platform, member.org_id, crawl_id, Ending(state=State.STOPPED_BY_USER))
    return Success()


@router.post("/{crawl_id}/cancel")
async def cancel_crawl(crawl_id: str, member: Crawler, platform: ThePlatform) -> Success:
    await end_crawl(platform, member.org_id, crawl_id, Ending(state=State.CANCELED))
    return Success()
