"""Takes the last steps of a run: seals what is left, sets the final state, and cleans up."""

from dataclasses import dataclass

from crawlyard.actions.items.progress import stats_of
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.metering import Metering
from crawlyard.actions.runs.seal import Sealing
from crawlyard.actions.runs.states import RunStates
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.ownership import Ownership
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import WorkerStore
from crawlyard.protocol.log_lines import Level, LogLine
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages


@dataclass
class Conclusion:
    _transactions: Transactions
    _log: LogStore
    _storages: Storages
    _runs: RunStore
    _ownership: Ownership
    _workers: WorkerStore
    _metering: Metering
    _run_states: RunStates
    _sealing: Sealing
    _kinds: RunKinds

    async def conclude(self, run: Run) -> None:
        """Takes one step towards the end, or the pause, of a run that is closed to commits."""
        assert run.ending is not None
        if run.state is not State.GENERATE_WACZ:
            await self._metering.meter(run, await self._workers.time_used(run))
            await self._transactions.run(lambda: self._begin_sealing(run))
        elif await self._sealing.seal_one(run) is None:
            current = await self._runs.find(run.org_id, run.id)
            if current and current.sealed_sequence == run.sealed_sequence:
                await self._kinds.of(run).review(run)
                outcome = await self._outcome(run, run.ending)
                await self._run_states.change_state(run, outcome.state, outcome.reason)

    async def clean_up(self, run: Run) -> None:
        """Removes all that a run which has ended or paused holds in the bucket, but its files."""
        await self._metering.meter(run, await self._workers.time_used(run))
        for objects in self._storages:
            async for keys in objects.keys(object_keys.segments(run.org_id, run.id)):
                # Another controller may have resumed it while this one stalled.
                current = await self._runs.find(run.org_id, run.id)
                if current and current.epoch != run.epoch:
                    return
                await objects.delete(keys)
            # By name, because a file that is merely unknown may be newer than a restored database.
            await objects.delete(run.unrecorded_keys)
            await objects.abort_uploads(object_keys.files(run.org_id, run.item_id))
        if not run.active:
            await self._ownership.of_run(run.org_id, run.id).delete_early_ones()
            await self._kinds.of(run).on_cleaned_up(run)
        await self._runs.release_controller(run)

    async def _begin_sealing(self, run: Run) -> None:
        assert run.ending is not None
        if await self._run_states.change_state(run, State.GENERATE_WACZ):
            outcome = await self._outcome(run, run.ending)
            level: Level = "fatal" if outcome.state.startswith("failed") else "info"
            name = self._kinds.of(run).label
            message = f"{name} {outcome.state}" + (f": {outcome.reason}" if outcome.reason else "")
            details = stats_of(run).model_dump()
            line = LogLine(level, "crawlStatus", message, details)
            await self._log.add(run.org_id, run.item_id, run.sequence + 1, [line])

    async def _outcome(self, run: Run, ending: Ending) -> Ending:
        """Returns the ending, except that a run which completes without a page has failed."""
        kind = self._kinds.of(run)
        if ending.state is not State.COMPLETE or kind.has_result(run):
            return ending
        cause = await kind.first_failure(run) or ending.reason
        return Ending(state=State.FAILED, reason=f"No page was captured. {cause or ''}".strip())
