"""Changes a run's state, in one transaction with everything that follows from it."""

from dataclasses import dataclass

from crawlyard.actions.runs.kind import RunKinds, StateChange
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.states import State


@dataclass
class RunStates:
    _transactions: Transactions
    _runs: RunStore
    _kinds: RunKinds

    async def change_state(self, run: Run, to: State, reason: str | None = None) -> Run | None:
        """Moves a run to a state and returns it, or None if it has changed since it was read."""

        async def write() -> Run | None:
            if moved := await self._runs.transition(run, to):
                change = StateChange(moved, reason, has_begun=moved.has_run and not run.has_run)
                await self._kinds.of(run).on_state(change)
            return moved

        return await self._transactions.run(write)
