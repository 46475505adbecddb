"""Lets an organisation's runs start in the order in which they were asked for."""

from itertools import count

from crawlyard.actions.runs.states import RunStates
from crawlyard.controller.limits import RunLimits
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.states import State


class Admission:
    """Gets one run its slot, and shows its place in the line while it waits."""

    def __init__(self, runs: RunStore, run_limits: RunLimits, run_states: RunStates) -> None:
        self._runs = runs
        self._run_limits = run_limits
        self._run_states = run_states
        self._shown_reason: str | None = None

    async def try_for_slot(self, org: Org, run: Run) -> bool:
        """Gives the run a slot, or ends it at a quota. Returns False if it has to wait."""
        runs, most = self._runs, org.quotas.max_concurrent_crawls
        taken, line = await runs.slots_and_line(org.id)
        ahead = line.index(run.id) if run.id in line else 0
        if most and len(taken) + ahead >= most:
            reason = (
                f"Waiting for its turn: the organisation may run {most} at a time. "
                f"Waiting ahead of it: {ahead}."
            )
            if reason != self._shown_reason or run.state is not State.WAITING_ORG_LIMIT:
                await self._run_states.change_state(run, State.WAITING_ORG_LIMIT, reason)
                self._shown_reason = reason
            return False
        if ending := await self._run_limits.quota_reached(org, run):
            await runs.request_ending(run, ending)
            return True
        # Racing runs go for the same slot, and its unique index lets one of them have it.
        admitted = await runs.take_slot(run, next(slot for slot in count() if slot not in taken))
        if admitted and run.state is not State.STARTING:
            await self._run_states.change_state(run, State.STARTING)
        return True
