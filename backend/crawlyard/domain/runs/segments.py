"""Keeps a row for each commit. It outlives the segment's objects, so a late repeat is known."""

from collections.abc import AsyncIterator
from uuid import UUID

from crawlyard.archive.segment import SegmentLayout
from crawlyard.domain.runs.run import Run
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Location
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import CollectionSchema, Owner, unique

SEGMENTS = CollectionSchema(
    "segments",
    owner=Owner.run(deleted_early=True),
    exported=False,
    indexes=[unique("run_id sequence")],
)

_STORED = {"layout": {"$ne": None}}
_ROWS_AT_ONCE = 32


class Segment(Record):
    """One commit of a run, and the layout of the bytes that it stored."""

    id: str
    org_id: UUID
    run_id: str
    sequence: int
    storage: str
    """The name of the storage that holds its objects, whose keys follow from its ids."""
    layout: SegmentLayout | None
    """None if it archived nothing, or was written off."""
    dropped_pages: list[str]
    """The pages in its page list that do not count, as when another commit had them first."""
    freed: int
    """Places under the page limit that turned out not to hold a page."""
    carried_bytes: int = 0
    """Of earlier crawls' records, which sealing does not store again."""

    @property
    def own_bytes(self) -> int:
        return self.layout.warc_bytes - self.carried_bytes if self.layout else 0

    def parts(self) -> list[Location]:
        """Where its objects lie, in order."""
        if self.layout is None:
            return []
        return part_locations(self.storage, self.org_id, self.run_id, self.id, self.layout)


def part_locations(
    storage: str, org_id: UUID, run_id: str, segment_id: str, layout: SegmentLayout
) -> list[Location]:
    return [
        Location(storage, object_keys.segment_part(org_id, run_id, segment_id, number))
        for number in range(len(layout.part_sizes()))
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
        """Yields the unsealed segments in order, up to the sequence that the caller saw."""
        sequences = {"$gt": run.sealed_sequence, "$lte": run.sequence}
        where = {"run_id": run.id, "org_id": run.org_id, "sequence": sequences}
        async for rows in self._segments.batches(where, [("sequence", 1)]):
            for row in rows:
                yield Segment.from_row(row)

    async def latest(self, run: Run, count: int) -> list[Segment]:
        """Lists the latest unsealed segments, the newest first."""
        where = {"run_id": run.id, "org_id": run.org_id, "sequence": {"$gt": run.sealed_sequence}}
        rows = await self._segments.find(where, [("sequence", -1)], limit=count)
        return [Segment.from_row(row) for row in rows]

    async def stored(self, org_id: UUID, segment_id: str) -> Segment | None:
        """Finds a segment by its id, unless it archived nothing or was written off."""
        where = {"_id": segment_id, "org_id": org_id, **_STORED}
        return Segment.maybe(await self._segments.find_one(where))

    async def of_commit(self, org_id: UUID, run_id: str, sequence: int) -> Segment | None:
        """Finds a segment by its commit, unless it archived nothing or was written off."""
        where = {"run_id": run_id, "org_id": org_id, "sequence": sequence, **_STORED}
        return Segment.maybe(await self._segments.find_one(where))

    async def newest_first(
        self, org_id: UUID, run_id: str, *, after: int, up_to: int
    ) -> AsyncIterator[Segment]:
        """Yields the stored segments between two commits. Rows are read only as they are needed."""
        while up_to > after:
            sequences = {"$gt": after, "$lte": up_to}
            where = {"run_id": run_id, "org_id": org_id, "sequence": sequences, **_STORED}
            rows = await self._segments.find(where, [("sequence", -1)], limit=_ROWS_AT_ONCE)
            for row in rows:
                yield Segment.from_row(row)
            up_to = rows[-1]["sequence"] - 1 if len(rows) == _ROWS_AT_ONCE else after

    async def empty(self, segment: Segment) -> bool:
        """Writes a segment off, so that sealing passes over it. False if that was done before."""
        where = {"_id": segment.id, "org_id": segment.org_id, **_STORED}
        return await self._segments.update_and_get(where, {"$set": {"layout": None}}) is not None

    async def drop_pages(self, run: Run, sequence: int, page_ids: list[str]) -> None:
        """Marks pages of a commit, so that sealing leaves them out of the page lists."""
        where = {"run_id": run.id, "org_id": run.org_id, "sequence": sequence}
        await self._segments.update(where, {"$addToSet": {"dropped_pages": {"$each": page_ids}}})
