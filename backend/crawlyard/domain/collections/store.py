"""Stores collections and their thumbnails."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any
from uuid import UUID

from crawlyard.domain.collections.collection import Access, ItemCollection
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.naming import MAX_SLUG_LENGTH, comparable, slug_of
from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.records import Listing, Window, distinct, list_records, literal, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique

_SORTS = {
    "created": "created",
    "modified": "modified",
    "name": "name_key",
    "description": "description_key",
    "totalSize": "total_size",
    "crawlCount": "crawl_count",
    "pageCount": "page_count",
    "dateLatest": "date_latest",
}
_KEY_LENGTH = 500

COLLECTIONS = CollectionSchema(
    "collections",
    owner=Owner.org(),
    exported=True,
    indexes=[
        unique("org_id name_key"),
        unique("org_id slug_key"),
        *(index(f"org_id {order} _id") for order in ("created", "modified", "total_size")),
    ],
)
COLLECTION_THUMBNAILS = CollectionSchema(
    "collection_thumbnails", owner=Owner.org(), exported=True, indexes=[index("org_id")]
)


def collection_not_found() -> NotFound:
    return NotFound("collection_not_found", "There is no such collection.")


class CollectionStore:
    def __init__(self, database: Database) -> None:
        self._collections = database[COLLECTIONS]
        self._thumbnails = database[COLLECTION_THUMBNAILS]

    async def add(self, collection: ItemCollection) -> None:
        row = collection.to_row()
        with _names_are_unique():
            await self._collections.insert(row | _keys(row))

    async def get(self, org_id: UUID, collection_id: UUID) -> ItemCollection:
        return _found(await self._collections.find_one({"_id": collection_id, "org_id": org_id}))

    async def by_slug(self, org_id: UUID, slug: str) -> ItemCollection:
        key, own = comparable(slug), {"org_id": org_id}
        return _found(
            await self._collections.find_one({**own, "slug_key": key})
            or await self._collections.find_one({**own, "old_slugs": key}, [("modified", -1)])
        )

    async def claim(self, org_id: UUID, collection_id: UUID) -> ItemCollection | None:
        """Reads a collection so that the open transaction conflicts with others that change it."""
        where = {"_id": collection_id, "org_id": org_id}
        return ItemCollection.maybe(
            await self._collections.update_and_get(where, {"$inc": {"version": 1}})
        )

    async def free_slug(self, org_id: UUID, name: str, own_id: UUID | None = None) -> str:
        stem = slug_of(name)[: MAX_SLUG_LENGTH - 10] or "collection"
        others = {"org_id": org_id, "_id": {"$ne": own_id}}
        alike = {"$regex": f"^{literal(stem)}"}
        # Old slugs count, since published links still lead through them.
        rows = await self._collections.find(
            {**others, "$or": [{"slug_key": alike}, {"old_slugs": alike}]},
            fields=["slug_key", "old_slugs"],
        )
        taken = {slug for row in rows for slug in (row["slug_key"], *row["old_slugs"])}
        numbered = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        return next(slug for slug in numbered if slug not in taken)

    async def page(
        self,
        org_id: UUID,
        window: Window,
        *,
        name: str | None = None,
        name_prefix: str | None = None,
        access: Access | None = None,
        has_dedupe_index: bool | None = None,
    ) -> Listing[ItemCollection]:
        where: Row = {"org_id": org_id}
        where |= {field: it for field, it in (("name", name), ("access", access)) if it}
        if name_prefix:
            where["name_key"] = {"$regex": f"^{literal(comparable(name_prefix))}"}
        if has_dedupe_index is not None:
            where["dedupe_index"] = {"$ne": None} if has_dedupe_index else None
        sort = window.sort(_SORTS, [("created", 1), ("_id", 1)], direction=1)
        return await list_records(ItemCollection, self._collections, where, sort, window)

    async def names(self, org_id: UUID, ids: Collection[UUID]) -> dict[UUID, str]:
        where = {"_id": {"$in": list(ids)}, "org_id": org_id}
        rows = await self._collections.find(where, fields=["name"]) if ids else []
        return {row["_id"]: row["name"] for row in rows}

    async def all_names(self, org_id: UUID) -> list[str]:
        return await distinct(self._collections, {"org_id": org_id}, "name")

    async def count_by_access(self, org_id: UUID) -> dict[str, int]:
        return await self._collections.count_by({"org_id": org_id}, "access")

    async def update(self, collection: ItemCollection, **fields: Any) -> None:
        with _names_are_unique():
            await self._collections.update(_only(collection), setting(**fields, **_keys(fields)))

    async def describe(self, collection: ItemCollection, fields: Row) -> None:
        """Stores totals of its pages, unless its items have changed since the caller read it."""
        where = {**_only(collection), "counted_version": collection.counted_version}
        await self._collections.update(where, setting(**fields))

    async def delete(self, collection: ItemCollection) -> None:
        await self._collections.delete(_only(collection))

    async def keep_thumbnail(self, collection: ItemCollection, image: bytes | None) -> None:
        where = _only(collection)
        await self._thumbnails.delete(where)
        if image:
            await self._thumbnails.insert({**where, "image": image})

    async def read_thumbnail(self, collection: ItemCollection) -> bytes | None:
        row = await self._thumbnails.find_one(_only(collection))
        return row["image"] if row else None

    async def thumbnail_bytes(self, org_id: UUID) -> int:
        return await self._collections.total({"org_id": org_id}, "thumbnail.size")


def _only(collection: ItemCollection) -> Row:
    return {"_id": collection.id, "org_id": collection.org_id}


def _found(row: Row | None) -> ItemCollection:
    if row is None:
        raise collection_not_found()
    return ItemCollection.from_row(row)


def _keys(fields: Row) -> Row:
    """Makes the fields that are compared and sorted, so that case and accents do not matter."""
    return {
        f"{name}_key": comparable(fields[name] or "")[:_KEY_LENGTH]
        for name in fields.keys() & {"name", "slug", "description"}
    }


@contextmanager
def _names_are_unique() -> Iterator[None]:
    try:
        yield
    except Duplicate as duplicate:
        what = "slug" if "slug_key" in duplicate.fields else "name"
        raise Invalid(f"collection_{what}_taken", f"Another collection has this {what}.") from None
