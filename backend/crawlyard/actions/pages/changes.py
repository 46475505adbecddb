"""Compares a crawl's pages with an earlier crawl's, in memory that does not grow with them."""

from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.pages.missing_pages import MissingPages
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.clock import after
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import ChangeStore, Comparison, compare
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Row

KEEP_SECONDS = 3600
BATCH = 2000


@dataclass
class CrawlComparisons:
    _captures: CaptureStore
    _changes: ChangeStore
    _items: ItemStore
    _ledger: Ledger
    _crawl_reports: CrawlReports
    _runs: RunStore

    async def crawls_to_compare(
        self, org_id: UUID, crawl_id: str, since: str | None
    ) -> tuple[Item | None, Item]:
        """The earlier one is None for a workflow's first crawl."""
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

    async def comparison_of(self, old: Item | None, new: Item) -> Comparison:
        key = " ".join(f"{it.id}/{it.stats.size}/{it.stats.done}" for it in (old, new) if it)
        if kept := await self._changes.find(new.org_id, key, lasting_until=after(120)):
            return kept
        comparison = Comparison(
            id=uuid4(), org_id=new.org_id, key=key, counts={}, expires=after(KEEP_SECONDS)
        )
        counts: Counter[str] = Counter()
        missing = await self._prepare(old, new) if old else None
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

    async def _prepare(self, old: Item, new: Item) -> MissingPages:
        earlier, later = [await self._runs.first_of_item(it.org_id, it.id) for it in (old, new)]
        return MissingPages(earlier, later, await self._ledger.sitemaps_read(later), self._ledger)

    async def _pairs(
        self, old: Item | None, new: Item
    ) -> AsyncIterator[tuple[Row | None, Row | None]]:
        """Both crawls' pages side by side, by URL."""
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
