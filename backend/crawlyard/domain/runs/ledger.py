"""A row for each URL that a run has met: the report that users read, and the queue's source.

Read and write it only in a transaction that has already written the run's own row. That puts
the writers in a row, so what was read still holds when it is written.
"""

import hashlib
from collections.abc import AsyncIterator, Collection, Sequence

from crawlyard.domain.runs.bookkeeping import Bookkeeping, LedgerRow, keys_touched
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.entries import Entry, Outcome, Settled, Sighting
from crawlyard.storage.mongo import Database, Row

_ENTRY_FIELDS = ("url", "kind", "seed", "depth", "hops", "via", "lineage")
_ROW_FIELDS = ("outcome", "order", "reason", "detail", "attempts", "page_id")
_IDS_PER_QUERY = 20_000


class Ledger:
    def __init__(self, database: Database) -> None:
        self._rows = database["ledger"]

    async def apply(
        self, run: Run, settled: Sequence[Settled], sightings: Sequence[Sighting]
    ) -> Bookkeeping:
        ids = {key: _row_id(run.id, key) for key in set(keys_touched(settled, sightings))}
        known: dict[str, LedgerRow] = {}
        wanted = list(ids.values())
        for start in range(0, len(wanted), _IDS_PER_QUERY):
            found = await self._rows.find({"_id": {"$in": wanted[start : start + _IDS_PER_QUERY]}})
            known.update((row.entry.key, row) for row in map(_read, found))
        room = run.page_limit - run.counts.found if run.page_limit else None
        books = Bookkeeping(known, run.counts.rows, room)
        for result in settled:
            books.settle(result)
        for sighting in sightings:
            books.sight(sighting)
        owner = {"org_id": run.org_id, "run_id": run.id}
        await self._rows.insert_many(
            [{"_id": ids[key], **owner, **_fields(row)} for key, row in books.new.items()]
        )
        await self._rows.update_each(
            ({"_id": ids[key]}, {"$set": _fields(row)}) for key, row in books.changed.items()
        )
        return books

    async def read(
        self, run: Run, outcomes: Collection[Outcome], reason: str | None = None
    ) -> AsyncIterator[list[LedgerRow]]:
        where: Row = {"run_id": run.id, "org_id": run.org_id, "outcome": {"$in": list(outcomes)}}
        if reason:
            where["reason"] = reason
        async for rows in self._rows.batches(where):
            yield [_read(row) for row in rows]

    async def delete(self, run: Run) -> None:
        await self._rows.delete({"run_id": run.id, "org_id": run.org_id})


def _row_id(run_id: str, key: str) -> bytes:
    """A URL can be too long to index. The run comes first, to keep its rows together."""
    run = hashlib.blake2b(run_id.encode(), digest_size=10).digest()
    return run + hashlib.blake2b(key.encode(), digest_size=14).digest()


def _fields(row: LedgerRow) -> Row:
    fields = {name: getattr(row.entry, name) for name in _ENTRY_FIELDS}
    fields.update((name, getattr(row, name)) for name in _ROW_FIELDS)
    return fields


def _read(row: Row) -> LedgerRow:
    entry = Entry(**{name: row[name] for name in _ENTRY_FIELDS})
    return LedgerRow(entry, **{name: row[name] for name in _ROW_FIELDS})
