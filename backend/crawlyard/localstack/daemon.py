"""Supervises one program of the local stack, and starts it again whenever it ends."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic
from typing import Self

import structlog

from crawlyard.errors import SetupError
from crawlyard.launch.children import Child

START_SECONDS = 180
MAX_LOG_BYTES = 20 * 2**20
log = structlog.get_logger()


@dataclass
class Daemon:
    """A program that runs for as long as an `async with` block lasts."""

    name: str
    argv: Sequence[str | Path]
    env: Mapping[str, str]
    cwd: Path
    log_file: Path | None
    """None shares this process's output."""
    stop_seconds: float = 30
    pass_fds: Sequence[int] = ()
    _child: Child = field(init=False)
    _deadline: float = field(init=False)
    _keeper: asyncio.Task[None] | None = field(init=False, default=None)

    async def __aenter__(self) -> Self:
        self._deadline = monotonic() + START_SECONDS
        self._spawn()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._deadline = 0
        if self._keeper:
            self._keeper.cancel()
        await self._child.stop(self.stop_seconds)

    @asynccontextmanager
    async def stopped(self) -> AsyncIterator[None]:
        """Stops it for as long as something else needs its files. Use it before `keep_alive`."""
        await self.__aexit__()
        yield
        await self.__aenter__()

    def check_starting(self) -> None:
        """Raises if the program has ended or taken too long to be ready. Safe in any thread."""
        where = f": see {self.log_file}" if self.log_file else ""
        if self._child.status is not None:
            raise SetupError(f"{self.name} {self._child.ending} while starting{where}.")
        if monotonic() > self._deadline:
            raise SetupError(f"{self.name} was not ready after {START_SECONDS} s{where}.")

    def keep_alive(self) -> None:
        self._keeper = asyncio.create_task(self._restart_forever())

    async def _restart_forever(self) -> None:
        pause = 0.0
        while True:
            started = monotonic()
            await self._child.exited.wait()
            pause = 0.1 if monotonic() - started > 10 else min(pause * 2 + 0.1, 10)
            log.warning(f"{self.name} {self._child.ending}, and is being started again")
            await asyncio.sleep(pause)
            try:
                self._spawn()
            except OSError as error:  # No memory, process or disk space for the moment.
                log.error(f"{self.name} could not be started", reason=str(error))

    def _spawn(self) -> None:
        path = self.log_file
        if path and path.exists() and path.stat().st_size > MAX_LOG_BYTES:
            path.replace(path.with_suffix(".old"))
        with path.open("ab") if path else nullcontext() as output:
            self._child = Child(
                self.argv, env=self.env, cwd=self.cwd, output=output, pass_fds=self.pass_fds
            )
