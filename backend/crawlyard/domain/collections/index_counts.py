"""Stores what has been counted for a collection's deduplication index: crawls, and their digests.

With the digests kept, a new crawl is counted without reading any other again.
"""

from collections.abc import Sequence
from uuid import UUID, uuid5

from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import CollectionSchema, Owner, index

# The organisation owns these, since a deleted crawl stays in the figures until a purge.
COUNTED_CRAWLS = CollectionSchema(
    "counted_crawls", owner=Owner.org(), exported=False, indexes=[index("org_id index_id")]
)
COUNTED_DIGESTS = CollectionSchema(
    "counted_digests", owner=Owner.org(), exported=False, indexes=[index("org_id index_id")]
)


class CountedCrawl(Record):
    """What one crawl added to an index's figures."""

    id: str
    org_id: UUID
    index_id: UUID
    item_id: str
    file_count: int = 0
    """How many files the crawl had then. A patch adds to them."""
    read_files: list[UUID] = []
    size: int = 0
    conserved_size: int = 0
    total_urls: int = 0
    unique_hashes: int = 0
    redundant_size: int = 0

    @classmethod
    def empty(cls, org_id: UUID, index_id: UUID, item_id: str) -> "CountedCrawl":
        return cls(id=f"{index_id}/{item_id}", org_id=org_id, index_id=index_id, item_id=item_id)


class IndexCountStore:
    def __init__(self, database: Database) -> None:
        self._crawls = database[COUNTED_CRAWLS]
        self._digests = database[COUNTED_DIGESTS]

    async def crawls(self, org_id: UUID, index_id: UUID) -> dict[str, CountedCrawl]:
        """The counted crawls, by their items' ids."""
        rows = await self._crawls.find({"org_id": org_id, "index_id": index_id})
        return {row["item_id"]: CountedCrawl.from_row(row) for row in rows}

    async def save(self, crawl: CountedCrawl) -> None:
        row = crawl.to_row()
        await self._crawls.update({"_id": row.pop("_id")}, {"$set": row}, upsert=True)

    async def add_digests(
        self, org_id: UUID, index_id: UUID, file_id: UUID, digests: Sequence[str]
    ) -> set[str]:
        """Returns those that this file was the first to have, also when the call is repeated."""
        by_id = {uuid5(index_id, it): it for it in digests}
        known = await self._digests.find({"_id": {"$in": list(by_id)}}, fields=["file_id"])
        first_files = {row["_id"]: row["file_id"] for row in known}
        own = {"org_id": org_id, "index_id": index_id, "file_id": file_id}
        new = [{"_id": it, **own} for it in by_id if it not in first_files]
        await self._digests.insert_many(new)
        return {digest for it, digest in by_id.items() if first_files.get(it, file_id) == file_id}

    async def delete(self, org_id: UUID, index_id: UUID) -> None:
        where = {"org_id": org_id, "index_id": index_id}
        await self._crawls.delete(where)
        # In batches, since one call for millions of rows would outlast its time limit.
        while rows := await self._digests.find(where, limit=10_000, fields=["_id"]):
            await self._digests.delete({"_id": {"$in": [row["_id"] for row in rows]}})
