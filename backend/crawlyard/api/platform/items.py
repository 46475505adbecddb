"""Archived items: what crawls and uploads have in common."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import BaseModel, Field

from crawlyard.actions.items.delete_items import delete_items
from crawlyard.actions.items.file_links import Holder
from crawlyard.actions.items.update_item import update_item
from crawlyard.actions.platform import Platform
from crawlyard.api.access import Crawler, Member, Superuser, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.crawl_models import CrawlFull, CrawlOut, crawl_full, crawls_out
from crawlyard.api.platform.filters import (
    Rating,
    TagCounts,
    WantedItems,
)
from crawlyard.api.platform.replies import Deleted, Updated
from crawlyard.api.platform.sections import Types, ViewedItem
from crawlyard.api.routing import public_router
from crawlyard.domain.items.item import ItemTypes
from crawlyard.domain.items.store import ARCHIVED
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
    platform: ThePlatform,
    partial: bool = False,
) -> CrawlFull:
    item = await platform.items.get_in_all_orgs(crawl_id, types=types)
    return await crawl_full(platform, item, partial, Holder(member=user.id), request)


@section_router.get("/tagCounts")
async def count_crawl_tags(
    member: Viewer,
    types: Types,
    platform: ThePlatform,
    only_successful: Annotated[bool, Query(alias="onlySuccessful")] = False,
) -> TagCounts:
    states = SUCCESSFUL if only_successful else list(State)
    return TagCounts.of(await platform.items.tag_counts(member.org_id, types, states))


@section_router.patch("/{crawl_id}")
async def update_crawl(
    crawl_id: str, body: CrawlChange, member: Crawler, types: Types, platform: ThePlatform
) -> Updated:
    """`collectionIds` is the whole new set."""
    fields = body.model_dump(by_alias=False, exclude_unset=True)
    if not fields:
        raise Invalid("no_update_data", "Give at least one field to change.")
    fields |= {name: fields[name] or [] for name in fields.keys() & {"tags", "collection_ids"}}
    member.audited.update(fields=sorted(fields))
    await update_item(platform, member.org_id, crawl_id, fields, types)
    return Updated()


@section_router.get("/{crawl_id}/replay.json")
async def get_crawl_with_files(
    item: ViewedItem, member: Viewer, request: Request, platform: ThePlatform, partial: bool = False
) -> CrawlFull:
    """With `partial`, a crawl that is running, cancelled or failed has `resources` too."""
    return await crawl_full(platform, item, partial, member.holder, request)


@router.get("/uploads")
async def list_uploads(
    member: Viewer, wanted: WantedItems, window: Sorting, platform: ThePlatform
) -> Paged[CrawlOut]:
    return await list_items(member, wanted, window, platform, "upload")


@router.get("/all-crawls")
async def list_items(
    member: Viewer,
    wanted: WantedItems,
    window: Sorting,
    platform: ThePlatform,
    crawl_type: CrawlType = None,
) -> Paged[CrawlOut]:
    found = await platform.items.archived(member.org_id, _types(crawl_type), wanted, window)
    return paged(await crawls_out(platform, found.entries, member.org), found.total, window)


@router.get("/all-crawls/search-values")
async def list_item_values(
    member: Viewer, platform: ThePlatform, crawl_type: CrawlType = None
) -> ItemValues:
    names, descriptions, first_seeds = [
        await platform.items.distinct(member.org_id, _types(crawl_type), field)
        for field in ("name", "description", "first_seed")
    ]
    return ItemValues(names=names, descriptions=descriptions, first_seeds=first_seeds)


@router.get("/uploads/{crawl_id}")
async def get_upload(crawl_id: str, member: Crawler, platform: ThePlatform) -> CrawlOut:
    item = await platform.items.get(member.org_id, crawl_id, types=("upload",))
    return (await crawls_out(platform, [item], member.org))[0]


@router.get("/all-crawls/{crawl_id}")
async def get_item(
    crawl_id: str, member: Crawler, request: Request, platform: ThePlatform
) -> CrawlFull:
    item = await platform.items.get(member.org_id, crawl_id, types=ARCHIVED)
    return await crawl_full(platform, item, False, member.holder, request)


@router.post("/uploads/delete")
async def delete_uploads(body: CrawlIds, member: Crawler, platform: ThePlatform) -> ItemsDeleted:
    for item_id in body.crawl_ids:
        await platform.items.get(member.org_id, item_id, "uploaded_crawl_not_found", ARCHIVED)
    deleted, full = await delete_named(platform, member, body, ("upload",))
    if not deleted:
        raise NotFound("uploaded_crawl_not_found", "crawl_ids names no upload.")
    return ItemsDeleted(storage_quota_reached=full)


@router.post("/all-crawls/delete", name="delete_items")
async def delete_any(body: CrawlIds, member: Crawler, platform: ThePlatform) -> ItemsDeleted:
    if not body.crawl_ids:
        raise Invalid("nothing_to_delete", "crawl_ids is empty.")
    _, full = await delete_named(platform, member, body, ARCHIVED)
    return ItemsDeleted(storage_quota_reached=full)


async def delete_named(
    platform: Platform, member: Member, body: CrawlIds, types: ItemTypes
) -> tuple[int, bool]:
    """How many were deleted, and whether storage is still used up."""
    member.audited.update(crawl_ids=body.crawl_ids)
    deleted = await delete_items(
        platform, member.org_id, body.crawl_ids, member.may_delete_only, types
    )
    return deleted, (await platform.orgs.get(member.org_id)).storage_quota_reached


def _types(crawl_type: str | None) -> ItemTypes:
    if crawl_type and crawl_type not in ARCHIVED:
        raise Invalid("invalid_crawl_type", "crawlType must be crawl or upload.")
    return tuple(it for it in ARCHIVED if it == crawl_type or not crawl_type)
