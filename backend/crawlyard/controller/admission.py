"""Lets an organisation's runs start in the order in which they were asked for."""

from itertools import count

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import change_state
from crawlyard.controller.limits import quota_reached
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.states import State


class Admission:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._said: str | None = None

    async def try_for_slot(self, org: Org, run: Run) -> bool:
        """False if the run has to wait."""
        runs, most = self._platform.runs, org.quotas.max_concurrent_crawls
        taken, line = await runs.slots_and_line(org.id)
        ahead = line.index(run.id) if run.id in line else 0
        if most and len(taken) + ahead >= most:
            reason = (
                f"Waiting for its turn: the organisation may run {most} at a time. "
                f"Waiting ahead of it: {ahead}."
            )
            if reason != self._said or run.state is not State.WAITING_ORG_LIMIT:
                await change_state(self._platform, run, State.WAITING_ORG_LIMIT, reason)
                self._said = reason
            return False
        if ending := await quota_reached(self._platform, org, run):
            await runs.request_ending(run, ending)
            return True
        # Racing runs go for the same slot, and its unique index lets one of them have it.
        admitted = await runs.take_slot(run, next(slot for slot in count() if slot not in taken))
        if admitted and run.state is not State.STARTING:
            await change_state(self._platform, run, State.STARTING)
        return True
