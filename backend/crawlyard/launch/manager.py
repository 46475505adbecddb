"""The protocol between the controller and wherever workers run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from crawlyard.protocol.messages import DISK_FULL_STATUS, PLATFORM_AWAY_STATUS, STORAGE_AWAY_STATUS


@dataclass(frozen=True)
class WorkerSpec:
    run_id: str
    epoch: int
    api_url: str
    token: str
    image: str | None = None


@dataclass(frozen=True)
class Exit:
    worker: str
    problem: str | None
    """None if it stopped by its own choice, or was asked to."""
    is_queue: bool = False
    """It was the run's Redis, not a worker."""
    disrupted: bool = False
    """It was taken from outside, as on a spot node, and says nothing about the run."""
    is_blameless: bool = False
    """It counts against the run, but not against the URLs that it held."""


def exit_with(worker: str, status: int, problem: str | None) -> Exit:
    if status == PLATFORM_AWAY_STATUS:
        return Exit(worker, "gave up: the api did not answer for minutes", disrupted=True)
    if status == STORAGE_AWAY_STATUS:
        return Exit(worker, "had to stop before it could store its last pages", disrupted=True)
    if status == DISK_FULL_STATUS:
        return Exit(worker, "found its scratch disk full", is_blameless=True)
    return Exit(worker, problem)


@dataclass(frozen=True)
class Obstacle:
    """Why something of a run does not start."""

    reason: str
    needs_capacity: bool = False
    """Waiting may help. Otherwise something is set up wrongly."""


@dataclass(frozen=True)
class Observation:
    workers: frozenset[str] = frozenset()
    """All that have not ended, including those that were asked to."""
    exits: list[Exit] = field(default_factory=list)
    """Since the last observation."""
    running: bool = False
    """Whether any of the workers has started."""
    obstacle: Obstacle | None = None


class ManagerAway(Exception):
    """Nothing can be started or removed just now. What is running carries on."""


def queue_config(password: str, *lines: str) -> str:
    """For a Redis that keeps nothing on disk: the ledger is what lasts."""
    common = ('save ""', "appendonly no", "loglevel warning", "locale-collate C")
    return "\n".join([*common, f"requirepass {password}", *lines, ""])


class CrawlManager(Protocol):
    """Every method is safe to repeat: the controller calls them on every pass."""

    def watch(self, on_change: Callable[[str], None]) -> None:
        """`on_change` gets a run's id when something of that run has started or ended."""

    async def ensure_queue(self, run_id: str, password: str) -> str | None:
        """The URL of the run's Redis, once it has one, without the password."""

    async def kill_queue(self, run_id: str) -> None: ...

    async def ensure_workers(self, spec: WorkerSpec, count: int) -> None:
        """Surplus workers are asked to commit and exit. Those of another epoch are killed."""

    async def kill_worker(self, run_id: str, worker: str) -> None: ...

    async def observe(self, run_id: str) -> Observation: ...

    async def remove(self, run_id: str) -> None: ...

    async def list_runs(self) -> set[str]:
        """The runs of which anything exists."""

    async def close(self) -> None:
        """The controller is leaving. Workers that cannot outlive it commit and exit first."""
