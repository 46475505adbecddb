"""Lists the traps that a crawl has left out, and looks for more in its queue.

It looks at samples whose size does not grow with the crawl.
"""

import asyncio
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic

from crawlyard.actions.actor import Actor
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.clock import now
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.left_out import LeftOut, LeftOutStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.trap_hints import Hint, find_traps
from crawlyard.protocol.config import as_list
from crawlyard.retrieval.archives import ArchiveRow, StoredArchives
from crawlyard.retrieval.texts import page_texts
from crawlyard.storage.objects import ObjectMissing

STRETCHES, STRETCH = 20, 1000
MAX_SEGMENTS = 100
MAX_PAGES, MAX_CHARACTERS = 5000, 30_000_000
READ_SECONDS, MIN_PAGES = 2, 500


@dataclass(frozen=True)
class Traps:
    """What was left out, and hints for the queue with how much of it was examined."""

    queued: int
    examined: int
    hints: list[Hint]
    left_out: list[LeftOut]


@dataclass
class TrapHints:
    _files: FileStore
    _ledger: Ledger
    _left_out: LeftOutStore
    _runs: RunStore
    _segments: SegmentStore
    _crawl_reports: CrawlReports
    _archives: StoredArchives

    async def find(self, actor: Actor, crawl_id: str) -> Traps:
        actor.require(Role.CRAWLER)
        await self._crawl_reports.get_crawl(actor.org_id, crawl_id)
        left_out = await self._left_out.patterns(actor.org_id, crawl_id)
        run = await self._runs.find(actor.org_id, crawl_id)
        if run is None or not run.active:
            return Traps(0, 0, [], left_out)
        queued = run.counts.found - run.counts.done
        urls = await self._sample_queue(run)
        segments = await self._segments.latest(run, MAX_SEGMENTS)
        files = await self._files.of_item(run.org_id, crawl_id)
        scale = queued / len(urls) if urls and queued > STRETCHES * STRETCH else 1

        def judge() -> list[Hint]:
            texts, today = self._latest_texts(segments, files), now()
            return find_traps(urls, texts, today.year, scale, today.month)

        hints = await asyncio.to_thread(judge) if urls else []
        taken = as_list(run.config.exclude)
        hints = [hint for hint in hints if hint.exclusion not in taken]
        return Traps(queued, len(urls), hints, left_out)

    async def _sample_queue(self, run: Run) -> list[str]:
        """Reads queued URLs from the ledger, which a paused crawl has too, in even stretches."""
        whole = run.counts.queued <= STRETCHES * STRETCH
        first = await self._ledger.queued_pages(
            run, 0, 0, STRETCHES * STRETCH if whole else STRETCH
        )
        places = {place: url for url, place in first}
        if first and not whole:
            start = first[-1][1]
            step = max(0, run.counts.rows - STRETCH - start) // (STRETCHES - 1)
            for number in range(1, STRETCHES):
                rows = await self._ledger.queued_pages(run, start + number * step, 0, STRETCH)
                places.update((place, url) for url, place in rows)
        return list(places.values())

    def _latest_texts(
        self, segments: list[Segment], files: list[WaczFile]
    ) -> list[tuple[str, str]]:
        """Reads the latest pages' URLs and texts back from storage, oldest first. It blocks."""
        found: deque[tuple[str, str]] = deque()
        give_up, room = monotonic() + READ_SECONDS, MAX_CHARACTERS

        def is_late(in_hand: int) -> bool:
            return len(found) + in_hand >= MIN_PAGES and monotonic() > give_up

        rows: list[ArchiveRow] = [*(it for it in segments if it.layout), *reversed(files)]
        for row in rows:
            part: deque[tuple[str, str]] = deque()
            with suppress(ObjectMissing):  # Sealed meanwhile.
                for page in page_texts(self._archives, row):
                    part.append((page.url, text := f"{page.title}\n{page.text}"))
                    room -= len(text)
                    while part and (room < 0 or len(part) + len(found) > MAX_PAGES):
                        room += len(part.popleft()[1])
                    if is_late(len(part)):
                        break
            found.extendleft(reversed(part))
            if len(found) >= MAX_PAGES or is_late(0):
                break
        return list(found)
