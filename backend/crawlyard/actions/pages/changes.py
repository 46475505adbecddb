"""Compares a crawl's pages with an earlier crawl's, in memory that does not grow with them."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.missing_pages import MissingPages
from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.clock import after
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import ChangeStore, Comparison, compare
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import page_not_found
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Row
from crawlyard.storage.records import Window

KEEP_SECONDS = 3600
BATCH = 2000


@dataclass(frozen=True)
class ChangedPages:
    """One window of the pages that differ, and the totals of the whole comparison."""

    since: str | None
    rows: list[Row]
    counts: dict[str, int]


@dataclass(frozen=True)
class ChangedText:
    """How one page's text differs from what it was in the crawl `since`."""

    since: str | None
    pieces: list[Piece]


@dataclass
class CrawlComparisons:
    """Compares a crawl with the crawl `since`, or else with its workflow's previous one."""

    _captures: CaptureStore
    _changes: ChangeStore
    _items: ItemStore
    _ledger: Ledger
    _runs: RunStore
    _crawl_reports: CrawlReports
    _page_documents: PageDocuments
    _readers: CaptureReaders

    async def changed_pages(
        self, actor: Actor, crawl_id: str, since: str | None, kinds: Collection[str], window: Window
    ) -> ChangedPages:
        old, new = await self._crawls(actor.org_id, crawl_id, since)
        comparison = await self._comparison(old, new)
        rows = await self._changes.page(comparison, kinds, window)
        return ChangedPages(old.id if old else None, rows, comparison.counts)

    async def changed_text(
        self, actor: Actor, crawl_id: str, since: str | None, url: str
    ) -> ChangedText:
        old, new = await self._crawls(actor.org_id, crawl_id, since)
        before = await self._captures.at(old.org_id, old.id, url) if old else None
        now = await self._captures.at(new.org_id, new.id, url)
        if before is None and now is None:
            raise page_not_found()
        texts = await asyncio.gather(self._text(before), self._text(now))
        return ChangedText(old.id if old else None, await asyncio.to_thread(text_diff, *texts))

    async def _text(self, page: Page | None) -> str:
        """Reads a page's text, with its title as the first line. An error page counts as empty."""
        if page is None or page.status >= 400:
            return ""
        if document := await self._page_documents.kept(page):
            return str(document.get("markdown") or "")
        with self._readers.open() as reader:
            listed = await reader.text(page)
        return f"{listed.title}\n{listed.text}" if listed else ""

    async def _crawls(
        self, org_id: UUID, crawl_id: str, since: str | None
    ) -> tuple[Item | None, Item]:
        """Finds the two crawls, the earlier first. That is None for a workflow's first crawl."""
        new = await self._crawl_reports.get_crawl(org_id, crawl_id)
        old = (
            await self._crawl_reports.get_crawl(org_id, since)
            if since
            else await self._items.previous(new)
        )
        for item in filter(None, (new, old)):
            if item.finished is None:
                raise Invalid("crawl_not_finished", f"The crawl {item.id} has not finished.")
        return old, new

    async def _comparison(self, old: Item | None, new: Item) -> Comparison:
        """Finds the kept comparison of two crawls, or makes and keeps one."""
        key = " ".join(f"{it.id}/{it.stats.size}/{it.stats.done}" for it in (old, new) if it)
        if kept := await self._changes.find(new.org_id, key, lasting_until=after(120)):
            return kept
        comparison = Comparison(
            id=uuid4(), org_id=new.org_id, key=key, counts={}, expires=after(KEEP_SECONDS)
        )
        counts: Counter[str] = Counter()
        missing = await self._missing_pages(old, new) if old else None
        batch: list[Row] = []

        async def flush() -> None:
            absent = {it["url"]: it for it in batch if it["page_id"] is None}
            if missing and absent:
                for url, verdict in (await missing.judge(absent)).items():
                    kind = "removed" if verdict.removed else "unchecked"
                    absent[url].update(kind=kind, reason=verdict.reason)
            counts.update(it["kind"] for it in batch)
            await self._changes.add_changes(comparison, batch)
            batch.clear()

        async for before, now in self._pairs(old, new):
            kind = compare(before, now)
            if kind == "unchanged":
                counts[kind] += 1
            elif kind:
                batch.append(_change(kind, before, now, order=counts.total() + len(batch)))
                if len(batch) >= BATCH:
                    await flush()
        await flush()
        comparison.counts = dict(counts)
        await self._changes.publish(comparison)
        return comparison

    async def _missing_pages(self, old: Item, new: Item) -> MissingPages:
        earlier, later = [await self._runs.first_of_item(it.org_id, it.id) for it in (old, new)]
        return MissingPages(earlier, later, await self._ledger.sitemaps_read(later), self._ledger)

    async def _pairs(
        self, old: Item | None, new: Item
    ) -> AsyncIterator[tuple[Row | None, Row | None]]:
        """Yields both crawls' pages side by side, by URL."""
        earlier = self._captures.by_url(old.org_id, old.id) if old else None
        later = self._captures.by_url(new.org_id, new.id)
        before, now = await anext(earlier, None) if earlier else None, await anext(later, None)
        while before or now:
            url = min(page["url"] for page in (before, now) if page)
            left, right = (page if page and page["url"] == url else None for page in (before, now))
            yield left, right
            before = await anext(earlier, None) if left and earlier else before
            now = await anext(later, None) if right else now


def _change(kind: str, before: Row | None, now: Row | None, order: int) -> Row:
    shown = now if now and kind in ("added", "changed") else before
    assert shown is not None
    return {
        "order": order,
        "kind": kind,
        "url": shown["url"],
        "title": shown["title"],
        "reason": now["problem"] if now else None,
        "page_id": now["_id"] if now else None,
        "since_page_id": before["_id"] if before else None,
    }
