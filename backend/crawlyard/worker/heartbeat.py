"""Tells the api what this worker is doing, and learns what it should be doing."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from crawlyard.capture.politeness import Politeness
from crawlyard.capture.sessions import Sessions
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.queue import Frontier, LeaseRequest
from crawlyard.protocol.messages import Halt, Heartbeat, Order
from crawlyard.worker.api_client import ApiClient
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.rules import Rules

INTERVAL_SECONDS = 1.0
STARVED_INTERVAL_SECONDS = 0.25
LAST_TRY_SECONDS = 15
"""A worker that is told to stop gives up on object storage once an outage is this old."""
Result = TypeVar("Result")


class StorageAway(Exception):
    """The worker had to stop while object storage was away. Its unsaved URLs stay queued."""


class Orders:
    """Holds the latest instruction to go on or stop, for the worker's loops to read."""

    def __init__(self, outbox: Outbox) -> None:
        self.current: Order = "go"
        self.changed = asyncio.Event()
        self.byte_allowance: int | None = None
        """How much this worker may have recorded, in all, before the crawl is at its size limit."""
        self._outbox = outbox

    def give(self, order: Order) -> None:
        """Records an order. One to stop is never taken back."""
        if order != "go" and self.current != "finish":
            self.current = order
            self.changed.set()

    def over_size(self) -> bool:
        allowance = self.byte_allowance
        return allowance is not None and self._outbox.recorded_bytes >= allowance


class HeartbeatLoop:
    """Sends a heartbeat every second, and applies each reply to the worker's parts."""

    def __init__(
        self,
        name: str,
        api: ApiClient,
        frontier: Frontier,
        rules: Rules,
        outbox: Outbox,
        orders: Orders,
    ) -> None:
        self._soon = asyncio.Event()
        self.politeness = Politeness(on_new_host=self._soon.set)
        self.sessions = Sessions()
        self.on_file_limit: Callable[[int], None] = lambda _: None
        self._halt: Halt | None = None
        self._is_waiting = False
        self._waits = 0
        self._name = name
        self._api = api
        self._frontier = frontier
        self._rules = rules
        self._outbox = outbox
        self._orders = orders

    def halt(self, halt: Halt) -> None:
        """Asks, with the next heartbeat, for the run to be paused or failed."""
        self._halt = self._halt or halt
        self._soon.set()

    async def halt_and_wait(self, halt: Halt) -> None:
        """Also waits for the order to stop, so that the run cannot complete before it is halted."""
        while True:
            self.halt(halt)
            await asyncio.sleep(STARVED_INTERVAL_SECONDS)
            if self._orders.current != "go":
                return

    def over_size(self) -> bool:
        return self._orders.over_size()

    async def unless_stopped(self, work: Awaitable[Result]) -> Result | None:
        """Does work that comes before the main loop, and drops it at an order to stop."""
        task = asyncio.ensure_future(work)
        try:
            while self._orders.current == "go" and not task.done():
                await asyncio.wait([task], timeout=STARVED_INTERVAL_SECONDS)
            return task.result() if task.done() else None
        finally:
            task.cancel()

    async def beat(self) -> None:
        self._soon.clear()
        self._follow_storage()
        asked_at, committed = monotonic(), self._outbox.committed_bytes
        directions = await self._api.heartbeat(self._message(self.politeness.claims()))
        if directions.exclusions:
            self._rules.update(directions.exclusions)
            self._outbox.cut()  # What the old rules skipped must be in the ledger to be rechecked.
        if directions.max_file_bytes:
            self.on_file_limit(directions.max_file_bytes)
        left = directions.bytes_left
        self._orders.byte_allowance = None if left is None else committed + left
        self._orders.give(directions.order)
        self._api.storage.told_to_wait = directions.wait
        self.politeness.apply(directions.grants, asked_at)

    async def beat_forever(self) -> None:
        while True:
            starved = self.politeness.starved()
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    STARVED_INTERVAL_SECONDS if starved else INTERVAL_SECONDS
                ):
                    await self._soon.wait()
            await self.beat()
            if self._orders.current != "go":
                if cause := self._api.storage.outage(LAST_TRY_SECONDS):
                    raise StorageAway(cause)
                # The main loop has stopped leasing, but a long last upload is no hang.
                with suppress(QueueLost):
                    await self._frontier.lease(self._name, LeaseRequest())

    async def leave(self) -> None:
        """Sends a last heartbeat, which gives up the worker's share of every host."""
        self._follow_storage()
        await self._api.heartbeat(self._message({}))

    def _follow_storage(self) -> None:
        was_waiting, self._is_waiting = self._is_waiting, self._api.storage.must_wait
        self._waits += self._is_waiting and not was_waiting
        self.politeness.hold_pages(self._is_waiting)

    def _message(self, hosts: dict[str, int]) -> Heartbeat:
        halt, self._halt = self._halt, None
        message = Heartbeat(self._name, hosts, self._rules.version, self.sessions.changes(), halt)
        outage = self._api.storage.outage()
        return replace(message, outage=outage, is_waiting=self._is_waiting, waits=self._waits)
