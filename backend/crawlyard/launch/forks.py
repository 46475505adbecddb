"""Starts workers through the fork server. They end with it, as it does with this process."""

import asyncio
import json
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from crawlyard.launch.children import Supervised, plain_environment


class Fork(Supervised):
    """A child of the fork server, which passes signals on to it."""

    def __init__(self, tell: Callable[..., None], on_exit: Callable[[], None]) -> None:
        super().__init__(on_exit)
        self._tell = tell

    def send_signal(self, number: int) -> None:
        self._tell(signal=number)


class ForkServer:
    """The controller's handle on the process that `fork_server.py` runs."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._listening: asyncio.Task[None] | None = None
        self._forks: dict[str, Fork] = {}
        self._starting = asyncio.Lock()

    async def ensure_started(self) -> None:
        async with self._starting:
            if self._listening is None or self._listening.done():
                self._process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "crawlyard.launch.fork_server"),
                    stdin=PIPE,
                    stdout=PIPE,
                    env=plain_environment(),
                    start_new_session=True,
                )
                self._listening = asyncio.create_task(self._listen(self._process))

    def fork(
        self,
        name: str,
        arguments: Sequence[str],
        env: Mapping[str, str],
        cwd: Path,
        on_exit: Callable[[], None],
    ) -> Fork:
        """Runs `crawlyard` with the arguments. Call `ensure_started` first."""
        self._forks[name] = Fork(partial(self._tell, name=name), on_exit)
        self._tell(name=name, arguments=arguments, env=env, cwd=str(cwd))
        return self._forks[name]

    async def close(self) -> None:
        if self._process and self._listening:
            with suppress(ProcessLookupError):
                self._process.kill()
            await self._listening

    def _tell(self, **order: Any) -> None:
        assert self._process is not None
        assert self._process.stdin is not None
        if not self._process.stdin.is_closing():
            self._process.stdin.write(f"{json.dumps(order)}\n".encode())

    async def _listen(self, process: Process) -> None:
        assert process.stdout is not None
        async for line in process.stdout:
            name, status = json.loads(line)
            self._forks.pop(name).ended(status)
        await process.wait()
        while self._forks:
            self._forks.popitem()[1].ended(-signal.SIGKILL)
