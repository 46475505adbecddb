"""What only crawls have. `items.py` has the routes that uploads share."""

from dataclasses import replace
from typing import Annotated

from fastapi import Query

from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.files.links import FileLinks
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.api.access import Crawler, Superuser, Viewer
from crawlyard.api.paging import Paged, Paging, Sorting, paged
from crawlyard.api.platform.crawl_models import CrawlOut, crawls_out
from crawlyard.api.platform.filters import WantedItems
from crawlyard.api.platform.items import CrawlIds, delete_named
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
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
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    running_only: Annotated[bool, Query(alias="runningOnly")] = True,
) -> Paged[CrawlOut]:
    if running_only and not wanted.states:
        wanted = replace(wanted, states=ACTIVE)
    found = await item_store.crawls_in_all_orgs(wanted, window)
    return paged(
        await crawls_out(
            item_store, org_store, profile_store, run_store, actor_names, file_links, found.entries
        ),
        found.total,
        window,
    )


@all_orgs_router.get("/{crawl_id}")
async def get_crawl_in_any_org(
    crawl_id: str,
    _: Superuser,
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
) -> CrawlOut:
    item = await item_store.get_in_all_orgs(crawl_id, "crawl_not_found")
    return (
        await crawls_out(
            item_store, org_store, profile_store, run_store, actor_names, file_links, [item]
        )
    )[0]


@router.get("")
async def list_crawls(
    actor: Viewer,
    wanted: WantedItems,
    window: Sorting,
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
) -> Paged[CrawlOut]:
    found = await item_store.crawls(actor.org_id, wanted, window, actor.org.crawls_listed)
    return paged(
        await crawls_out(
            item_store,
            org_store,
            profile_store,
            run_store,
            actor_names,
            file_links,
            found.entries,
            actor.org,
        ),
        found.total,
        window,
    )


@router.post("/delete")
async def delete_crawls(
    body: CrawlIds, actor: Crawler, org_store: Use[OrgStore], item_deletion: Use[ItemDeletion]
) -> CrawlsDeleted:
    deleted, full = await delete_named(org_store, item_deletion, actor, body, ("crawl",))
    if not deleted:
        raise NotFound("crawl_not_found", "crawl_ids names no crawl.")
    return CrawlsDeleted(deleted=deleted, storage_quota_reached=full)


@router.get("/{crawl_id}")
async def get_crawl(
    crawl_id: str,
    actor: Viewer,
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
) -> CrawlOut:
    item = await item_store.get(actor.org_id, crawl_id, "crawl_not_found")
    return (
        await crawls_out(
            item_store,
            org_store,
            profile_store,
            run_store,
            actor_names,
            file_links,
            [item],
            actor.org,
        )
    )[0]


@router.get("/{crawl_id}/access")
async def check_crawl_access(
    crawl_id: str, actor: Crawler, item_store: Use[ItemStore]
) -> dict[str, str]:
    await item_store.get(actor.org_id, crawl_id)
    return {}


@router.get("/{crawl_id}/seeds")
async def list_crawl_seeds(
    crawl_id: str,
    actor: Viewer,
    window: Paging,
    item_store: Use[ItemStore],
    seed_list_store: Use[SeedListStore],
) -> Paged[Seed]:
    item = await item_store.get(actor.org_id, crawl_id)
    assert item.seed_list_id is not None
    found = await seed_list_store.page(actor.org_id, item.seed_list_id, item.seed_count, window)
    return paged(found.entries, found.total, window)
