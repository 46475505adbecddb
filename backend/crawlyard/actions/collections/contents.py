"""Reads a collection's files and pages, to replay or download as one, for members and visitors.

Its callers have decided who may see the collection.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace

from crawlyard.actions.files.links import FileLinks, FileOut, Holder
from crawlyard.actions.files.members import as_members
from crawlyard.archive.multi_wacz import Piece, lay_out
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.store import PageFilter
from crawlyard.errors import Invalid
from crawlyard.retrieval.listings import PageInFile, PageListings
from crawlyard.storage.records import Listing, Window

NamedFiles = dict[str, WaczFile]


@dataclass(frozen=True)
class CollectionView:
    """A collection with signed links for one reader. Only a view for replay has files and pages."""

    collection: ItemCollection
    thumbnail_path: str | None
    files: list[FileOut] = field(default_factory=list)
    first_pages: list[PageInFile] = field(default_factory=list)


@dataclass(frozen=True)
class CollectionDownload:
    """A collection laid out as one multi-WACZ."""

    name: str
    pieces: list[Piece]
    files: list[WaczFile]
    etag: str


@dataclass
class CollectionContents:
    _files: FileStore
    _items: ItemStore
    _file_links: FileLinks
    _page_listings: PageListings

    async def files_by_name(self, collection: ItemCollection) -> NamedFiles:
        """Lists the collection's files under distinct names, which a ZIP and the player need."""
        items = await self._items.in_collection(collection.org_id, collection.id)
        files = await self._files.of_items(collection.org_id, [item.id for item in items])
        uses = Counter(file.name for file in files)
        return {it.name if uses[it.name] == 1 else f"{it.item_id}-{it.name}": it for it in files}

    def links_to(self, files: NamedFiles, holder: Holder) -> list[FileOut]:
        return [
            self._file_links.file_out(it, holder).model_copy(update={"name": name})
            for name, it in files.items()
        ]

    def view(self, collection: ItemCollection, holder: Holder) -> CollectionView:
        if collection.thumbnail is None:
            return CollectionView(collection, None)
        path, _ = self._file_links.signed_path(
            collection.org_id, collection.id, "thumbnail", holder
        )
        return CollectionView(collection, path)

    async def view_for_replay(
        self, collection: ItemCollection, files: NamedFiles, holder: Holder
    ) -> CollectionView:
        item_ids = {file.item_id for file in files.values()}
        pages = await self._page_listings.first(collection.org_id, item_ids)
        return replace(
            self.view(collection, holder),
            files=self.links_to(files, holder),
            first_pages=_renamed(pages, files),
        )

    async def pages(
        self, collection: ItemCollection, wanted: PageFilter, window: Window
    ) -> Listing[PageInFile]:
        files = await self.files_by_name(collection)
        item_ids = {file.item_id for file in files.values()}
        found = await self._page_listings.matching(collection.org_id, item_ids, wanted, window)
        return Listing(_renamed(found.entries, files), found.total)


def lay_out_download(
    org_slug: str, collection: ItemCollection, files: NamedFiles
) -> CollectionDownload:
    if not files:
        raise Invalid("no_collection_resources", "This collection has nothing to download.")
    details = {
        "type": "collection",
        "id": str(collection.id),
        "organization": org_slug,
        "title": collection.name,
        "description": collection.description,
    }
    pieces = lay_out(as_members(files), {name: value for name, value in details.items() if value})
    etag = hashlib.sha256(repr(pieces).encode()).hexdigest()
    return CollectionDownload(collection.name, pieces, list(files.values()), etag)


def _renamed(pages: list[PageInFile], files: NamedFiles) -> list[PageInFile]:
    """Gives the pages the names that their files have in the collection."""
    names = {(file.item_id, file.name): name for name, file in files.items()}
    return [PageInFile(it.page, names.get((it.page.item_id, it.filename or ""))) for it in pages]
