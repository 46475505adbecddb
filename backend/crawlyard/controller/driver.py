"""Takes one run's next step, again and again. Each step starts from what the database says."""

import asyncio
from time import monotonic
from uuid import UUID

import structlog

from crawlyard.actions.crawls.exclusions import CrawlExclusions
from crawlyard.actions.crawls.queue_edits import QueueEdits
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.runs.metering import Metering
from crawlyard.actions.runs.recall import Recall
from crawlyard.actions.runs.seal import Sealing
from crawlyard.actions.runs.start import lowest_limit
from crawlyard.actions.runs.states import RunStates
from crawlyard.clock import now
from crawlyard.controller.admission import Admission
from crawlyard.controller.conclude import Conclusion
from crawlyard.controller.limits import RunLimits
from crawlyard.controller.storage_failures import StorageFailures
from crawlyard.controller.supervisor import WorkerSupervisor
from crawlyard.controller.waking import Alarm
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import WorkerStore
from crawlyard.errors import is_disk_full
from crawlyard.frontier.connection import QueueLost
from crawlyard.launch.manager import CrawlManager, ManagerAway
from crawlyard.protocol.states import PAUSED, State
from crawlyard.settings import Settings
from crawlyard.storage.objects import ObjectStoreError
from crawlyard.wiring import Factory

AT_ONCE, SOON, LATER = 0.0, 0.05, 1.0
METER_SECONDS = FULL_DISK_SECONDS = 5
REVIEW_SECONDS = 2
ROWS_PER_REVIEW_SECOND = 5000
"""A review reads the whole ledger, so a larger run gets one less often."""
log = structlog.get_logger()


