"""A trial run crawls a little of a site as a workflow would, and keeps only a summary.

It has no item, so nothing is sealed, and its segments go when it is cleaned up.
"""

from dataclasses import dataclass
from typing import Literal

from crawlyard.actions.kinds.capturing import CapturingKind
from crawlyard.actions.runs.kind import StateChange
from crawlyard.actions.runs.trial_reports import TrialReports
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerUpdate
from crawlyard.domain.runs.run import Run, RunDetails
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.trial_results import TrialResultStore
from crawlyard.domain.tasks.payloads import PurgeItem
from crawlyard.domain.tasks.store import TaskStore

KEEP_SECONDS = 24 * 3600


class TrialDetails(RunDetails):
    kind: Literal["trial"] = "trial"
    untried_seeds: int = 0
    """Those beyond its page limit, which are not in its seed list."""
    state_reason: str | None = None


@dataclass
class TrialRuns(CapturingKind):
    _ledger: Ledger
    _results: TrialResultStore
    _runs: RunStore
    _tasks: TaskStore
    _trial_reports: TrialReports

    details_model = TrialDetails
    label = "Trial"
    charges_storage = False
    reports_urls = False

    async def on_commit(self, run: Run, ledger_update: LedgerUpdate, size: int) -> None:
        """Lists no page, since there is no item."""

    async def review(self, run: Run) -> None:
        if run.closed and run.has_committed:
            untried = TrialDetails.of(run).untried_seeds
            await self._results.save(run, await self._trial_reports.result_of(run, untried))

    async def on_state(self, change: StateChange) -> None:
        run = change.run
        await self._runs.update_details(run, state_reason=change.reason)
        if not run.active:
            await self._tasks.add(run.org_id, PurgeItem(item_id=run.item_id), KEEP_SECONDS)

    async def on_cleaned_up(self, run: Run) -> None:
        assert run.seed_list_id is not None
        await self._seed_lists.delete(run.org_id, run.seed_list_id)
        await self._ledger.delete(run)
