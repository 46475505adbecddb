"""Starts child processes that never outlive their parent, however the parent ends."""

import asyncio
import ctypes
import os
import signal
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


def die_with_parent(parent: int) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)


class Supervised(ABC):
    """A process that can be signalled and waited for."""

    def __init__(self, on_exit: Callable[[], None]) -> None:
        self.status: int | None = None
        self.exited = asyncio.Event()
        self._on_exit = on_exit

    @abstractmethod
    def send_signal(self, number: int) -> None: ...

    def ended(self, status: int) -> None:
        self.status = status
        self.exited.set()
        self._on_exit()

    @property
    def ending(self) -> str:
        status = self.status or 0
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    async def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        await self.exited.wait()

    async def stop(self, grace_seconds: float) -> None:
        self.terminate()
        try:
            await asyncio.wait_for(self.exited.wait(), grace_seconds)
        except TimeoutError:
            await self.kill()


class Child(Supervised):
    """A program that this process has started.

    Start it from the event loop's thread: the kernel ties it to the thread that made it.
    """

    def __init__(
        self,
        argv: Sequence[str | Path],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        output: IO[bytes] | None = None,
        pass_fds: Sequence[int] = (),
        on_exit: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__(on_exit)
        # Its own session keeps Ctrl-C away from it, so that the parent stops things in order.
        self._process = subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=pass_fds,
            start_new_session=True,
            preexec_fn=partial(die_with_parent, os.getpid()),
        )
        self.pid = self._process.pid
        loop = asyncio.get_running_loop()

        def reap() -> None:
            status = self._process.wait()
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(self.ended, status)

        threading.Thread(target=reap, daemon=True).start()

    def send_signal(self, number: int) -> None:
        self._process.send_signal(number)


def plain_environment() -> dict[str, str]:
    """Returns the variables that any program needs, and none of the parent's credentials."""
    names = (
        "PATH",
        "HOME",
        "LANG",
        "LC_ALL",
        "TZ",
        "TMPDIR",
        "LD_LIBRARY_PATH",
        "CHROME_DEVEL_SANDBOX",
    )
    prefixes = ("PYTHON", "SSL_CERT_")
    return {k: v for k, v in os.environ.items() if k in names or k.startswith(prefixes)}
