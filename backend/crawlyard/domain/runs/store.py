"""Stores runs. Each change names its condition, so that of two racing writers one wins."""

from collections.abc import Collection, Mapping
from typing import Any
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.protocol.states import FINAL, PAUSED, State
from crawlyard.storage.mongo import Database, Duplicate, Filter, Row
from crawlyard.storage.records import setting
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique

_PAUSING = {"ending.state": {"$in": sorted(PAUSED)}}

RUNS = CollectionSchema(
    "runs",
    owner=Owner.run("_id"),
    exported=True,
    indexes=[
        unique("exclusive_key", {"active": True, "exclusive_key": {"$type": "string"}}),
        index("needs_controller", {"needs_controller": True}),
        unique("org_id slot", {"slot": {"$gte": 0}}),
        index("org_id active"),
        index("org_id item_id"),
    ],
)


class RunStore:
    """The `runs` collection. A change returns the changed run, or None if its condition failed."""

    def __init__(self, database: Database) -> None:
        self._runs = database[RUNS]

    async def add(self, run: Run) -> None:
        """Stores a new run. It raises Duplicate if an active run has the same `exclusive_key`."""
        await self._runs.insert(run.to_row())

    async def first_of_item(self, org_id: UUID, item_id: str) -> Run:
        """Reads the run that made an item, which has the item's id."""
        run = await self.find(org_id, item_id)
        assert run is not None, "a crawl's run is kept for as long as its item"
        return run

    async def find(self, org_id: UUID, run_id: str) -> Run | None:
        return Run.maybe(await self._runs.find_one({"_id": run_id, "org_id": org_id}))

    async def of_item(self, org_id: UUID, item_id: str) -> list[Run]:
        rows = await self._runs.find({"org_id": org_id, "item_id": item_id})
        return [Run.from_row(row) for row in rows]

    async def by_id(self, owners: Mapping[str, UUID]) -> list[Run]:
        """Reads runs of several organisations. `owners` has each run's organisation."""
        own = [{"_id": run_id, "org_id": org_id} for run_id, org_id in owners.items()]
        rows = await self._runs.find({"$or": own}) if own else []
        return [Run.from_row(row) for row in rows]

    async def needing_controller_in_all_orgs(self) -> dict[str, UUID]:
        rows = await self._runs.find({"needs_controller": True}, fields=["org_id"])
        return {row["_id"]: row["org_id"] for row in rows}

    async def active_among(self, org_id: UUID, run_ids: Collection[str]) -> set[str]:
        where = {"_id": {"$in": list(run_ids)}, "org_id": org_id, "active": True}
        return {row["_id"] for row in await self._runs.find(where, fields=["_id"])}

    async def transition(self, run: Run, to: State) -> Run | None:
        """Moves the run to a state, if it still has the state and ending that the caller saw."""
        seen = {"state": run.state, "active": True, "ending.state": run.ending and run.ending.state}
        fields: Row = {"state": to, "has_run": run.has_run or to is State.RUNNING}
        if to in FINAL | PAUSED:
            fields |= {
                "active": to in PAUSED,
                "closed": True,
                "needs_controller": True,
                "slot": None,
            }
        return await self._change(run, seen, setting(**fields))

    async def request_ending(self, run: Run, ending: Ending) -> Run | None:
        """Asks the run to end or pause. The first request stands, but a pause yields to an end."""
        replaceable = [None, *PAUSED] if ending.state in FINAL else [None]
        condition = {"active": True, "ending.state": {"$in": replaceable}}
        return await self._change(run, condition, setting(ending=ending, needs_controller=True))

    async def withdraw_pause(self, run: Run) -> Run | None:
        resumed = setting(ending=None, needs_controller=True, waiting_since=now())
        return await self._change(run, {"active": True, **_PAUSING}, resumed)

    async def reopen(self, run: Run) -> Run | None:
        """Opens a resumed run to commits, in an epoch that keeps out its earlier workers."""
        update = setting(closed=False, epoch=run.epoch + 1, queue_url=None)
        return await self._change(run, {"active": True, "ending": None, "epoch": run.epoch}, update)

    async def release_controller(self, run: Run) -> None:
        """Marks the run as cleaned up, unless it was resumed or ended since the caller saw it."""
        seen = {"state": run.state, "ending.state": run.ending and run.ending.state}
        await self._change(run, seen, setting(needs_controller=False, queue_url=None))

    async def take_slot(self, run: Run, slot: int) -> bool:
        try:
            return await self._change(run, {"active": True}, setting(slot=slot)) is not None
        except Duplicate:
            return False

    async def slots_and_line(self, org_id: UUID) -> tuple[set[int], list[str]]:
        """Returns the slots that are taken, and the runs that wait for one, in order."""
        rows = await self._runs.find(
            {"org_id": org_id, "active": True, "takes_slot": True},
            [("waiting_since", 1), ("_id", 1)],
            fields=["slot", "ending"],
        )
        taken = {row["slot"] for row in rows if row["slot"] is not None}
        return taken, [row["_id"] for row in rows if row["slot"] is None and not row["ending"]]

    async def active_in(self, org_id: UUID) -> list[Run]:
        return [
            Run.from_row(it) for it in await self._runs.find({"org_id": org_id, "active": True})
        ]

    async def any_in(self, org_id: UUID) -> list[Run]:
        """Some, for taking an organisation apart."""
        return [Run.from_row(it) for it in await self._runs.find({"org_id": org_id}, limit=100)]

    async def unsealed_bytes(self, org_id: UUID) -> int:
        """Adds up the segments that will be charged to the organisation once they are sealed."""
        where = {"org_id": org_id, "active": True, "charges_storage": True}
        return await self._runs.total(where, "counts.unsealed_size")

    async def lock(self, org_id: UUID, run_id: str) -> Run | None:
        """Takes an active run's row, for a transaction that will write its ledger."""
        where = {"_id": run_id, "org_id": org_id, "active": True}
        return Run.maybe(await self._runs.update_and_get(where, {"$inc": {"locks": 1}}))

    async def finish_recheck(self, run: Run) -> None:
        seen = {"recheck_excluded_at": run.recheck_excluded_at}
        await self._change(run, seen, setting(recheck_excluded_at=None))

    async def close(self, run: Run) -> Run | None:
        return await self._change(run, {"ending": {"$ne": None}}, setting(closed=True))

    async def close_as_complete(self, run: Run) -> Run | None:
        nothing_left = {
            "ending": None,
            "epoch": run.epoch,
            "counts.queued": 0,
            "counts.found": run.counts.found,
            "recheck_excluded_at": None,
        }
        done = setting(closed=True, ending=Ending(state=State.COMPLETE))
        return await self._change(run, nothing_left, done)

    async def raise_epoch(self, run: Run, queue_url: str) -> Run | None:
        update = setting(epoch=run.epoch + 1, queue_url=queue_url)
        return await self._change(run, {"epoch": run.epoch, "closed": False}, update)

    async def next_sequence(self, org_id: UUID, run_id: str, epoch: int) -> Run | None:
        """Numbers a commit, unless the run is closed or in another epoch.

        This is the fence. As a transaction's first write, it also puts the run's commits in a row.
        """
        where = {"_id": run_id, "org_id": org_id, "epoch": epoch, "closed": False}
        return Run.maybe(await self._runs.update_and_get(where, {"$inc": {"sequence": 1}}))

    async def advance_seeds(self, run: Run, count: int) -> Run | None:
        expected = {"seeds_loaded": run.seeds_loaded, "closed": False}
        return await self._change(run, expected, {"$inc": {"seeds_loaded": count}})

    async def begin_seal(self, run: Run, key: str) -> None:
        # Bounded, since each attempt during an outage adds one.
        latest = {"$each": [key], "$slice": -1000}
        await self._change(run, {}, {"$push": {"unrecorded_keys": latest}})

    async def advance_seal(
        self, run: Run, key: str, first: int, last: int, size: int, carried: int
    ) -> Run | None:
        update = {
            **setting(sealed_sequence=last),
            "$inc": {"counts.unsealed_size": -size, "counts.unsealed_carried": -carried},
            "$pull": {"unrecorded_keys": key},
        }
        return await self._change(run, {"sealed_sequence": first - 1, "active": True}, update)

    async def advance_meter(self, run: Run, exec_seconds: int) -> Run | None:
        expected = {"exec_seconds": run.exec_seconds}
        return await self._change(run, expected, setting(exec_seconds=exec_seconds))

    async def count(self, run: Run, changes: dict[str, int]) -> None:
        increments = {f"counts.{name}": change for name, change in changes.items()}
        await self._runs.update({"_id": run.id, "org_id": run.org_id}, {"$inc": increments})

    async def update_details(self, run: Run, **fields: Any) -> None:
        await self._change(
            run, {}, setting(**{f"details.{name}": it for name, it in fields.items()})
        )

    async def update(self, run: Run, **fields: Any) -> Run | None:
        return await self._change(run, {}, setting(**fields))

    async def _change(self, run: Run, condition: Filter, update: Row) -> Run | None:
        where = {"_id": run.id, "org_id": run.org_id, **condition}
        return Run.maybe(await self._runs.update_and_get(where, update))
