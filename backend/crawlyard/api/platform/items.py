"""Routes that crawls and uploads share, and those that list both."""

from typing import Annotated

from fastapi import Query, Request
from pydantic import BaseModel, Field

from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.items.contents import ItemContents
from crawlyard.actions.items.service import CrawlChange, ItemService
from crawlyard.api.access import Crawler, Superuser, Viewer
from crawlyard.api.paging import Paged, Sorting
from crawlyard.api.platform.crawl_models import (
    CrawlFull,
    CrawlOut,
    crawl_full,
    crawl_out,
    paged_crawls,
)
from crawlyard.api.platform.filters import WITH_DEPENDENCIES, TagCounts, WantedItems
from crawlyard.api.platform.replies import Deleted, Updated
from crawlyard.api.platform.sections import Types
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.item import ItemTypes
from crawlyard.domain.items.store import ARCHIVED
from crawlyard.errors import Invalid
from crawlyard.protocol.wire import WireModel

section_router = public_router("items")
"""Served under each of the sections."""
all_orgs_section_router = public_router("superuser")
router = public_router("items", "/orgs/{oid}")
CrawlType = Annotated[str | None, Query(alias="crawlType", description="`crawl` or `upload`")]


class CrawlIds(BaseModel):
    crawl_ids: list[str] = Field(max_length=1000)


class ItemsDeleted(Deleted):
    storage_quota_reached: bool


class ItemValues(WireModel):
    names: list[str]
    descriptions: list[str]
    first_seeds: list[str]


@all_orgs_section_router.get("/{crawl_id}/replay.json", dependencies=[WITH_DEPENDENCIES])
async def get_crawl_with_files_in_any_org(
    crawl_id: str,
    user: Superuser,
    types: Types,
    request: Request,
    contents: Use[ItemContents],
    partial: bool = False,
) -> CrawlFull:
    details = await contents.details_in_any_org(user, crawl_id, types, partial=partial)
    return crawl_full(details, request)


@section_router.get("/tagCounts")
async def count_crawl_tags(
    actor: Viewer,
    types: Types,
    catalog: Use[ItemCatalog],
    only_successful: Annotated[bool, Query(alias="onlySuccessful")] = False,
) -> TagCounts:
    return TagCounts.of(await catalog.tag_counts(actor, types, only_successful=only_successful))


@section_router.patch("/{crawl_id}")
async def update_crawl(
    crawl_id: str, body: CrawlChange, actor: Crawler, types: Types, items: Use[ItemService]
) -> Updated:
    """`collectionIds` is the whole new set."""
    await items.update(actor, crawl_id, types, body)
    return Updated()


@section_router.get("/{crawl_id}/replay.json", dependencies=[WITH_DEPENDENCIES])
async def get_crawl_with_files(
    crawl_id: str,
    actor: Viewer,
    types: Types,
    request: Request,
    contents: Use[ItemContents],
    partial: bool = False,
) -> CrawlFull:
    """With `partial`, a crawl that is running, cancelled or failed has `resources` too."""
    return crawl_full(await contents.details(actor, crawl_id, types, partial=partial), request)


@router.get("/uploads")
async def list_uploads(
    actor: Viewer, wanted: WantedItems, window: Sorting, catalog: Use[ItemCatalog]
) -> Paged[CrawlOut]:
    return paged_crawls(await catalog.archived(actor, ("upload",), wanted, window), window)


@router.get("/all-crawls")
async def list_items(
    actor: Viewer,
    wanted: WantedItems,
    window: Sorting,
    catalog: Use[ItemCatalog],
    crawl_type: CrawlType = None,
) -> Paged[CrawlOut]:
    return paged_crawls(await catalog.archived(actor, _types(crawl_type), wanted, window), window)


@router.get("/all-crawls/search-values")
async def list_item_values(
    actor: Viewer, catalog: Use[ItemCatalog], crawl_type: CrawlType = None
) -> ItemValues:
    return ItemValues.model_validate(await catalog.search_values(actor, _types(crawl_type)))


@router.get("/uploads/{crawl_id}")
async def get_upload(crawl_id: str, actor: Crawler, catalog: Use[ItemCatalog]) -> CrawlOut:
    return crawl_out(await catalog.upload(actor, crawl_id))


@router.get("/all-crawls/{crawl_id}")
async def get_item(
    crawl_id: str, actor: Crawler, request: Request, contents: Use[ItemContents]
) -> CrawlFull:
    return crawl_full(await contents.details_for_editing(actor, crawl_id), request)


@router.post("/uploads/delete")
async def delete_uploads(body: CrawlIds, actor: Crawler, items: Use[ItemService]) -> ItemsDeleted:
    deleted = await items.delete_uploads(actor, body.crawl_ids)
    return ItemsDeleted(storage_quota_reached=deleted.storage_quota_reached)


@router.post("/all-crawls/delete")
async def delete_items(body: CrawlIds, actor: Crawler, items: Use[ItemService]) -> ItemsDeleted:
    deleted = await items.delete_items(actor, body.crawl_ids)
    return ItemsDeleted(storage_quota_reached=deleted.storage_quota_reached)


def _types(crawl_type: str | None) -> ItemTypes:
    if crawl_type and crawl_type not in ARCHIVED:
        raise Invalid("invalid_crawl_type", "crawlType must be crawl or upload.")
    return tuple(it for it in ARCHIVED if it == crawl_type or not crawl_type)
