"""The protocol between the controller and wherever workers run."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(frozen=True)
class WorkerSpec:
    run_id: str
    epoch: int
    api_url: str
    token: str


@dataclass(frozen=True)
class Exit:
    worker: str
    problem: str | None
    """None if it stopped by its own choice, or was asked to."""


@dataclass(frozen=True)
class Observation:
    workers: frozenset[str] = frozenset()
    """All that have not ended, including those that were asked to."""
    exits: list[Exit] = field(default_factory=list)
    """Since the last observation."""


class CrawlManager(Protocol):
    """Every method is safe to repeat: the controller calls them on every pass."""

    def watch(self, on_change: Callable[[str], None]) -> None:
        """`on_change` gets a run's id when something of that run has ended."""

    async def ensure_queue(self, run_id: str, password: str) -> str:
        """Returns the URL of the run's Redis, without the password. It may not answer yet."""

    async def ensure_workers(self, spec: WorkerSpec, count: int) -> None:
        """Surplus workers are asked to commit and exit. Those of another epoch are killed."""

    async def kill_worker(self, run_id: str, worker: str) -> None: ...

    async def observe(self, run_id: str) -> Observation: ...

    async def remove(self, run_id: str) -> None: ...

    async def list_runs(self) -> set[str]:
        """The runs of which anything exists."""

    async def close(self) -> None:
        """The controller is leaving. Workers that cannot outlive it commit and exit first."""
