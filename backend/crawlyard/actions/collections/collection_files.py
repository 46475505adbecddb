"""A collection's WACZ files, to replay or download as one."""

import hashlib
from collections import Counter

from crawlyard.actions.items.file_links import FileOut, Holder, file_out
from crawlyard.actions.platform import Platform
from crawlyard.archive.multi_wacz import InnerWacz, Piece, lay_out
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.items.files import WaczFile
from crawlyard.errors import Invalid


async def files_by_name(platform: Platform, collection: ItemCollection) -> dict[str, WaczFile]:
    """Two items can each have a file of one name, which a ZIP and the player cannot."""
    items = await platform.items.in_collection(collection.org_id, collection.id)
    files = await platform.files.of_items(collection.org_id, [item.id for item in items])
    uses = Counter(file.name for file in files)
    return {it.name if uses[it.name] == 1 else f"{it.item_id}-{it.name}": it for it in files}


def links_to(platform: Platform, files: dict[str, WaczFile], holder: Holder) -> list[FileOut]:
    return [
        file_out(platform, it, holder).model_copy(update={"name": name})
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
