"""When each worker was first and last heard. Time is metered from this, not from a controller's
clock, so it comes out the same whichever controller adds it up, and however often."""

from dataclasses import dataclass

from crawlyard.clock import now
from crawlyard.domain.runs.run import Run
from crawlyard.storage.mongo import Database


@dataclass(frozen=True)
class TimeUsed:
    worker_seconds: float
    running_seconds: float
    """During which any worker ran."""


class WorkerStore:
    def __init__(self, database: Database) -> None:
        self._workers = database["workers"]

    async def heard(self, run: Run, worker: str) -> None:
        where = {"_id": f"{run.id}/{worker}", "org_id": run.org_id, "run_id": run.id}
        moment = now()
        times = {"$min": {"first": moment}, "$max": {"last": moment}}
        await self._workers.update(where, times, upsert=True)

    async def time_used(self, run: Run) -> TimeUsed:
        total = running = covered_until = 0.0
        where = {"run_id": run.id, "org_id": run.org_id}
        for row in await self._workers.find(where, [("first", 1)]):
            first, last = row["first"].timestamp(), row["last"].timestamp()
            total += last - first
            running += max(0, last - max(first, covered_until))
            covered_until = max(covered_until, last)
        return TimeUsed(total, running)

    async def delete(self, run: Run) -> None:
        await self._workers.delete({"run_id": run.id, "org_id": run.org_id})
