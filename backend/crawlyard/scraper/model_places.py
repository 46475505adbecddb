"""Shares the model between calls that someone waits on and those of batches."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from crawlyard.capacity import Capacity
from crawlyard.protocol.scraping import Call

CALLS_PER_PLACE = 4
"""A short line takes up a burst. Calls in a longer one would only time out."""


class ModelPlaces:
    """Batches take at most half of the places, and wait for them. The rest are reserved."""

    def __init__(self, most: int) -> None:
        self._all = asyncio.Semaphore(most)
        self._for_batches = asyncio.Semaphore(most // 2)
        self._admitted = Capacity(most * CALLS_PER_PLACE, "calls to the model")

    @asynccontextmanager
    async def place(self, call: Call) -> AsyncIterator[None]:
        if call.is_batch:
            async with self._for_batches, self._all:
                yield
        else:
            with self._admitted.place(call.org_id):
                async with self._all:
                    yield
