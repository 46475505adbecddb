"""A row for each URL that a run has met: the report that users read, and the queue's source.

Read and write it only in a transaction that has already written the run's own row. That puts
the writers in a row, so what was read still holds when it is written.
"""

import hashlib
from collections.abc import AsyncIterator, Iterable, Sequence
from typing import Literal

from crawlyard.archive.segment import Address
from crawlyard.domain.runs.ledger_update import LedgerRow, LedgerUpdate, keys_touched, twin_keys
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.entries import Entry, Outcome, Served, Settled, Sighting
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.schema import CollectionSchema, Owner, index
from crawlyard.urls.scope import Skip

_ENTRY_FIELDS = ("url", "kind", "seed", "depth", "hops", "via", "lineage")
_ROW_FIELDS = ("outcome", "order", "reason", "detail", "attempts", "page_id")
_RARE_FIELDS = {
    "in_sitemap": False,
    "redirects_to": None,
    "was_dequeued": False,
    "is_lost": False,
    "flaw": None,
}
"""Each with its usual value, for which a new row has no field, to keep it small."""
_IDS_PER_QUERY = 20_000

NOT_FOLLOWED = "a patch follows no links"
"""The detail of a link that is in scope, and was found by a patch."""
Shortfall = Literal["failed", "incomplete", "missed"]
"""What a patch can be asked to mend."""
_FETCHED = {"$in": ["page", "resource"]}
_SHORTFALLS: dict[Shortfall, Row] = {
    "failed": {"outcome": "failed", "kind": _FETCHED},
    "incomplete": {
        "outcome": {"$in": ["captured", "skipped"]},
        "$or": [
            {"outcome": "captured", "kind": _FETCHED, "reason": {"$ne": None}},
            {"kind": "resource", "reason": Skip.STOPPED},
        ],
    },
    "missed": {
        "outcome": {"$in": ["queued", "skipped"]},
        "kind": "page",
        "$or": [
            {"outcome": "queued"},
            {"reason": {"$in": [Skip.LIMIT, Skip.STOPPED]}},
            {"detail": NOT_FOLLOWED},
        ],
    },
}

LEDGER = CollectionSchema(
    "ledger", owner=Owner.run(), exported=True, indexes=[index("run_id outcome order")]
)