class RunDriver:
    """Drives one run, from waiting for a slot to its clean-up."""

    def __init__(
        self,
        manager: CrawlManager,
        org_id: UUID,
        run_id: str,
        settings: Settings,
        orgs: OrgStore,
        runs: RunStore,
        workers: WorkerStore,
        conclusion: Conclusion,
        ledger_updates: LedgerUpdates,
        metering: Metering,
        new_admission: Factory[Admission],
        new_supervisor: Factory[WorkerSupervisor],
        exclusions: CrawlExclusions,
        queue_edits: QueueEdits,
        recall: Recall,
        run_limits: RunLimits,
        run_states: RunStates,
        sealing: Sealing,
        kinds: RunKinds,
    ) -> None:
        self.alarm = Alarm()
        self._settings = settings
        self._orgs = orgs
        self._runs = runs
        self._workers = workers
        self._conclusion = conclusion
        self._ledger_updates = ledger_updates
        self._metering = metering
        self._exclusions = exclusions
        self._queue_edits = queue_edits
        self._recall = recall
        self._run_limits = run_limits
        self._run_states = run_states
        self._sealing = sealing
        self._kinds = kinds
        self._org_id = org_id
        self._run_id = run_id
        self._admission = new_admission()
        self._supervisor = new_supervisor(manager, run_id)
        self._storage = StorageFailures(run_id)
        self._shown: tuple[State, str | None] | None = None
        self._seal_task: asyncio.Task[Run | None] | None = None
        self._reviewed_sequence, self._reviewed_at = 0, monotonic()

    async def drive(self) -> None:
        """Takes steps until the run needs no controller."""
        try:
            while True:
                try:
                    run = await self._runs.find(self._org_id, self._run_id)
                    if run is None or not run.needs_controller:
                        return
                    pause = await self._step_if_it_can_store(run)
                except QueueLost:
                    pause = SOON
                except ManagerAway as away:
                    log.debug("step put off", run=self._run_id, reason=str(away))
                    pause = LATER
                except Exception:
                    log.exception("step failed, and will be tried again", run=self._run_id)
                    await asyncio.sleep(LATER)
                    continue
                await self.alarm.wait(pause)
        finally:
            await self._abandon_sealing()
            await self._supervisor.disconnect()

    async def _step_if_it_can_store(self, run: Run) -> float:
        try:
            return await self._step(run)
        except ObjectStoreError as error:
            self._storage.add(error)
            if run.state is State.GENERATE_WACZ:
                await self._show(run, run.state, self._storage.reason, is_error=True)
            await asyncio.sleep(self._storage.seconds_to_wait)
            return AT_ONCE
        except OSError as error:
            if not is_disk_full(error):
                raise
            log.error("the scratch disk is full", run=run.id)
            await self._supervisor.note_full_disk(run)
            await asyncio.sleep(FULL_DISK_SECONDS)
            return AT_ONCE

    async def _step(self, run: Run) -> float:
        """Takes one step. Returns the seconds until the next, unless something happens first."""
        if not run.active:
            await self._supervisor.remove()
            await self._abandon_sealing()
            await self._conclusion.clean_up(run)
            return AT_ONCE
        if run.closed:
            await self._supervisor.remove()
            await self._step_while_closed(run)
            return AT_ONCE
        if run.ending:
            return await self._wind_down(run, run.ending)
        if (org := await self._orgs.find(run.org_id)) is None:
            return SOON  # Its deletion has cancelled the run too.
        if run.slot is None and run.takes_slot:
            if await self._item_is_being_cleared(run):
                return SOON
            return AT_ONCE if await self._admission.try_for_slot(org, run) else LATER
        if run.dedupe_scope and not run.has_indexed_sources:
            await self._recall.index_some_sources(run)
            return AT_ONCE
        if run.seeds_loaded < run.seed_count:
            await self._ledger_updates.load_some_seeds(run)
            return AT_ONCE
        return await self._step_while_open(org, run)

    async def _item_is_being_cleared(self, run: Run) -> bool:
        """Whether an earlier run is being cleaned up, which would remove a file being sealed."""
        runs = await self._runs.of_item(run.org_id, run.item_id)
        return any(it.needs_controller and not it.active for it in runs)

    async def _step_while_closed(self, run: Run) -> None:
        if self._seal_task:
            sealing, self._seal_task = self._seal_task, None
            await sealing
        elif run.ending is None:
            await self._runs.reopen(run)
        elif run.state in PAUSED and run.ending.state in PAUSED:
            await self._conclusion.clean_up(run)
        else:
            await self._conclusion.conclude(run)
            if self._storage.reason and run.state is State.GENERATE_WACZ:
                await self._show(run, run.state, None)
        self._storage.clear()

    async def _wind_down(self, run: Run, ending: Ending) -> float:
        if await self._supervisor.has_stopped(run, ending):
            await self._runs.close(run)
            return AT_ONCE
        return LATER

    async def _step_while_open(self, org: Org, run: Run) -> float:
        used = await self._workers.time_used(run)
        if used.worker_seconds >= run.exec_seconds + METER_SECONDS:
            await self._metering.meter(run, used)
            return AT_ONCE
        page_limit = lowest_limit(run.page_limit, org.quotas.max_pages_per_crawl)
        if page_limit != run.page_limit:
            await self._runs.update(run, page_limit=page_limit)
            return AT_ONCE
        if run.recheck_excluded_at and run.recheck_excluded_at <= now():
            await self._exclusions.recheck_excluded(run)
            return AT_ONCE
        # A crawl with nothing left to do is complete, even if its last page used up a quota.
        has_queue = self._kinds.of(run).has_queue
        has_work = run.counts.queued or not has_queue
        ending = await self._run_limits.limit_reached(org, run, used) if has_work else None
        if ending := ending or self._supervisor.ending_if_hopeless():
            await self._runs.request_ending(run, ending)
            return AT_ONCE
        url = await self._supervisor.find_queue(run)
        if await self._show_state(run, used.outage):
            return AT_ONCE
        if url is None:
            return LATER
        if not await self._supervisor.ensure_loaded(run, url):
            return AT_ONCE
        unsettled = await self._supervisor.supervise(run)
        if has_queue and (run.counts.queued == 0 or unsettled == 0):
            return await self._check_completion(run, unsettled)
        await self._supervisor.ensure_workers(run)
        self._seal_if_due(run)
        await self._review_if_due(run)
        return AT_ONCE if await self._show_state(run, used.outage) else LATER

    async def _show_state(self, run: Run, outage: str | None) -> bool:
        """Shows the run as running or as waiting. Returns whether that changed it."""
        if outage and run.has_run:
            reason = f"{outage}. The crawl goes on by itself once that works, and uses no minutes."
            return await self._show(run, State.WAITING_CAPACITY, reason, is_error=True)
        # A worker can come, commit and go between two steps.
        if self._supervisor.health.running or (run.has_committed and not run.has_run):
            return await self._show(run, State.RUNNING, self._storage.reason, is_error=True)
        if waiting := self._supervisor.health.reason_to_wait():
            return await self._show(run, State.WAITING_CAPACITY, waiting)
        return False

    async def _show(
        self, run: Run, state: State, reason: str | None, *, is_error: bool = False
    ) -> bool:
        if run.state is state and (state, reason) == self._shown:
            return False
        if await self._run_states.change_state(run, state, reason) is None:
            return False
        self._shown = (state, reason)
        if reason and is_error:
            await self._supervisor.note(run, "error", "storage", reason)
        return True

    async def _check_completion(self, run: Run, unsettled: int) -> float:
        """Closes a run that seems to have nothing left, unless more URLs are still to be queued."""
        if unsettled:
            # Usually a worker is about to release its last leases.
            await self._supervisor.ensure_workers(run)
            return SOON
        if run.recheck_excluded_at:
            return SOON
        if run.counts.queued == 0 and run.recheck_at_end:
            await self._runs.update(run, recheck_at_end=False, recheck_excluded_at=now())
            return AT_ONCE
        if run.counts.queued == 0 and await self._queue_edits.fill_room_under_limit(run):
            return AT_ONCE
        if await self._runs.close_as_complete(run) is None:
            await self._supervisor.reload_if_behind(run)
        return AT_ONCE

    async def _review_if_due(self, run: Run) -> None:
        interval = max(REVIEW_SECONDS, run.counts.rows / ROWS_PER_REVIEW_SECOND)
        if run.sequence > self._reviewed_sequence and monotonic() > self._reviewed_at + interval:
            self._reviewed_sequence, self._reviewed_at = run.sequence, monotonic()
            await self._kinds.of(run).review(run)

    def _seal_if_due(self, run: Run) -> None:
        is_due = run.counts.unsealed_size + run.counts.unsealed_carried >= self._settings.wacz_bytes
        if self._seal_task and self._seal_task.done():
            sealing, self._seal_task = self._seal_task, None
            try:
                sealing.result()
                self._storage.clear()
            except ObjectStoreError as error:  # The workers still need looking after.
                self._storage.add(error)
        elif not (self._seal_task or self._storage.seconds_to_wait) and is_due:
            self._seal_task = asyncio.create_task(self._sealing.seal_one(run))

    async def _abandon_sealing(self) -> None:
        if self._seal_task:
            sealing, self._seal_task = self._seal_task, None
            sealing.cancel()
            await asyncio.gather(sealing, return_exceptions=True)
