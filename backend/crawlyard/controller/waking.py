"""Lets a loop sleep until something happens."""

import asyncio
from contextlib import suppress


class Alarm:
    """A wait that an event cuts short. The timer is the backstop for events that were missed."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        self._rung.clear()