class Ledger:
    """Stores the rows of every run's ledger."""

    def __init__(self, database: Database) -> None:
        self._rows = database[LEDGER]

    async def apply(
        self, run: Run, settled: Sequence[Settled], sightings: Sequence[Sighting]
    ) -> LedgerUpdate:
        """Writes outcomes and sightings into a run's ledger, and returns what that changed."""
        keys = set(keys_touched(settled, sightings))
        has_failure = any(result.outcome == "failed" for result in settled)
        if has_failure or await self._rows.find_one({"run_id": run.id, "outcome": "failed"}):
            keys.update(twin_keys(settled))
        known = await self.find(run, keys)
        counts = run.counts
        update = LedgerUpdate(known, counts.rows, run.page_limit, counts.found, counts.done)
        for result in settled:
            update.settle(result)
        for sighting in sightings:
            update.sight(sighting)
        await self.write(run, update.new, update.changed)
        return update

    async def find(self, run: Run, keys: Iterable[str]) -> dict[str, LedgerRow]:
        known: dict[str, LedgerRow] = {}
        prefix = _prefix(run.id)
        wanted = [_row_id(prefix, key) for key in set(keys)]
        for start in range(0, len(wanted), _IDS_PER_QUERY):
            found = await self._rows.find({"_id": {"$in": wanted[start : start + _IDS_PER_QUERY]}})
            known.update((row.entry.key, row) for row in map(_read, found))
        return known

    async def write(
        self, run: Run, new: dict[str, LedgerRow], changed: dict[str, LedgerRow]
    ) -> None:
        owner, prefix = {"org_id": run.org_id, "run_id": run.id}, _prefix(run.id)
        await self._rows.insert_many(
            [{"_id": _row_id(prefix, key), **owner, **_fields(row)} for key, row in new.items()]
        )
        await self._rows.update_each(
            (
                {"_id": _row_id(prefix, key)},
                {"$set": {"served": None, "is_deferred": False, **_RARE_FIELDS, **_fields(row)}},
            )
            for key, row in changed.items()
        )

    async def fail_as_lost(self, run: Run, keys: Iterable[str]) -> list[LedgerRow]:
        """Fails the rows whose records the bucket has lost, and returns them as they were."""
        lost = {
            key: row
            for key, row in (await self.find(run, keys)).items()
            if row.outcome == "captured" or row.served
        }
        await self.write(run, {}, {key: row.as_lost() for key, row in lost.items()})
        return list(lost.values())

    async def shortfalls_between(
        self, run: Run, shortfall: Shortfall, after: int, up_to: int, most: int = 0
    ) -> list[LedgerRow]:
        """The rows with one kind of shortfall, between two places in the ledger."""
        places = {"$gt": after, "$lte": up_to}
        where = {"run_id": run.id, "order": places, **_SHORTFALLS[shortfall]}
        return [_read(row) for row in await self._rows.find(where, [("order", 1)], limit=most)]

    async def place_of_missed(self, run: Run, number: int) -> int | None:
        """The place of the `number`th page that was missed, counting from 1."""
        where = {"run_id": run.id, **_SHORTFALLS["missed"]}
        rows = await self._rows.find(where, [("order", 1)], skip=number - 1, limit=1)
        return rows[0]["order"] if rows else None

    async def not_read_whole(self, run: Run) -> AsyncIterator[list[LedgerRow]]:
        """Yields the rows of all kinds that were fetched, and failed or are incomplete."""
        troubled = [{"outcome": "failed"}, {"outcome": "captured", "reason": {"$ne": None}}]
        async for rows in self._rows.batches({**rows_of(run.id), "$or": troubled}):
            yield [_read(row) for row in rows]

    async def needs_browser(self, run: Run) -> bool:
        where = {"run_id": run.id, "outcome": "captured", "flaw": "needs_browser"}
        return await self._rows.find_one(where) is not None

    async def redirects_to(self, run: Run, urls: Sequence[str]) -> list[LedgerRow]:
        """The pages whose redirects ended at one of these URLs."""
        where = {"run_id": run.id, "outcome": "captured", "redirects_to": {"$in": urls}}
        return [_read(row) for row in await self._rows.find(where)] if urls else []

    async def sitemaps(self, run: Run) -> dict[str, LedgerRow]:
        """The rows of a run's sitemaps, by URL."""
        rows = await self._rows.find({**rows_of(run.id), "kind": "sitemap"})
        return {row["url"]: _read(row) for row in rows}

    async def read(
        self, run: Run, outcomes: list[Outcome], reason: str | None = None
    ) -> AsyncIterator[list[LedgerRow]]:
        where: Row = {"run_id": run.id, "org_id": run.org_id, "outcome": {"$in": outcomes}}
        if reason:
            where["reason"] = reason
        async for rows in self._rows.batches(where):
            yield [_read(row) for row in rows]

    async def turned_away(self, run: Run, count: int, why: Skip = Skip.LIMIT) -> list[Entry]:
        """The first pages that were skipped for this reason."""
        where = {"run_id": run.id, "outcome": "skipped", "reason": why, "kind": "page"}
        return [_read(it).entry for it in await self._rows.find(where, [("order", 1)], limit=count)]

    async def queued_pages(
        self, run: Run, after: int, skip: int, count: int
    ) -> list[tuple[str, int]]:
        """Each URL with its place in the ledger, from those beyond the place `after`."""
        where = {"run_id": run.id, "outcome": "queued", "order": {"$gt": after}, "kind": "page"}
        rows = await self._rows.find(
            where, [("order", 1)], skip=skip, limit=count, fields=["url", "order"]
        )
        return [(row["url"], row["order"]) for row in rows]

    async def queued_up_to(self, run: Run, place: int) -> int:
        """How many rows are queued, up to a place in the ledger."""
        return await self._rows.count(
            {"run_id": run.id, "outcome": "queued", "order": {"$lte": place}}
        )

    async def delete(self, run: Run) -> None:
        await self._rows.delete({"run_id": run.id, "org_id": run.org_id})


def rows_of(run_id: str) -> Row:
    """Selects a run's rows by id.

    A scan by outcome could miss a row whose outcome changes, or meet it twice.
    """
    prefix = _prefix(run_id)
    return {"_id": {"$gte": prefix + b"\0" * 14, "$lte": prefix + b"\xff" * 14}}


def _prefix(run_id: str) -> bytes:
    return hashlib.blake2b(run_id.encode(), digest_size=10).digest()


def _row_id(run: bytes, key: str) -> bytes:
    """A row's id, hashed because a URL can be too long to index.

    The run comes first, to keep its rows together.
    """
    return run + hashlib.blake2b(key.encode(), digest_size=14).digest()


def _fields(row: LedgerRow) -> Row:
    fields = {name: getattr(row.entry, name) for name in _ENTRY_FIELDS}
    fields.update((name, getattr(row, name)) for name in _ROW_FIELDS)
    if row.entry.is_deferred:
        fields["is_deferred"] = True
    if served := row.served:
        fields["served"] = {"status": served.status, "mime": served.mime, "size": served.size}
        if served.address:
            fields["served"]["address"] = served.address.to_row()
    for name in _RARE_FIELDS:
        if value := getattr(row, name):
            fields[name] = value
    return fields


def _served(row: Row) -> Served:
    address = Address(**row["address"]) if "address" in row else None
    return Served(row["status"], row["mime"], row["size"], address)


def _read(row: Row) -> LedgerRow:
    entry = Entry(
        **{name: row[name] for name in _ENTRY_FIELDS}, is_deferred=row.get("is_deferred", False)
    )
    return LedgerRow(
        entry,
        **{name: row[name] for name in _ROW_FIELDS},
        served=_served(row["served"]) if row.get("served") else None,
        **{name: row[name] for name in _RARE_FIELDS if name in row},
    )
