"""A sandbox for many small calls, which it sends in batches to save a round trip for each."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from crawlyard.content.sandbox import MAX_CHILDREN, Result, Sandbox, TooCostly
from crawlyard.content.sandbox_child import call_each

BATCH = 8
_Outcome = asyncio.Future[list[Any]]
"""The result alone in a list. Empty if its batch has failed."""


class BatchingSandbox(Sandbox):
    """Runs the calls that are waiting at the same moment in one exchange with a child."""

    def __init__(self, cpu_seconds: float, memory_bytes: int, preload: str) -> None:
        super().__init__(cpu_seconds, memory_bytes, preload)
        self._turns = asyncio.Semaphore(MAX_CHILDREN)
        self._waiting: dict[_Outcome, Callable[[], Any]] = {}

    async def run_among_others(self, call: Callable[[], Result]) -> Result:
        """Runs a call in a batch. Only a call that is too costly on its own raises TooCostly."""
        outcome: _Outcome = asyncio.Future()
        self._waiting[outcome] = call
        try:
            async with self._turns:
                if outcome in self._waiting and len(self._waiting) > 1:
                    await self._run_batch(outcome)
                elif self._waiting.pop(outcome, None):
                    return await self.run(call)
        finally:
            self._waiting.pop(outcome, None)
        results: list[Result] = await outcome
        return results[0] if results else await self.run(call)

    async def _run_batch(self, first: _Outcome) -> None:
        batch = {first: self._waiting.pop(first)}
        batch |= {it: self._waiting.pop(it) for it in list(islice(self._waiting, BATCH - 1))}
        results: list[Any] = []
        try:
            with suppress(TooCostly):
                results = await self.run(partial(call_each, list(batch.values())))
        finally:
            for at, outcome in enumerate(batch):
                if not outcome.cancelled():
                    outcome.set_result(results[at : at + 1])
