"""A profile browser is a run with one worker and no item, in which a person logs in to a site."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from crawlyard.actions.runs.kind import RunKind, StateChange
from crawlyard.clock import now
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.run import Ending, Run, RunDetails
from crawlyard.domain.tasks.payloads import PurgeItem
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.protocol.messages import RunSpec
from crawlyard.protocol.states import State

IDLE_SECONDS = 120


class BrowserDetails(RunDetails):
    kind: Literal["profile_browser"] = "profile_browser"
    user_id: UUID
    """Who opened it."""
    start_url: str
    base_profile_id: UUID | None = None
    """The profile whose login it begins with."""
    last_used: datetime = Field(default_factory=now)

    @property
    def idle_seconds(self) -> float:
        return (now() - self.last_used).total_seconds()


@dataclass
class ProfileBrowserRuns(RunKind):
    _profiles: ProfileStore
    _tasks: TaskStore

    details_model = BrowserDetails
    takes_slot = False  # Nobody should wait in line to log in.
    has_queue = False

    async def instruct_worker(self, run: Run, spec: RunSpec) -> None:
        details = BrowserDetails.of(run)
        spec.activity = "remote_control"
        spec.first_seeds = [details.start_url]
        if details.base_profile_id:
            spec.login = await self._profiles.login(run.org_id, details.base_profile_id)

    def limit_reached(self, run: Run) -> Ending | None:
        if BrowserDetails.of(run).idle_seconds > IDLE_SECONDS:
            return Ending(state=State.CANCELED, reason="Nobody was using the browser")
        return None

    async def on_state(self, change: StateChange) -> None:
        run = change.run
        if not run.active:  # It has no item whose deletion would take the run and its log away.
            await self._tasks.add(run.org_id, PurgeItem(item_id=run.item_id))
