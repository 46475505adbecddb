"""Archived items: what crawls and uploads have in common."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import BaseModel, Field

from crawlyard.actions.actor import Actor
from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.files.links import FileLinks, Holder
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.items.service import ItemService
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.api.access import Crawler, Superuser, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.crawl_models import CrawlFull, CrawlOut, crawl_full, crawls_out
from crawlyard.api.platform.filters import Rating, TagCounts, WantedItems
from crawlyard.api.platform.replies import Deleted, Updated
from crawlyard.api.platform.sections import Types, ViewedItem
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import ItemTypes
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.protocol.wire import Ids, Name, Tags, Text, WireModel

section_router = public_router("items")
"""Served under each of the sections."""
all_orgs_section_router = public_router("superuser")
router = public_router("items", "/orgs/{oid}")
CrawlType = Annotated[str | None, Query(alias="crawlType", description="`crawl` or `upload`")]


class CrawlIds(BaseModel):
    crawl_ids: list[str] = Field(max_length=1000)


class CrawlChange(WireModel):
    name: Name | None = None
    description: Text | None = None
    tags: Tags | None = None
    collection_ids: Ids | None = None
    review_status: Annotated[Rating, Field(strict=True)] | None = None


class ItemsDeleted(Deleted):
    storage_quota_reached: bool


class ItemValues(WireModel):
    names: list[str]
    descriptions: list[str]
    first_seeds: list[str]


@all_orgs_section_router.get("/{crawl_id}/replay.json")
async def get_crawl_with_files_in_any_org(
    crawl_id: str,
    user: Superuser,
    types: Types,
    request: Request,
    collection_store: Use[CollectionStore],
    file_store: Use[FileStore],
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    page_store: Use[PageStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    snapshot_service: Use[SnapshotService],
    partial: bool = False,
) -> CrawlFull:
    item = await item_store.get_in_all_orgs(crawl_id, types=types)
    return await crawl_full(
        collection_store,
        file_store,
        item_store,
        org_store,
        page_store,
        profile_store,
        run_store,
        actor_names,
        file_links,
        snapshot_service,
        item,
        partial,
        Holder(member=user.id),
        request,
    )


@section_router.get("/tagCounts")
async def count_crawl_tags(
    actor: Viewer,
    types: Types,
    item_store: Use[ItemStore],
    only_successful: Annotated[bool, Query(alias="onlySuccessful")] = False,
) -> TagCounts:
    states = SUCCESSFUL if only_successful else list(State)
    return TagCounts.of(await item_store.tag_counts(actor.org_id, types, states))


@section_router.patch("/{crawl_id}")
async def update_crawl(
    crawl_id: str, body: CrawlChange, actor: Crawler, types: Types, item_service: Use[ItemService]
) -> Updated:
    """`collectionIds` is the whole new set."""
    fields = body.model_dump(by_alias=False, exclude_unset=True)
    if not fields:
        raise Invalid("no_update_data", "Give at least one field to change.")
    fields |= {name: fields[name] or [] for name in fields.keys() & {"tags", "collection_ids"}}
    actor.audited.update(fields=sorted(fields))
    await item_service.update_item(actor.org_id, crawl_id, fields, types)
    return Updated()


@section_router.get("/{crawl_id}/replay.json")
async def get_crawl_with_files(
    item: ViewedItem,
    actor: Viewer,
    request: Request,
    collection_store: Use[CollectionStore],
    file_store: Use[FileStore],
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    page_store: Use[PageStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    snapshot_service: Use[SnapshotService],
    partial: bool = False,
) -> CrawlFull:
    """With `partial`, a crawl that is running, cancelled or failed has `resources` too."""
    return await crawl_full(
        collection_store,
        file_store,
        item_store,
        org_store,
        page_store,
        profile_store,
        run_store,
        actor_names,
        file_links,
        snapshot_service,
        item,
        partial,
        Holder.of(actor),
        request,
    )


@router.get("/uploads")
async def list_uploads(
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
    return await list_items(
        actor,
        wanted,
        window,
        item_store,
        org_store,
        profile_store,
        run_store,
        actor_names,
        file_links,
        "upload",
    )


@router.get("/all-crawls")
async def list_items(
    actor: Viewer,
    wanted: WantedItems,
    window: Sorting,
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    crawl_type: CrawlType = None,
) -> Paged[CrawlOut]:
    found = await item_store.archived(actor.org_id, _types(crawl_type), wanted, window)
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


@router.get("/all-crawls/search-values")
async def list_item_values(
    actor: Viewer, item_store: Use[ItemStore], crawl_type: CrawlType = None
) -> ItemValues:
    names, descriptions, first_seeds = [
        await item_store.distinct(actor.org_id, _types(crawl_type), field)
        for field in ("name", "description", "first_seed")
    ]
    return ItemValues(names=names, descriptions=descriptions, first_seeds=first_seeds)


@router.get("/uploads/{crawl_id}")
async def get_upload(
    crawl_id: str,
    actor: Crawler,
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
) -> CrawlOut:
    item = await item_store.get(actor.org_id, crawl_id, types=("upload",))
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


@router.get("/all-crawls/{crawl_id}")
async def get_item(
    crawl_id: str,
    actor: Crawler,
    request: Request,
    collection_store: Use[CollectionStore],
    file_store: Use[FileStore],
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    page_store: Use[PageStore],
    profile_store: Use[ProfileStore],
    run_store: Use[RunStore],
    actor_names: Use[ActorNames],
    file_links: Use[FileLinks],
    snapshot_service: Use[SnapshotService],
) -> CrawlFull:
    item = await item_store.get(actor.org_id, crawl_id, types=ARCHIVED)
    return await crawl_full(
        collection_store,
        file_store,
        item_store,
        org_store,
        page_store,
        profile_store,
        run_store,
        actor_names,
        file_links,
        snapshot_service,
        item,
        False,
        Holder.of(actor),
        request,
    )


@router.post("/uploads/delete")
async def delete_uploads(
    body: CrawlIds,
    actor: Crawler,
    item_store: Use[ItemStore],
    org_store: Use[OrgStore],
    item_deletion: Use[ItemDeletion],
) -> ItemsDeleted:
    for item_id in body.crawl_ids:
        await item_store.get(actor.org_id, item_id, "uploaded_crawl_not_found", ARCHIVED)
    deleted, full = await delete_named(org_store, item_deletion, actor, body, ("upload",))
    if not deleted:
        raise NotFound("uploaded_crawl_not_found", "crawl_ids names no upload.")
    return ItemsDeleted(storage_quota_reached=full)


@router.post("/all-crawls/delete", name="delete_items")
async def delete_any(
    body: CrawlIds, actor: Crawler, org_store: Use[OrgStore], item_deletion: Use[ItemDeletion]
) -> ItemsDeleted:
    if not body.crawl_ids:
        raise Invalid("nothing_to_delete", "crawl_ids is empty.")
    _, full = await delete_named(org_store, item_deletion, actor, body, ARCHIVED)
    return ItemsDeleted(storage_quota_reached=full)


async def delete_named(
    org_store: OrgStore, item_deletion: ItemDeletion, actor: Actor, body: CrawlIds, types: ItemTypes
) -> tuple[int, bool]:
    """How many were deleted, and whether storage is still used up."""
    actor.audited.update(crawl_ids=body.crawl_ids)
    deleted = await item_deletion.delete_items(
        actor.org_id, body.crawl_ids, actor.may_delete_only, types
    )
    return deleted, (await org_store.get(actor.org_id)).storage_quota_reached


def _types(crawl_type: str | None) -> ItemTypes:
    if crawl_type and crawl_type not in ARCHIVED:
        raise Invalid("invalid_crawl_type", "crawlType must be crawl or upload.")
    return tuple(it for it in ARCHIVED if it == crawl_type or not crawl_type)
