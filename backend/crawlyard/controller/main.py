"""Claims the runs that need a controller, and keeps a driver going for each."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from uuid import UUID

import structlog

from crawlyard.actions.crawls.start import CrawlStarts
from crawlyard.controller.driver import RunDriver
from crawlyard.controller.sweep import SWEEP_SECONDS, Sweeper
from crawlyard.controller.tasks import TaskRunner
from crawlyard.controller.waking import Alarm
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.launch.manager import CrawlManager, ManagerAway
from crawlyard.storage.leases import LEASE_SECONDS, PRESENCE, Leases
from crawlyard.storage.mongo import Database
from crawlyard.wiring import Factory

BACKSTOP_SECONDS = 1
"""Between looks for what no event tells of: a dead process's runs and transactions."""
SCHEDULE_SECONDS = 1
log = structlog.get_logger()
_CHANGES = {
    "$or": [
        {"ns.coll": "runs", "operationType": {"$in": ["insert", "update"]}},
        {"ns.coll": "tasks", "operationType": "insert"},
    ]
}


class Controller:
    """Runs the controller's loops: runs, tasks, schedules and sweeps. Any number may run."""

    def __init__(
        self,
        manager: CrawlManager,
        name: str,
        database: Database,
        runs: RunStore,
        workflows: WorkflowStore,
        crawl_starts: CrawlStarts,
        new_driver: Factory[RunDriver],
        sweeper: Sweeper,
        task_runner: TaskRunner,
    ) -> None:
        self._database = database
        self._runs = runs
        self._workflows = workflows
        self._crawl_starts = crawl_starts
        self._new_driver = new_driver
        self._sweeper = sweeper
        self._manager = manager
        self._leases = Leases(self._database, name)
        self._presence = PRESENCE + name
        self._tasks = task_runner
        self._alarm = Alarm()
        self._drivers: dict[str, tuple[RunDriver, asyncio.Task[None]]] = {}
        manager.watch(self._wake)

    async def run(self) -> None:
        """Runs until cancelled, and then gives its runs up to other controllers."""
        try:
            async with asyncio.TaskGroup() as loops:
                loops.create_task(
                    _repeat(self._claim_runs, lambda: self._alarm.wait(BACKSTOP_SECONDS))
                )
                loops.create_task(_every(LEASE_SECONDS / 4, self._renew_leases))
                loops.create_task(_every(1, self._watch))
                loops.create_task(_every(SWEEP_SECONDS, self._sweep))
                loops.create_task(_every(1, self._tasks.run))
                loops.create_task(_every(SCHEDULE_SECONDS, self._fire_schedules))
                loops.create_task(_every(BACKSTOP_SECONDS, self._database.orphans.end))
        finally:
            await asyncio.gather(*map(self._drop, list(self._drivers)))
            await self._manager.close()
            with suppress(Exception):  # They expire by themselves if the database is away.
                await asyncio.wait_for(self._leases.release_all(), 2)

    def _wake(self, run_id: str) -> None:
        if run_id in self._drivers:
            self._drivers[run_id][0].alarm.ring()
        else:
            self._alarm.ring()

    async def _watch(self) -> None:
        async for collection, changed in self._database.changes(_CHANGES):
            if collection == "runs":
                self._wake(changed)
            else:
                self._tasks.wake()

    async def _claim_runs(self) -> None:
        for run_id in [run_id for run_id, (_, task) in self._drivers.items() if task.done()]:
            del self._drivers[run_id]
            await self._leases.release(run_id)
        # Listed first, or a run that another controller has just launched would look left over.
        launched = await self._manager.list_runs()
        wanted = await self._runs.needing_controller_in_all_orgs()
        for run_id, org_id in wanted.items():
            if run_id not in self._drivers and await self._leases.acquire(run_id):
                self._drive(org_id, run_id)
        with suppress(ManagerAway):
            for run_id in launched - wanted.keys() - self._drivers.keys():
                await self._manager.remove(run_id)

    def _drive(self, org_id: UUID, run_id: str) -> None:
        driver = self._new_driver(self._manager, org_id, run_id)
        task = asyncio.create_task(driver.drive())
        task.add_done_callback(lambda _: self._alarm.ring())
        self._drivers[run_id] = (driver, task)

    async def _renew_leases(self) -> None:
        await self._leases.acquire(self._presence)
        driving = set(self._drivers)
        for run_id in driving - await self._leases.renew_all():
            if run_id in self._drivers:
                log.warning("another controller has taken the run", run=run_id)
                await self._drop(run_id)

    async def _drop(self, run_id: str) -> None:
        _, task = self._drivers.pop(run_id)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    async def _fire_schedules(self) -> None:
        for workflow in await self._workflows.due_in_all_orgs():
            try:
                await self._crawl_starts.fire_schedule(workflow)
            except Exception:  # One workflow must not keep the others from firing.
                log.exception("schedule not fired", workflow=str(workflow.id))

    async def _sweep(self) -> None:
        if await self._leases.acquire("sweep"):
            await self._sweeper.sweep()


async def _every(seconds: float, step: Callable[[], Awaitable[None]]) -> None:
    await _repeat(step, lambda: asyncio.sleep(seconds))


async def _repeat(
    step: Callable[[], Awaitable[None]], pause: Callable[[], Awaitable[None]]
) -> None:
    while True:
        try:
            await step()
        except Exception:
            log.exception("will try again", step=step.__name__)
        await pause()
