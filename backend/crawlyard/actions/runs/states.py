"""Changes a run's state, in one transaction with everything that follows from it."""

from dataclasses import dataclass

from crawlyard.actions.runs.kind import RunKinds, StateChange
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.item import Item
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.protocol.states import SUCCESSFUL, State


@dataclass
class RunStates:
    _transactions: Transactions
    _runs: RunStore
    _kinds: RunKinds
    _orgs: OrgStore
    _workflows: WorkflowStore

    async def change_state(self, run: Run, to: State, reason: str | None = None) -> Run | None:
        """Moves a run to a state and returns it, or None if it has changed since it was read."""

        async def write() -> Run | None:
            if moved := await self._runs.transition(run, to):
                change = StateChange(moved, reason, has_begun=moved.has_run and not run.has_run)
                await self._kinds.of(run).on_state(change)
            return moved

        return await self._transactions.run(write)

    async def count_finished(self, item: Item, sign: int) -> None:
        """Adds a finished item to the totals, or with -1 takes it out again."""
        successful = sign * (item.state in SUCCESSFUL)
        if successful:
            totals = {f"successful_{item.type}s": sign, "successful_pages": sign * item.stats.done}
            await self._orgs.count(item.org_id, totals)
        if item.workflow_id:
            await self._workflows.count(
                item.org_id, item.workflow_id, crawl_count=sign, crawl_successful_count=successful
            )
