"""Stores an item's log. Each line is a row, because a crawl can have any number of errors."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import asdict, fields
from uuid import UUID

from crawlyard.protocol.log_lines import LogLine
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Window
from crawlyard.storage.schema import CollectionSchema, Owner, index

_IN_ORDER = [("timestamp", 1), ("_id", 1)]

LOG_LINES = CollectionSchema(
    "log_lines", owner=Owner.item(), exported=True, indexes=[index("org_id item_id timestamp _id")]
)


class LogStore:
    def __init__(self, database: Database) -> None:
        self._lines = database[LOG_LINES]

    async def add(
        self, org_id: UUID, item_id: str, sequence: int, lines: Sequence[LogLine]
    ) -> None:
        """Appends lines. `sequence` is the commit with which the lines are sealed."""
        owner = {"org_id": org_id, "item_id": item_id, "sequence": sequence}
        await self._lines.insert_many([{**owner, **asdict(line)} for line in lines])

    async def page(
        self,
        org_id: UUID,
        item_id: str,
        window: Window,
        *,
        levels: Collection[str] = (),
        contexts: Collection[str] = (),
    ) -> Listing[LogLine]:
        where = _where(org_id, item_id, levels, contexts)
        rows = await self._lines.find(where, _IN_ORDER, skip=window.skip, limit=window.size)
        return Listing([_line(row) for row in rows], await self._lines.count(where))

    async def first_error(self, org_id: UUID, item_id: str) -> LogLine | None:
        where = {"org_id": org_id, "item_id": item_id, "level": "error"}
        row = await self._lines.find_one(where, _IN_ORDER)
        return None if row is None else _line(row)

    async def read(
        self,
        org_id: UUID,
        item_id: str,
        *,
        levels: Collection[str] = (),
        contexts: Collection[str] = (),
        sequences: tuple[int, int] | None = None,
    ) -> AsyncIterator[bytes]:
        """Yields the log as JSON lines, some at a time."""
        where = _where(org_id, item_id, levels, contexts)
        if sequences:
            where["sequence"] = {"$gte": sequences[0], "$lte": sequences[1]}
        async for rows in self._lines.batches(where, _IN_ORDER):
            yield b"".join(_line(row).as_json_line() for row in rows)


def _where(org_id: UUID, item_id: str, levels: Collection[str], contexts: Collection[str]) -> Row:
    where: Row = {"org_id": org_id, "item_id": item_id}
    if levels:
        where["level"] = {"$in": list(levels)}
    if contexts:
        where["context"] = {"$in": list(contexts)}
    return where


def _line(row: Row) -> LogLine:
    return LogLine(**{field.name: row[field.name] for field in fields(LogLine)})
