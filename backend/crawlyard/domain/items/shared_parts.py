"""Indexes the stored bytes that a crawl may share: a URL's latest record, payloads and texts.

A row's id is a hash of its organisation, its scope and what it is found by. So a look-up takes the
same time after any number of crawls, and cannot meet another organisation's row. The index is a
cache: a row may be out of date, and its bytes are compared with its key before they are relied on.
"""

import hashlib
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.archive.thin import Extent
from crawlyard.protocol.originals import Original
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.schema import CollectionSchema, Owner, index

SHARED_PARTS = CollectionSchema(
    "shared_parts", owner=Owner.org(), exported=False, indexes=[index("org_id lender offset")]
)
MOST_NEIGHBOURS = 2000


@dataclass(slots=True)
class SharedPart:
    """Some stored bytes. With `original` they are a record, and otherwise a payload or a text."""

    key: str
    extents: list[Extent]
    original: Original | None = None
    identity: str = ""
    """Of whoever asked for the record."""

    @property
    def name(self) -> str:
        return record_name(self.identity, self.original.url) if self.original else self.key


def record_name(identity: str, url: str) -> str:
    return f"{identity} {url}"


class SharedPartStore:
    def __init__(self, database: Database) -> None:
        self._parts = database[SHARED_PARTS]

    async def find(self, org_id: UUID, scope: str, names: Iterable[str]) -> dict[str, SharedPart]:
        ids = list({_id(org_id, scope, it) for it in names})
        rows = await self._parts.find({"_id": {"$in": ids}, "org_id": org_id}) if ids else []
        return {it.name: it for it in map(_part, rows)}

    async def records_after(
        self, org_id: UUID, scope: str, first: SharedPart, size: int
    ) -> list[SharedPart]:
        """Lists the same identity's records that begin within `size` bytes after this one."""
        lender, offset, _ = first.extents[0]
        where: Row = {"lender": lender, "offset": {"$gt": offset, "$lt": offset + size}}
        where |= {"org_id": org_id, "scope": scope, "identity": first.identity}
        return list(
            map(_part, await self._parts.find(where, [("offset", 1)], limit=MOST_NEIGHBOURS))
        )

    async def put(
        self, org_id: UUID, scope: str, parts: Sequence[SharedPart], *, replace: bool
    ) -> None:
        operator = "$set" if replace else "$setOnInsert"
        await self._parts.update_each(
            (
                ({"_id": _id(org_id, scope, it.name)}, {operator: _row(org_id, scope, it)})
                for it in parts
            ),
            upsert=True,
        )

    async def of_lenders(
        self, org_id: UUID, scope: str, lender_ids: Collection[UUID]
    ) -> AsyncIterator[list[SharedPart]]:
        where = {"lender": {"$in": list(lender_ids)}, "org_id": org_id, "scope": scope}
        async for rows in self._parts.batches(where):
            yield list(map(_part, rows))

    async def places_in(self, org_id: UUID, lender_id: UUID) -> AsyncIterator[list[Extent]]:
        """Yields the first extent of each row that begins in this lender, in any scope."""
        where = {"lender": lender_id, "org_id": org_id}
        async for rows in self._parts.batches(where, fields=["extents"]):
            yield [Extent(*it["extents"][0]) for it in rows]

    async def delete_at(self, org_id: UUID, lender_id: UUID, offsets: Sequence[int]) -> None:
        await self._parts.delete(
            {"lender": lender_id, "offset": {"$in": offsets}, "org_id": org_id}
        )

    async def delete_of_lenders(
        self, org_id: UUID, lender_ids: Collection[UUID], scope: str | None = None
    ) -> None:
        where = {"lender": {"$in": list(lender_ids)}, "org_id": org_id}
        await self._parts.delete(where | ({"scope": scope} if scope else {}))


def _id(org_id: UUID, scope: str, name: str) -> bytes:
    return hashlib.sha256(f"{org_id} {scope} {name}".encode()).digest()[:20]


def _row(org_id: UUID, scope: str, part: SharedPart) -> Row:
    lender, offset, _ = part.extents[0]
    row: Row = {"org_id": org_id, "scope": scope, "lender": lender, "offset": offset}
    row |= {"key": bytes.fromhex(part.key), "extents": [list(it) for it in part.extents]}
    if it := part.original:
        row |= {"identity": part.identity, "url": it.url, "digest": it.digest}
        row |= {"head": it.head, "variant": it.variant}
    return row


def _part(row: Row) -> SharedPart:
    part = SharedPart(row["key"].hex(), [Extent(*it) for it in row["extents"]])
    if "url" in row:
        length, part.identity = sum(it.length for it in part.extents), row["identity"]
        part.original = Original(
            row["url"], part.key, length, row["digest"], row["head"], row["variant"]
        )
    return part
