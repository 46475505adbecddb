"""Runs code that blocks in a thread of its own, from which it can call back into the loop."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


class ThreadBridge:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._abandoned = False
        self._pending: asyncio.Task[Any] | None = None

    async def run(
        self, work: Callable[[], Result], interrupt: Callable[[], None] = lambda: None
    ) -> Result:
        # Not a shared pool: the work may wait on a client for hours.
        """Runs `work` in a new thread. If cancelled, it calls `interrupt` and awaits the end."""
        thread = ThreadPoolExecutor(1, "bridge")
        running = self._loop.run_in_executor(thread, work)
        thread.shutdown(wait=False)
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            # Wait for the thread, so that nothing is written after its owner has cleaned up.
            self._abandoned = True
            if self._pending:
                self._pending.cancel()
            interrupt()
            await asyncio.gather(running, return_exceptions=True)
            raise
        return running.result()

    def check(self) -> None:
        """Raises in the thread once nobody wants its result."""
        if self._abandoned:
            raise InterruptedError

    def wait(self, call: Callable[[], Awaitable[Result]]) -> Result:
        """Runs a coroutine on the loop, and blocks the thread until it is done."""

        async def on_the_loop() -> Result:
            self.check()
            self._pending = asyncio.current_task()
            return await call()

        return asyncio.run_coroutine_threadsafe(on_the_loop(), self._loop).result()
