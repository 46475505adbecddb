"""Routes that only crawls have. `items.py` has those that uploads share."""

from typing import Annotated

from fastapi import Query

from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.items.contents import ItemContents
from crawlyard.actions.items.service import ItemService
from crawlyard.api.access import Crawler, Superuser, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged
from crawlyard.api.platform.crawl_models import CrawlOut, crawl_out, paged_crawls
from crawlyard.api.platform.filters import WantedItems
from crawlyard.api.platform.items import CrawlIds
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.config import Seed
from crawlyard.protocol.wire import WireModel

router = public_router("crawls", "/orgs/{oid}/crawls")
all_orgs_router = public_router("superuser", "/orgs/all/crawls")


class CrawlsDeleted(WireModel):
    deleted: int
    storage_quota_reached: bool


@all_orgs_router.get("")
async def list_crawls_in_all_orgs(
    user: Superuser,
    wanted: WantedItems,
    window: Sorting,
    catalog: Use[ItemCatalog],
    running_only: Annotated[bool, Query(alias="runningOnly")] = True,
) -> Paged[CrawlOut]:
    found = await catalog.crawls_in_all_orgs(user, wanted, window, running_only=running_only)
    return paged_crawls(found, window)


@all_orgs_router.get("/{crawl_id}")
async def get_crawl_in_any_org(
    crawl_id: str, user: Superuser, catalog: Use[ItemCatalog]
) -> CrawlOut:
    return crawl_out(await catalog.crawl_in_any_org(user, crawl_id))


@router.get("")
async def list_crawls(
    actor: Viewer, wanted: WantedItems, window: Sorting, catalog: Use[ItemCatalog]
) -> Paged[CrawlOut]:
    return paged_crawls(await catalog.crawls(actor, wanted, window), window)


@router.post("/delete")
async def delete_crawls(body: CrawlIds, actor: Crawler, items: Use[ItemService]) -> CrawlsDeleted:
    deleted = await items.delete_crawls(actor, body.crawl_ids)
    return CrawlsDeleted(deleted=deleted.count, storage_quota_reached=deleted.storage_quota_reached)


@router.get("/{crawl_id}")
async def get_crawl(crawl_id: str, actor: Viewer, catalog: Use[ItemCatalog]) -> CrawlOut:
    return crawl_out(await catalog.crawl(actor, crawl_id))


@router.get("/{crawl_id}/access")
async def check_crawl_access(
    crawl_id: str, actor: Crawler, catalog: Use[ItemCatalog]
) -> dict[str, str]:
    await catalog.check_may_steer(actor, crawl_id)
    return {}


@router.get("/{crawl_id}/seeds")
async def list_crawl_seeds(
    crawl_id: str, actor: Viewer, window: Paging, contents: Use[ItemContents]
) -> Paged[Seed]:
    found = await contents.seeds(actor, crawl_id, window)
    return paged(found.entries, found.total, window)
