"""What only crawls have. `items.py` has the routes that uploads share."""

from dataclasses import replace
from typing import Annotated

from fastapi import Query

from crawlyard.api.access import Crawler, Superuser, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged
from crawlyard.api.platform.crawl_models import CrawlOut, crawls_out
from crawlyard.api.platform.filters import WantedItems
from crawlyard.api.platform.items import CrawlIds, delete_named
from crawlyard.api.platform.workflow_models import seeds_page
from crawlyard.api.routing import public_router
from crawlyard.errors import NotFound
from crawlyard.protocol.config import Seed
from crawlyard.protocol.states import ACTIVE
from crawlyard.protocol.wire import WireModel

router = public_router("crawls", "/orgs/{oid}/crawls")
all_orgs_router = public_router("superuser", "/orgs/all/crawls")


class CrawlsDeleted(WireModel):
    deleted: int
    storage_quota_reached: bool


@all_orgs_router.get("")
async def list_crawls_in_all_orgs(
    _: Superuser,
    wanted: WantedItems,
    window: Sorting,
    platform: ThePlatform,
    running_only: Annotated[bool, Query(alias="runningOnly")] = True,
) -> Paged[CrawlOut]:
    if running_only and not wanted.states:
        wanted = replace(wanted, states=ACTIVE)
    found = await platform.items.crawls_in_all_orgs(wanted, window)
    return paged(await crawls_out(platform, found.entries), found.total, window)


@all_orgs_router.get("/{crawl_id}")
async def get_crawl_in_any_org(crawl_id: str, _: Superuser, platform: ThePlatform) -> CrawlOut:
    item = await platform.items.get_in_all_orgs(crawl_id, "crawl_not_found")
    return (await crawls_out(platform, [item]))[0]


@router.get("")
async def list_crawls(
    member: Viewer, wanted: WantedItems, window: Sorting, platform: ThePlatform
) -> Paged[CrawlOut]:
    found = await platform.items.crawls(member.org_id, wanted, window, member.org.crawls_listed)
    return paged(await crawls_out(platform, found.entries, member.org), found.total, window)


@router.post("/delete")
async def delete_crawls(body: CrawlIds, member: Crawler, platform: ThePlatform) -> CrawlsDeleted:
    deleted, full = await delete_named(platform, member, body, ("crawl",))
    if not deleted:
        raise NotFound("crawl_not_found", "crawl_ids names no crawl.")
    return CrawlsDeleted(deleted=deleted, storage_quota_reached=full)


@router.get("/{crawl_id}")
async def get_crawl(crawl_id: str, member: Viewer, platform: ThePlatform) -> CrawlOut:
    item = await platform.items.get(member.org_id, crawl_id, "crawl_not_found")
    return (await crawls_out(platform, [item], member.org))[0]


@router.get("/{crawl_id}/access")
async def check_crawl_access(
    crawl_id: str, member: Crawler, platform: ThePlatform
) -> dict[str, str]:
    await platform.items.get(member.org_id, crawl_id)
    return {}


@router.get("/{crawl_id}/seeds")
async def list_crawl_seeds(
    crawl_id: str, member: Viewer, window: Paging, platform: ThePlatform
) -> Paged[Seed]:
    item = await platform.items.get(member.org_id, crawl_id)
    assert item.seed_list_id is not None
    return await seeds_page(platform, member.org_id, item.seed_list_id, item.seed_count, window)
