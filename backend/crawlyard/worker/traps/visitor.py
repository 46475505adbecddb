"""Visits pages under the watch for traps."""

from crawlyard.protocol.entries import Settled
from crawlyard.urls.scope import Skip
from crawlyard.worker.crawl import Visitor
from crawlyard.worker.traps.watch import TrapWatch
from crawlyard.worker.visits import Visit


class WatchedVisitor:
    """Skips a page whose pattern has proved a trap since it was queued, and reviews the others."""

    def __init__(self, pages: Visitor, watch: TrapWatch) -> None:
        self._pages = pages
        self._watch = watch

    async def visit(self, visit: Visit) -> None:
        async with self._watch.turn_of(visit.entry) as trap:
            if trap:
                visit.settled = Settled(visit.entry, "skipped", Skip.TRAP, 0, detail=trap)
                return
            await self._pages.visit(visit)
            if visit.page:
                await self._watch.review(visit.entry, visit.page, visit.sightings)

    def fail(self, visit: Visit, reason: str) -> None:
        self._pages.fail(visit, reason)
