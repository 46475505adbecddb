"""Child processes that never outlive their parent, however the parent ends."""

import asyncio
import ctypes
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

_PR_SET_PDEATHSIG = 1
_prctl = ctypes.CDLL(None).prctl


class Child:
    """Start it from the event loop's thread: the kernel ties it to the thread that made it."""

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
        parent = os.getpid()

        def die_with_parent() -> None:
            _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
            if os.getppid() != parent:
                os._exit(1)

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
            preexec_fn=die_with_parent,
        )
        self.pid = self._process.pid
        self.exited = asyncio.Event()
        loop = asyncio.get_running_loop()

        def announce() -> None:
            self.exited.set()
            on_exit()

        def reap() -> None:
            self._process.wait()
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(announce)

        threading.Thread(target=reap, daemon=True).start()

    @property
    def status(self) -> int | None:
        return self._process.returncode

    @property
    def ending(self) -> str:
        status = self.status or 0
        if status < 0:
            return f"was killed by signal {-status} ({signal.strsignal(-status)})"
        return f"exited with status {status}"

    def terminate(self) -> None:
        self._process.terminate()

    async def kill(self) -> None:
        self._process.kill()
        await self.exited.wait()

    async def stop(self, grace_seconds: float) -> None:
        self.terminate()
        try:
            await asyncio.wait_for(self.exited.wait(), grace_seconds)
        except TimeoutError:
            await self.kill()


def plain_environment() -> dict[str, str]:
    """What any program needs, and none of the credentials that the parent may hold."""
    names = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "LD_LIBRARY_PATH")
    prefixes = ("PYTHON", "SSL_CERT_")
    return {k: v for k, v in os.environ.items() if k in names or k.startswith(prefixes)}
