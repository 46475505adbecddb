"""Runs crawls on one machine, where each run is a few child processes and a scratch folder."""

import asyncio
import os
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from crawlyard.launch.children import Child, plain_environment
from crawlyard.launch.forks import Fork, ForkServer
from crawlyard.launch.manager import Exit, Observation, WorkerSpec, exit_with, queue_config

CLOSE_SECONDS = 15
_SOCKET = "queue.sock"


@dataclass
class _Worker:
    child: Fork
    epoch: int
    dismissed: bool = False


@dataclass
class _Run:
    folder: Path
    queue: Child | None = None
    workers: dict[str, _Worker] = field(default_factory=dict)
    exits: list[Exit] = field(default_factory=list)


class LocalCrawlManager:
    """The CrawlManager of `crawlyard serve`. Its `scratch` folder must be its alone."""

    def __init__(self, valkey: Path, scratch: Path) -> None:
        self._valkey = valkey
        self._scratch = scratch
        self._forks = ForkServer()
        self._runs: dict[str, _Run] = {}
        self._on_change: Callable[[str], None] = lambda _: None

    async def warm_up(self) -> None:
        """Spares the first run the wait for a worker's imports."""
        await self._forks.ensure_started()

    def watch(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change

    async def ensure_queue(self, run_id: str, password: str) -> str:
        run = self._run(run_id)
        if run.queue is None or run.queue.status is not None:
            if run.queue:
                run.exits.append(Exit(f"{run_id}-queue", run.queue.ending, is_queue=True))
            run.folder.mkdir(0o700, parents=True, exist_ok=True)
            config = run.folder / "valkey.conf"
            config.write_text(
                queue_config(
                    password,
                    "port 0",
                    f"unixsocket {_SOCKET}",
                    "unixsocketperm 600",
                    "logfile valkey.log",
                    f'proc-title-template "valkey-server {run_id}"',
                )
            )
            run.queue = Child(
                [self._valkey, config],
                env=plain_environment(),
                cwd=run.folder,
                on_exit=lambda: self._on_change(run_id),
            )
        # A socket, unlike a port, is out of any crawled site's reach. The way through /proc
        # keeps its path within the kernel's 108 bytes however deep the folder lies.
        return f"unix:///proc/{run.queue.pid}/cwd/{_SOCKET}"

    async def kill_queue(self, run_id: str) -> None:
        if (run := self._runs.get(run_id)) and run.queue:
            await run.queue.kill()

    async def ensure_workers(self, spec: WorkerSpec, count: int) -> None:
        run = self._run(spec.run_id)
        for worker in list(run.workers.values()):
            if worker.epoch != spec.epoch:
                worker.dismissed = True
                await worker.child.kill()
        self._collect_exits(run)
        wanted = [worker for worker in run.workers.values() if not worker.dismissed]
        for worker in wanted[count:]:
            worker.dismissed = True
            worker.child.terminate()
        if count > len(wanted):
            await self._forks.ensure_started()
        for _ in range(count - len(wanted)):
            self._start_worker(run, spec)

    async def kill_worker(self, run_id: str, worker: str) -> None:
        if (run := self._runs.get(run_id)) and worker in run.workers:
            await run.workers[worker].child.kill()

    async def observe(self, run_id: str) -> Observation:
        run = self._runs.get(run_id)
        if run is None:
            return Observation()
        self._collect_exits(run)
        exits, run.exits = run.exits, []
        return Observation(frozenset(run.workers), exits, running=bool(run.workers))

    async def remove(self, run_id: str) -> None:
        if run := self._runs.get(run_id):
            children = [run.queue, *(worker.child for worker in run.workers.values())]
            await asyncio.gather(*(child.kill() for child in children if child))
            await asyncio.to_thread(shutil.rmtree, run.folder, ignore_errors=True)
            self._runs.pop(run_id, None)

    async def list_runs(self) -> set[str]:
        return set(self._runs)

    async def close(self) -> None:
        workers = [worker for run in self._runs.values() for worker in run.workers.values()]
        await asyncio.gather(*(worker.child.stop(CLOSE_SECONDS) for worker in workers))
        await asyncio.gather(*map(self.remove, list(self._runs)))
        await self._forks.close()

    def _run(self, run_id: str) -> _Run:
        return self._runs.setdefault(run_id, _Run(self._scratch / run_id))

    def _start_worker(self, run: _Run, spec: WorkerSpec) -> None:
        name = f"{spec.run_id}-{secrets.token_hex(3)}"
        scratch = run.folder / name
        scratch.mkdir(0o700, parents=True)
        environment = {
            "CRAWLYARD_INTERNAL_URL": spec.api_url,
            "CRAWLYARD_RUN_TOKEN": spec.token,
            "CRAWLYARD_SCRATCH_DIR": os.fspath(scratch),
        }
        child = self._forks.fork(
            name,
            ["worker", "--name", name],
            env=environment,
            cwd=scratch,
            on_exit=lambda: self._on_change(spec.run_id),
        )
        run.workers[name] = _Worker(child, spec.epoch)

    def _collect_exits(self, run: _Run) -> None:
        for name, worker in list(run.workers.items()):
            if worker.child.status is not None:
                del run.workers[name]
                shutil.rmtree(run.folder / name, ignore_errors=True)
                expected = worker.child.status == 0 or worker.dismissed
                run.exits.append(
                    exit_with(name, worker.child.status, None if expected else worker.child.ending)
                )
