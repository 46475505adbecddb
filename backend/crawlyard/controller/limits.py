"""Judges the limits and quotas that end or pause a run while it has pages left."""

from dataclasses import dataclass

from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.clock import now
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.workers import TimeUsed
from crawlyard.protocol.states import State


@dataclass(frozen=True)
class _Quota:
    """The states that one quota gives a run: before it has run, and by stopping or pausing it."""

    reason: str
    skipped: State
    stopped: State
    paused: State


_READ_ONLY = _Quota(
    "The organisation is read-only",
    State.STOPPED_READ_ONLY,
    State.STOPPED_READ_ONLY,
    State.PAUSED_READ_ONLY,
)
_STORAGE = _Quota(
    "The organisation's storage is used up",
    State.SKIPPED_STORAGE_QUOTA,
    State.STOPPED_STORAGE_QUOTA,
    State.PAUSED_STORAGE_QUOTA,
)
_TIME = _Quota(
    "The organisation's minutes are used up",
    State.SKIPPED_TIME_QUOTA,
    State.STOPPED_TIME_QUOTA,
    State.PAUSED_TIME_QUOTA,
)


@dataclass
class RunLimits:
    _storage_quota: StorageQuota
    _kinds: RunKinds

    async def limit_reached(self, org: Org, run: Run, used: TimeUsed) -> Ending | None:
        if ending := self._kinds.of(run).limit_reached(run):
            return ending
        for limit, reached, name, in_words in (
            (run.size_limit, run.counts.size, "size", _size),
            (run.time_limit, used.running_seconds, "time", _minutes),
            (run.page_limit, run.counts.done, "page", "{:,}".format),
        ):
            if limit and reached >= limit:
                reason = f"Reached its {name} limit, {in_words(limit)}"
                return Ending(state=State.COMPLETE, reason=reason)
        return await self.quota_reached(org, run, used.worker_seconds - run.exec_seconds)

    async def quota_reached(
        self, org: Org, run: Run, unmetered_seconds: float = 0
    ) -> Ending | None:
        kind, room = self._kinds.of(run), await self._storage_quota.storage_left(org)
        seconds = org.time.seconds_left(org.quotas, now())
        if org.read_only:
            quota = _READ_ONLY
        elif room is not None and room <= 0:
            quota = _STORAGE
        elif kind.uses_minutes and seconds is not None and seconds <= max(unmetered_seconds, 0):
            quota = _TIME
        else:
            return None
        state = quota.paused if org.pause_on_quota and kind.can_pause else quota.stopped
        return Ending(state=state if run.has_run else quota.skipped, reason=quota.reason)


def _size(size: int) -> str:
    for unit, name in ((10**9, "GB"), (10**6, "MB")):
        if size >= unit:
            return f"{size / unit:,g} {name}"
    return f"{size:,} bytes"


def _minutes(seconds: int) -> str:
    parts = zip(divmod(seconds, 60), ("min", "s"), strict=True)
    return " ".join(f"{number:,} {unit}" for number, unit in parts if number)
