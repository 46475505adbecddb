"""Compares a crawl's pages with an earlier crawl's, in memory that does not grow with them."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.missing_pages import Compared, MissingPages
from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.archive.untrusted import BadArchive
from crawlyard.clock import after
from crawlyard.content.html import MAX_HTML_BYTES, RENDERED_TYPE
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.content.text_digest import is_of_core_only
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import ChangeStore, Comparison, compare, is_good
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import page_not_found
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import captured
from crawlyard.retrieval.texts import text_of_markup
from crawlyard.storage.mongo import Row
from crawlyard.storage.objects import ObjectMissing
from crawlyard.storage.records import Window

KEEP_SECONDS = 3600
BATCH = 2000
TEMPORARY_REDIRECTS = (302, 303, 307)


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


@dataclass(frozen=True)
class _Judge:
    """Decides the kind of the changes whose page only one of the crawls has."""

    gone: MissingPages
    fresh: MissingPages

    async def decide(self, changes: list[Row]) -> None:
        for kind, lacking, judge in (
            ("removed", "page_id", self.gone.were_removed),
            ("added", "since_page_id", self.fresh.were_added),
        ):
            if absent := {it["url"]: it for it in changes if it[lacking] is None}:
                for url, verdict in (await judge(absent)).items():
                    shown = kind if verdict.is_certain else "unchecked"
                    absent[url].update(kind=shown, reason=verdict.reason)


@dataclass
class CrawlComparisons:
    """Compares a crawl with the crawl `since`, or else with its workflow's previous one."""

    _captures: CaptureStore
    _changes: ChangeStore
    _files: FileStore
    _items: ItemStore
    _ledger: Ledger
    _runs: RunStore
    _archives: StoredArchives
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
        digests = [it.text_digest for it in (before, now) if it]
        is_mixed = len(set(map(is_of_core_only, filter(None, digests)))) > 1
        texts = await asyncio.gather(self._text(before, is_mixed), self._text(now, is_mixed))
        return ChangedText(old.id if old else None, await asyncio.to_thread(text_diff, *texts))

    async def _text(self, page: Page | None, is_mixed: bool) -> str:
        """Reads a page's text, with its title as the first line. An error page counts as empty.

        If only one of two texts was stored without its headers, that one is read anew.
        """
        if page is None or page.status >= 400:
            return ""
        if document := await self._page_documents.kept(page):
            return str(document.get("markdown") or "")
        with self._readers.open() as reader:
            if is_mixed and is_of_core_only(page.text_digest):
                text = await _read_anew(reader, page)
                if text is not None:
                    return f"{page.title or ''}\n{text}"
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
        key = " ".join(
            f"{it.id}/{it.stats.size}/{it.stats.found}/{it.file_count}" for it in (old, new) if it
        )
        if kept := await self._changes.find(new.org_id, key, lasting_until=after(120)):
            return kept
        comparison = Comparison(
            id=uuid4(), org_id=new.org_id, key=key, counts={}, expires=after(KEEP_SECONDS)
        )
        counts: Counter[str] = Counter()
        judge = await self._judge(old, new) if old else None
        batch: list[Row] = []

        async def flush() -> None:
            if judge:
                await judge.decide(batch)
            counts.update(it["kind"] for it in batch)
            await self._changes.add_changes(comparison, batch)
            batch.clear()

        async for before, now in self._pairs(old, new):
            kind = compare(before, now)
            if kind and old is None:
                kind = "added"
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

    async def _judge(self, old: Item, new: Item) -> _Judge:
        earlier, later = await self._compared(old), await self._compared(new)
        gone, fresh = (
            MissingPages(earlier, later, self._ledger),
            MissingPages(later, earlier, self._ledger),
        )
        await gone.note_failures()
        await fresh.note_failures()
        return _Judge(gone, fresh)

    async def _compared(self, item: Item) -> Compared:
        run = await self._runs.first_of_item(item.org_id, item.id)
        temporary: set[str] | None = None

        async def redirects_for_now(url: str) -> bool:
            nonlocal temporary
            if temporary is None:
                files = await self._files.of_item(item.org_id, item.id)
                temporary = await asyncio.to_thread(self._temporary_redirects, files)
            return url in temporary

        return Compared(run, await self._ledger.sitemaps(run), redirects_for_now)

    def _temporary_redirects(self, files: list[WaczFile]) -> set[str]:
        """Reads the files' indexes, since nothing else keeps a redirect's status."""
        urls: set[str] = set()
        for file in files:
            # A damaged file is reported where it is downloaded, and the rest can be compared.
            with suppress(BadArchive, ObjectMissing), closing(self._archives.open(file)) as archive:
                urls.update(it.url for it in archive.entries() if it.status in TEMPORARY_REDIRECTS)
        return urls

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


async def _read_anew(reader: CaptureReader, page: Page) -> str | None:
    if page.lane == "browser" and (
        rendered := await reader.read(captured(page, "markup"), MAX_HTML_BYTES)
    ):
        return await asyncio.to_thread(text_of_markup, rendered, RENDERED_TYPE)
    served = await reader.read(captured(page), MAX_HTML_BYTES)
    return await asyncio.to_thread(text_of_markup, served) if served else None


def _change(kind: str, before: Row | None, now: Row | None, order: int) -> Row:
    shown = now if is_good(now) else before
    assert shown is not None
    reason = now["problem"] if now else None
    if before and before["problem"] and kind == "unchecked" and not reason:
        reason = f"In the earlier crawl: {before['problem']}"
    return {
        "order": order,
        "kind": kind,
        "url": shown["url"],
        "title": shown["title"],
        "reason": reason,
        "page_id": now["_id"] if now else None,
        "since_page_id": before["_id"] if before else None,
    }
