"""The worker's main loop: lease, visit, offer the links, and hand the results to the outbox."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from time import monotonic
from typing import Protocol

import structlog

from crawlyard.capture.fetcher import Fetcher
from crawlyard.frontier.connection import QueueLost
from crawlyard.frontier.queue import Frontier, LeaseRequest
from crawlyard.protocol.entries import Kind
from crawlyard.protocol.messages import RunSpec
from crawlyard.urls.parse import host_of
from crawlyard.urls.scope import Skip
from crawlyard.worker.api_client import Dismissed, PlatformAway
from crawlyard.worker.equipment import tab_count
from crawlyard.worker.heartbeat import Orders
from crawlyard.worker.outbox import Outbox
from crawlyard.worker.visits import Visit

MAX_OPEN = 64
POLL_SECONDS = 0.1
BUSY_ABOVE, GATHER_SECONDS = 8, 0.02
"""With enough pages open to go on with, a turn waits, and then serves several with its calls."""
DEEP_SCAN, DEEP_SCAN_SECONDS = 1000, 0.25
GRACE_SECONDS = 2
MAX_STRIKES = 3
"""Once among others, then twice alone: one death alone could still be chance."""

log = structlog.get_logger()


class Visitor(Protocol):
    """Handles the queue's entries of one kind, such as pages or sitemaps."""

    async def visit(self, visit: Visit) -> None: ...

    def fail(self, visit: Visit, reason: str) -> None: ...


class CrawlLoop:
    """Keeps as many visits open as the run allows, and passes on what each has found."""

    def __init__(
        self,
        name: str,
        spec: RunSpec,
        frontier: Frontier,
        visitors: Mapping[Kind, Visitor],
        fetcher: Fetcher,
        outbox: Outbox,
        orders: Orders,
    ) -> None:
        self._name = name
        self._spec = spec
        self._frontier = frontier
        self._visitors = visitors
        self._fetcher = fetcher
        self._outbox = outbox
        self._orders = orders
        self._open: dict[asyncio.Task[None], Visit] = {}
        self._finished: list[Visit] = []
        self._per_host = min(2 * spec.host_concurrency + 4, MAX_OPEN)
        # One page for each tab, and one more that is being fetched for it.
        in_tabs = spec.browser and spec.config.renderer == "browser"
        self._max_open = 2 * tab_count(spec) if in_tabs else MAX_OPEN
        if spec.max_open_pages:
            self._max_open = min(self._max_open, spec.max_open_pages)
        self._next_deep_scan = 0.0
        self._delay = spec.config.page_extra_delay or 0
        if self._delay:
            self._per_host = spec.host_concurrency

    async def run(self) -> None:
        """Works through the queue until ordered to stop. All captures are then in the outbox."""
        try:
            while self._orders.current == "go":
                self._orders.changed.clear()
                await self._turn()
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await self._orders.changed.wait()
                if len(self._open) > BUSY_ABOVE:
                    await asyncio.sleep(GATHER_SECONDS)
            await self._wind_down()
        finally:
            for task in self._open:
                task.cancel()

    async def _turn(self) -> None:
        request = await self._hand_over()
        self._ask_for_more(request)
        for lease in await self._frontier.lease(self._name, request):
            visit = Visit(lease, self._outbox.new_parcel())
            task = asyncio.create_task(self._visit(visit))
            self._open[task] = visit
            task.add_done_callback(lambda _: self._orders.changed.set())
        if not self._open and not self._outbox.sending:
            self._outbox.cut()
        self._outbox.cut_if_due()

    async def _visit(self, visit: Visit) -> None:
        visitor = self._visitors[visit.entry.kind]
        try:
            if visit.lease.strikes >= MAX_STRIKES:
                visitor.fail(visit, "It crashed or hung the worker each time that it was tried")
            else:
                await visitor.visit(visit)
                await visit.own.refer_to_earlier()
        except (QueueLost, OSError, Dismissed, PlatformAway):
            raise  # Redis, the disk or the api: no fault of this URL.
        except Exception as error:
            log.exception("visit failed", url=visit.entry.url)
            visitor.fail(visit, f"The crawler could not handle it: {error!r:.200}")
        self._finished.append(visit)
        if self._delay and visit.started:
            visit.started = False
            await asyncio.sleep(self._delay)

    async def _hand_over(self) -> LeaseRequest:
        """Passes finished visits to the queue and the outbox, and begins the next lease request."""
        for task in [task for task in self._open if task.done()]:
            del self._open[task]
            if not task.cancelled():
                task.result()
        visits, self._finished = self._finished, []
        sightings = [sighting for visit in visits for sighting in visit.sightings]
        offers = [sighting.entry for sighting in sightings if sighting.skip is None]
        if refused := await self._frontier.offer(offers, self._spec.page_limit):
            for sighting in sightings:
                if sighting.skip is None and sighting.entry.key in refused:
                    sighting.skip = Skip.LIMIT
        self._outbox.add_sightings(sightings)
        request = LeaseRequest()
        for visit in visits:
            if visit.retry_in is not None:
                request.retries.append((visit.entry.key, visit.retry_in))
            self._outbox.add_visit(visit)
            if visit.settled is None:
                continue
            request.finished.append(visit.entry.key)
            if visit.settled.page and visit.settled.page.url != visit.entry.url:
                request.landings.append(visit.settled.page.url)
        return request

    def _ask_for_more(self, request: LeaseRequest) -> None:
        visits = self._open.values()
        if self._orders.over_size():
            self._outbox.cut()
            return
        if self._outbox.backed_up or any(visit.lease.strikes for visit in visits):
            return
        request.count = self._max_open - len(visits)
        request.per_host = request.scan = self._per_host
        request.hosts = dict(Counter(host_of(visit.entry.url) for visit in visits))
        request.idle = not visits
        request.sitemap = all(visit.entry.kind != "sitemap" for visit in visits)
        request.level_by_level = self._spec.level_by_level
        if monotonic() >= self._next_deep_scan:
            self._next_deep_scan = monotonic() + DEEP_SCAN_SECONDS
            request.scan = DEEP_SCAN

    async def _wind_down(self) -> None:
        for task, visit in self._open.items():
            if not visit.started:
                task.cancel()
        await self._wait_for_open(GRACE_SECONDS)
        if self._orders.current == "finish":
            self._fetcher.cut_off()
            await self._wait_for_open(None)
        await self._frontier.lease(self._name, await self._hand_over())

    async def _wait_for_open(self, seconds: float | None) -> None:
        if self._open:
            await asyncio.wait(self._open, timeout=seconds)
