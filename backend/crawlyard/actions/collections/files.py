"""A collection's WACZ files, to replay or download as one."""

import hashlib
from collections import Counter
from dataclasses import dataclass

from crawlyard.actions.files.links import FileLinks, FileOut, Holder
from crawlyard.archive.multi_wacz import InnerWacz, Piece, lay_out
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.store import ItemStore
from crawlyard.errors import Invalid


@dataclass
class CollectionFiles:
    _files: FileStore
    _items: ItemStore
    _file_links: FileLinks

    async def files_by_name(self, collection: ItemCollection) -> dict[str, WaczFile]:
        """Two items can each have a file of one name, which a ZIP and the player cannot."""
        items = await self._items.in_collection(collection.org_id, collection.id)
        files = await self._files.of_items(collection.org_id, [item.id for item in items])
        uses = Counter(file.name for file in files)
        return {it.name if uses[it.name] == 1 else f"{it.item_id}-{it.name}": it for it in files}

    def links_to(self, files: dict[str, WaczFile], holder: Holder) -> list[FileOut]:
        return [
            self._file_links.file_out(it, holder).model_copy(update={"name": name})
            for name, it in files.items()
        ]


def lay_out_collection(
    org_slug: str, collection: ItemCollection, files: dict[str, WaczFile]
) -> tuple[list[Piece], str]:
    """The multi-WACZ, and its ETag."""
    if not files:
        raise Invalid("no_collection_resources", "This collection has nothing to download.")
    details = {
        "type": "collection",
        "id": str(collection.id),
        "organization": org_slug,
        "title": collection.name,
        "description": collection.description,
    }
    inner = [InnerWacz(name, it.key, it.size, it.crc, it.sha256) for name, it in files.items()]
    pieces = lay_out(inner, {name: value for name, value in details.items() if value})
    return pieces, hashlib.sha256(repr(pieces).encode()).hexdigest()
