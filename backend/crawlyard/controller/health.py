"""Judges, from what the CrawlManager sees, whether a run is working, waiting or hopeless."""

from time import monotonic

from crawlyard.domain.runs.run import Run
from crawlyard.launch.manager import Observation

MAX_DEATHS_WITHOUT_PROGRESS = 10
BROKEN_SECONDS = 60
"""A registry that is briefly away looks just like an image that does not exist."""
SLOW_START_SECONDS = 150


class RunHealth:
    """Counts one run's crashes and waits, for as long as one controller drives it."""

    def __init__(self) -> None:
        self.hold_until = 0.0
        """Workers that keep dying are replaced ever more slowly."""
        self._seen = Observation()
        self._deaths = 0
        self._last_death = ""
        self._sequence_at_death = -1
        self._quits = 0
        """Clean exits, which is how a worker leaves when it cannot reach its Redis."""
        self._most_workers = 1
        self._progress = (-1, -1)
        self._idle_since: float | None = None
        self._broken_since: float | None = None

    @property
    def running(self) -> bool:
        return self._seen.running

    def update(self, run: Run, seen: Observation) -> None:
        self._count_quits(run, seen)
        now, self._seen = monotonic(), seen
        if run.sequence != self._sequence_at_death:
            self._deaths, self._sequence_at_death = 0, run.sequence
        for ended in seen.exits:
            if ended.problem and not ended.disrupted:
                self._deaths += 1
                self._last_death = (
                    f"{'its queue' if ended.is_queue else 'a worker'} {ended.problem}"
                )
                self.hold_until = now + max(0, self._deaths / run.scale - 3)
        self._idle_since = None if seen.running else self._idle_since or now
        broken = seen.obstacle and not seen.obstacle.needs_capacity and not seen.running
        self._broken_since = (self._broken_since or now) if broken else None

    def reason_to_wait(self) -> str | None:
        if self._idle_since is None:
            return None
        if self._seen.obstacle and self._seen.obstacle.needs_capacity:
            return self._seen.obstacle.reason
        if monotonic() - self._idle_since > SLOW_START_SECONDS:
            return f"No worker has started for {SLOW_START_SECONDS} s"
        return None

    def reason_to_fail(self) -> str | None:
        if self._deaths >= MAX_DEATHS_WITHOUT_PROGRESS:
            return f"{self._deaths} crashes with nothing saved; in the last, {self._last_death}"
        # Scaling down makes clean exits too, but no more at a time than there were workers.
        if self._quits >= MAX_DEATHS_WITHOUT_PROGRESS * self._most_workers:
            return f"{self._quits} workers quit with nothing saved; they may not reach their queue"
        if self._broken_since and monotonic() - self._broken_since > BROKEN_SECONDS:
            return self._seen.obstacle.reason if self._seen.obstacle else None
        return None

    def _count_quits(self, run: Run, seen: Observation) -> None:
        if (run.epoch, run.sequence) != self._progress:
            self._quits, self._progress = 0, (run.epoch, run.sequence)
        self._most_workers = max(self._most_workers, run.scale)
        if self._seen.obstacle is None:  # Otherwise they are pods that never started.
            self._quits += sum(not (it.problem or it.is_queue) for it in seen.exits)
