"""Stops a command in good order on Ctrl-C, SIGTERM or a closed terminal."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import uvloop


def on_stop_signal(handler: Callable[[], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            asyncio.get_running_loop().add_signal_handler(number, handler)


def run_until_signalled(work: Coroutine[Any, Any, None]) -> None:
    """Runs the work until the first signal cancels it. Later ones leave its clean-up alone."""

    async def main() -> None:
        task = asyncio.ensure_future(work)
        on_stop_signal(lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            await task

    uvloop.run(main())
