"""Tells a passing hitch in object storage from an outage, during which a worker fetches nothing."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TypeVar

from crawlyard.protocol.storage_trouble import SILENT

FAILING_SECONDS, SILENT_SECONDS = 5, 20
LONGEST_PAUSE_SECONDS = 10
Result = TypeVar("Result")


class StorageFailed(Exception):
    """One attempt to use the bucket failed. The message says why, for the crawl's owner."""


class StorageOperation:
    """One piece of work that needs the bucket, through all its attempts."""

    def __init__(self, on_failure: Callable[[], None]) -> None:
        self.reason = SILENT
        self.outage_from = math.inf
        self._on_failure = on_failure
        self._failures = 0

    def expect_answer(self, seconds: float = SILENT_SECONDS) -> None:
        """Counts silence beyond `seconds` as an outage. After a failure, only success ends one."""
        if not self._failures:
            self.outage_from = monotonic() + seconds

    async def fail(self, reason: str) -> None:
        """Notes a failed attempt, and returns when it is time for the next."""
        self.reason, self._failures = reason, min(self._failures + 1, 20)
        self.outage_from = min(self.outage_from, monotonic() + FAILING_SECONDS)
        self._on_failure()
        await asyncio.sleep(min(0.05 * 1.5**self._failures, LONGEST_PAUSE_SECONDS))

    async def persist(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        """Repeats `attempt` for as long as it raises StorageFailed."""
        while True:
            try:
                return await attempt()
            except StorageFailed as failure:
                await self.fail(str(failure))


class StorageWatch:
    """Follows the work that waits on the bucket, to tell whether there is an outage."""

    def __init__(self) -> None:
        self.last_failure = -math.inf
        self.told_to_wait = False
        self._operations: set[StorageOperation] = set()

    @property
    def must_wait(self) -> bool:
        return self.told_to_wait or self.outage() is not None

    @contextmanager
    def operation(self) -> Iterator[StorageOperation]:
        self._operations.add(operation := StorageOperation(self._note_failure))
        try:
            yield operation
        finally:
            self._operations.discard(operation)

    def outage(self, for_seconds: float = 0) -> str | None:
        """The cause of an outage that has lasted `for_seconds`, or None."""
        since = monotonic() - for_seconds
        return next((it.reason for it in self._operations if it.outage_from <= since), None)

    def _note_failure(self) -> None:
        self.last_failure = monotonic()
