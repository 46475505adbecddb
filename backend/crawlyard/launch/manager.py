"""Declares `CrawlManager`, the protocol between the controller and wherever workers run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from crawlyard.protocol.messages import DISK_FULL_STATUS, PLATFORM_AWAY_STATUS, STORAGE_AWAY_STATUS


@dataclass(frozen=True)
class WorkerSpec:
    """What a worker needs to be started with. It asks the api for the rest."""

    run_id: str
    epoch: int
    api_url: str
    token: str
    image: str | None = None


@dataclass(frozen=True)
class Exit:
    """The end of a worker, or of a run's Redis."""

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
    """Interprets a worker's exit status, some of which say who is to blame."""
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
    """What exists of a run at one moment."""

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
    """Writes the config of a Redis that keeps nothing on disk: the ledger is what lasts."""
    common = ('save ""', "appendonly no", "loglevel warning", "locale-collate C")
    return "\n".join([*common, f"requirepass {password}", *lines, ""])


class CrawlManager(Protocol):
    """Starts and stops each run's Redis and workers.

    Every method is safe to repeat, because the controller calls them on every pass.
    """

    def watch(self, on_change: Callable[[str], None]) -> None:
        """Has `on_change` called with a run's id when something of that run starts or ends."""

    async def ensure_queue(self, run_id: str, password: str) -> str | None:
        """Starts the run's Redis if need be. Returns its URL, without password, once it has one."""

    async def kill_queue(self, run_id: str) -> None: ...

    async def ensure_workers(self, spec: WorkerSpec, count: int) -> None:
        """Brings the run to `count` workers of the spec's epoch.

        Surplus workers are asked to commit and exit. Those of another epoch are killed.
        """

    async def kill_worker(self, run_id: str, worker: str) -> None: ...

    async def observe(self, run_id: str) -> Observation: ...

    async def remove(self, run_id: str) -> None: ...

    async def list_runs(self) -> set[str]:
        """The runs of which anything exists."""

    async def close(self) -> None:
        """Shuts the manager down. Workers that cannot outlive it commit and exit first."""
