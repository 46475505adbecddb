"""Collections on the wire."""

from typing import Any
from uuid import UUID

from pydantic import Field

from crawlyard.actions.collections.collection_files import files_by_name, links_to
from crawlyard.actions.items.file_links import Holder, signed_path
from crawlyard.actions.platform import Platform
from crawlyard.api.paging import Paged, paged
from crawlyard.api.platform.pages import PageOut, Replayable, first_pages, pages_out
from crawlyard.domain.collections.collection import Access, HostCount, ItemCollection
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.pages.store import PageFilter
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.storage.records import Window


class ThumbnailOut(WireModel):
    name: str
    path: str
    sha256: str = Field(alias="hash")
    size: int
    mime: str


class CollectionOut(Replayable):
    id: UUID
    org_id: UUID = Field(alias="oid")
    name: str
    slug: str
    description: str | None
    caption: str | None
    created: Timestamp
    modified: Timestamp
    access: Access
    is_public: bool
    allow_public_download: bool
    crawl_count: int
    page_count: int
    unique_page_count: int
    total_size: int
    tags: list[str]
    date_earliest: Timestamp | None
    date_latest: Timestamp | None
    top_page_hosts: list[HostCount]
    home_url: str | None
    home_url_ts: Timestamp | None
    home_url_page_id: UUID | None
    thumbnail: ThumbnailOut | None


def collection_out(platform: Platform, collection: ItemCollection, holder: Holder) -> CollectionOut:
    fields: dict[str, Any] = {**vars(collection), "is_public": collection.is_public}
    if collection.thumbnail:
        path, _ = signed_path(platform, collection.org_id, collection.id, "thumbnail", holder)
        fields["thumbnail"] = {**vars(collection.thumbnail), "path": path}
    return CollectionOut.model_validate(fields)


async def replayable(
    platform: Platform,
    collection: ItemCollection,
    files: dict[str, WaczFile],
    holder: Holder,
) -> CollectionOut:
    out = collection_out(platform, collection, holder)
    out.resources = links_to(platform, files, holder)
    item_ids = {file.item_id for file in files.values()}
    out.initial_pages = _renamed(await first_pages(platform, collection.org_id, item_ids), files)
    return out


async def collection_pages(
    platform: Platform, collection: ItemCollection, wanted: PageFilter, window: Window
) -> Paged[PageOut]:
    files = await files_by_name(platform, collection)
    item_ids = {file.item_id for file in files.values()}
    found = await platform.pages.page(collection.org_id, item_ids, wanted, window)
    return paged(_renamed(await pages_out(platform, found.entries), files), found.total, window)


def _renamed(pages: list[PageOut], files: dict[str, WaczFile]) -> list[PageOut]:
    """With the names that their files have in the collection."""
    names = {(file.item_id, file.name): name for name, file in files.items()}
    for page in pages:
        page.filename = names.get((page.item_id, page.filename or ""))
    return pages
