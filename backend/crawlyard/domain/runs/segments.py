"""A row for each commit. It outlives the segment's objects, so that a late repeat is known."""

from collections.abc import AsyncIterator
from uuid import UUID

from crawlyard.archive.segment import SegmentLayout
from crawlyard.domain.runs.run import Run
from crawlyard.storage import object_keys
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import CollectionSchema, Owner, unique

SEGMENTS = CollectionSchema(
    "segments",
    owner=Owner.run(deleted_early=True),
    exported=False,
    indexes=[unique("run_id sequence")],
)


class Segment(Record):
    id: str
    org_id: UUID
    run_id: str
    sequence: int
    layout: SegmentLayout | None
    dropped_pages: list[str]
    freed: int

    def part_keys(self) -> list[str]:
        count = len(self.layout.part_sizes()) if self.layout else 0
        return [
            object_keys.segment_part(self.org_id, self.run_id, self.id, n) for n in range(count)
        ]


class SegmentStore:
    def __init__(self, database: Database) -> None:
        self._segments = database[SEGMENTS]

    async def add(self, segment: Segment) -> None:
        await self._segments.insert(segment.to_row())

    async def find(self, org_id: UUID, run_id: str, segment_id: str) -> Segment | None:
        where = {"_id": segment_id, "org_id": org_id, "run_id": run_id}
        return Segment.maybe(await self._segments.find_one(where))

    async def unsealed(self, run: Run) -> AsyncIterator[Segment]:
        """In order, up to the sequence that the caller saw."""
        sequences = {"$gt": run.sealed_sequence, "$lte": run.sequence}
        where = {"run_id": run.id, "org_id": run.org_id, "sequence": sequences}
        async for rows in self._segments.batches(where, [("sequence", 1)]):
            for row in rows:
                yield Segment.from_row(row)

    async def latest(self, run: Run, count: int) -> list[Segment]:
        """Of those that are not sealed, the newest first."""
        where = {"run_id": run.id, "org_id": run.org_id, "sequence": {"$gt": run.sealed_sequence}}
        rows = await self._segments.find(where, [("sequence", -1)], limit=count)
        return [Segment.from_row(row) for row in rows]

    async def back_from(self, org_id: UUID, run_id: str, last: int, first: int) -> list[Segment]:
        """By sequence, the newest first."""
        where = {"run_id": run_id, "org_id": org_id, "sequence": {"$gte": first, "$lte": last}}
        return [Segment.from_row(it) for it in await self._segments.find(where, [("sequence", -1)])]

    async def empty(self, segment: Segment) -> bool:
        """Sealing then passes over it. False if that was done before."""
        where = {"_id": segment.id, "org_id": segment.org_id, "layout": {"$ne": None}}
        return await self._segments.update_and_get(where, {"$set": {"layout": None}}) is not None

    async def drop_pages(self, run: Run, sequence: int, page_ids: list[str]) -> None:
        """Sealing then leaves them out of the page lists."""
        where = {"run_id": run.id, "org_id": run.org_id, "sequence": sequence}
        await self._segments.update(where, {"$addToSet": {"dropped_pages": {"$each": page_ids}}})

    async def delete(self, run: Run) -> None:
        await self._segments.delete({"run_id": run.id, "org_id": run.org_id})
