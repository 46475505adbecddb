"""Reads a crawl's queue: from its Redis, or from the ledger while it has none."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from time import monotonic
from typing import Protocol

from crawlyard.actions.actor import Actor
from crawlyard.actions.regex_pool import RegexPool
from crawlyard.actions.runs.steering import not_running
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.credentials import with_password
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.validation import check_regex
from crawlyard.errors import Invalid
from crawlyard.frontier.connection import QueueConnection, QueueLost
from crawlyard.frontier.reader import QueueReader, Stretch
from crawlyard.keys import Keys
from crawlyard.urls.patterns import Pattern, PatternTooSlow, compile_pattern

STRETCH = 10_000
MAX_MATCHED_CHARACTERS = 500_000
SCAN_SECONDS = 10
"""A scan then returns what it has, and says where to go on."""


class QueueSource(Protocol):
    """Reads a queue in stretches. `mark` gives the cursor that goes on after one of its URLs."""

    async def read(self, cursor: int, skip: int, count: int) -> Stretch: ...

    async def mark(self, stretch: Stretch, at: int) -> int: ...


@dataclass(frozen=True)
class Matches:
    """The URLs that one scan of a queue has matched, and where the next scan goes on."""

    total: int
    urls: list[str]
    next_offset: int = -1
    next_cursor: int | None = None


class _LedgerReader:
    def __init__(self, run: Run, ledger: Ledger) -> None:
        self._ledger = ledger
        self._run = run
        self._places: list[int] = []

    async def mark(self, stretch: Stretch, at: int) -> int:
        return self._places[at]

    async def read(self, cursor: int, skip: int, count: int) -> Stretch:
        run = self._run
        rows = await self._ledger.queued_pages(run, cursor, skip, count) if count else []
        self._places = [place for _, place in rows]
        rank = skip + (await self._ledger.queued_up_to(run, cursor) if cursor else 0)
        total = run.counts.found - run.counts.done
        return Stretch([url for url, _ in rows], total, rank, rows[-1][1] if rows else cursor)


@dataclass
class LiveQueues:
    _keys: Keys
    _items: ItemStore
    _ledger: Ledger
    _runs: RunStore
    _regex_pool: RegexPool

    @asynccontextmanager
    async def queue_of(self, run: Run) -> AsyncIterator[QueueConnection]:
        """Connects to a run's Redis. It raises QueueLost while the run has none."""
        if run.queue_url is None:
            raise QueueLost
        url = with_password(self._keys, run.id, run.queue_url)
        async with QueueConnection(url, run.id, run.epoch) as connection:
            yield connection

    async def read_queue(
        self, actor: Actor, crawl_id: str, offset: int, count: int, regex: str
    ) -> tuple[Stretch, list[str]]:
        """Returns a stretch of the queue, and those of its URLs that the regex matches."""
        run = await self.active_run(actor, crawl_id)
        pattern = await checked_pattern(regex) if regex else None
        try:
            async with self.queue_of(run) as connection:
                stretch = await QueueReader(connection).read(0, offset, count)
        except QueueLost:
            stretch = await _LedgerReader(run, self._ledger).read(0, offset, count)
        found = await self.matching(pattern, stretch.urls) if pattern else []
        return stretch, [stretch.urls[at] for at in found]

    async def match_queue(
        self, actor: Actor, crawl_id: str, regex: str, offset: int, cursor: int | None
    ) -> Matches:
        """Scans the queue for URLs that the regex matches."""
        run = await self.active_run(actor, crawl_id)
        pattern = await checked_pattern(regex)
        # The sign of a cursor says which reader gave it. To the other it means nothing.
        try:
            async with self.queue_of(run) as connection:
                start = (cursor, 0) if cursor and cursor > 0 else (0, offset)
                return await self._scan(QueueReader(connection), pattern, *start, sign=1)
        except QueueLost:
            start = (-cursor, 0) if cursor and cursor < 0 else (0, offset)
            return await self._scan(_LedgerReader(run, self._ledger), pattern, *start, sign=-1)

    async def matching(self, pattern: Pattern, urls: list[str]) -> list[int]:
        """Returns the places of the URLs that match, or refuses a pattern that is too slow."""
        try:
            return await self._regex_pool.run(lambda: list(pattern.matching(urls)))
        except PatternTooSlow as slow:
            raise Invalid("invalid_regex", str(slow)) from None

    async def active_run(self, actor: Actor, crawl_id: str) -> Run:
        """Finds the run of a crawl whose queue the actor wants to look at."""
        actor.require(Role.CRAWLER)
        await self._items.get(actor.org_id, crawl_id)
        run = await self._runs.find(actor.org_id, crawl_id)
        if run is None or not run.active:
            raise not_running()
        return run

    async def _scan(
        self, reader: QueueSource, pattern: Pattern, cursor: int, skip: int, sign: int
    ) -> Matches:
        matched: list[str] = []
        characters, give_up = 0, monotonic() + SCAN_SECONDS
        while (stretch := await reader.read(cursor, skip, STRETCH)).urls:
            stop_after = len(stretch.urls) - 1 if monotonic() > give_up else None
            for at in await self.matching(pattern, stretch.urls):
                matched.append(stretch.urls[at])
                characters += len(stretch.urls[at])
                if characters > MAX_MATCHED_CHARACTERS:
                    stop_after = at
                    break
            if stop_after is not None and stretch.rank + stop_after + 1 < stretch.total:
                mark = await reader.mark(stretch, stop_after)
                return Matches(stretch.total, matched, stretch.rank + stop_after + 1, sign * mark)
            cursor, skip = stretch.cursor, 0
        return Matches(stretch.total, matched)


async def checked_pattern(regex: str) -> Pattern:
    if not regex:
        raise Invalid("invalid_regex", "regex is empty, and would match every URL.")
    await asyncio.to_thread(check_regex, regex, "regex")
    return compile_pattern(regex)
