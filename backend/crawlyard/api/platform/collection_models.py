"""Collections on the wire."""

from typing import Any
from uuid import UUID

from pydantic import Field

from crawlyard.actions.collections.files import CollectionFiles
from crawlyard.actions.files.links import FileLinks, Holder
from crawlyard.api.paging import Paged, paged
from crawlyard.api.platform.pages import PageOut, Replayable, first_pages, pages_out
from crawlyard.domain.collections.collection import Access, HostCount, ItemCollection
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.pages.store import PageFilter, PageStore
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


def collection_out(
    file_links: FileLinks, collection: ItemCollection, holder: Holder
) -> CollectionOut:
    fields: dict[str, Any] = {**vars(collection), "is_public": collection.is_public}
    if collection.thumbnail:
        path, _ = file_links.signed_path(collection.org_id, collection.id, "thumbnail", holder)
        fields["thumbnail"] = {**vars(collection.thumbnail), "path": path}
    return CollectionOut.model_validate(fields)


async def replayable(
    file_store: FileStore,
    page_store: PageStore,
    collection_files: CollectionFiles,
    file_links: FileLinks,
    collection: ItemCollection,
    files: dict[str, WaczFile],
    holder: Holder,
) -> CollectionOut:
    out = collection_out(file_links, collection, holder)
    out.resources = collection_files.links_to(files, holder)
    item_ids = {file.item_id for file in files.values()}
    out.initial_pages = _renamed(
        await first_pages(file_store, page_store, collection.org_id, item_ids), files
    )
    return out


async def collection_pages(
    file_store: FileStore,
    page_store: PageStore,
    collection_files: CollectionFiles,
    collection: ItemCollection,
    wanted: PageFilter,
    window: Window,
) -> Paged[PageOut]:
    files = await collection_files.files_by_name(collection)
    item_ids = {file.item_id for file in files.values()}
    found = await page_store.page(collection.org_id, item_ids, wanted, window)
    return paged(_renamed(await pages_out(file_store, found.entries), files), found.total, window)


def _renamed(pages: list[PageOut], files: dict[str, WaczFile]) -> list[PageOut]:
    """With the names that their files have in the collection."""
    names = {(file.item_id, file.name): name for name, file in files.items()}
    for page in pages:
        page.filename = names.get((page.item_id, page.filename or ""))
    return pages
