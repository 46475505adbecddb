"""Records when each worker was first and last heard.

Time is metered from this, not from a controller's clock, so it comes out the same whichever
controller adds it up, and however often.
"""

from dataclasses import dataclass

from crawlyard.clock import after, now
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.messages import Heartbeat
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.schema import CollectionSchema, Owner, index

HEARD_SECONDS = 10

WORKERS = CollectionSchema(
    "workers", owner=Owner.run(deleted_early=True), exported=False, indexes=[index("run_id")]
)


@dataclass(frozen=True)
class TimeUsed:
    """How long a run's workers have worked."""

    worker_seconds: float
    running_seconds: float
    """During which any worker ran."""
    outage: str | None = None
    """Why a worker is waiting for object storage now, off the clock."""


class WorkerStore:
    def __init__(self, database: Database) -> None:
        self._workers = database[WORKERS]

    async def heard(self, run: Run, heartbeat: Heartbeat) -> None:
        """Notes a heartbeat. A wait for storage begins a new row, whose start keeps moving on."""
        stint = f"/{heartbeat.waits}" if heartbeat.waits else ""
        where = {"_id": f"{run.id}/{heartbeat.worker}{stint}", "org_id": run.org_id}
        moment = now()
        times: Row = {"$min": {"first": moment}, "$max": {"last": moment}, "$unset": {"outage": 1}}
        if heartbeat.is_waiting:
            cause = heartbeat.outage and heartbeat.outage[:500]
            times = {"$set": {"first": moment, "last": moment, "outage": cause}}
        await self._workers.update({**where, "run_id": run.id}, times, upsert=True)

    async def time_used(self, run: Run) -> TimeUsed:
        total = running = covered_until = 0.0
        where, outage = {"run_id": run.id, "org_id": run.org_id}, None
        for row in await self._workers.find(where, [("first", 1)]):
            first, last = row["first"].timestamp(), row["last"].timestamp()
            total += last - first
            running += max(0, last - max(first, covered_until))
            covered_until = max(covered_until, last)
            if row["last"] > after(-HEARD_SECONDS):
                outage = row.get("outage") or outage
        return TimeUsed(total, running, outage)
