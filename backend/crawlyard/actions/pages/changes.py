"""Compares a crawl's pages with an earlier crawl's, in memory that does not grow with them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.markdown_hashes import MarkdownHashes
from crawlyard.actions.pages.missing_pages import MissingPageJudges, MissingPages
from crawlyard.actions.pages.page_diffs import PageDiffs
from crawlyard.actions.pages.page_documents import a_few_at_once
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.clock import after
from crawlyard.content.markdown.conversion import TEXT_VERSION
from crawlyard.content.text_diff import Piece
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.changes import (
    ChangeStore,
    Comparison,
    Finding,
    compare,
    extents_to_compare,
    is_good,
)
from crawlyard.domain.pages.store import page_not_found
from crawlyard.domain.tasks.payloads import HashMarkdown
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.errors import Invalid, Unavailable
from crawlyard.storage.mongo import Row
from crawlyard.storage.records import Window

KEEP_SECONDS = 3600
PAGES_PER_STEP, MAX_TRIES = 400, 6
Pair = tuple[Row | None, Row | None]
"""One URL's page in the earlier crawl, and in the later."""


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
    _items: ItemStore
    _tasks: TaskStore
    _crawl_reports: CrawlReports
    _diffs: PageDiffs
    _hashes: MarkdownHashes
    _judges: MissingPageJudges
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
        rows = await self._captures.at_urls(new.org_id, [it.id for it in (old, new) if it], [url])
        if not rows:
            raise page_not_found()
        pieces = await self._diffs.between(*_pair(old, new, rows))
        return ChangedText(old.id if old else None, pieces)

    async def queue_hashing(self, crawl: Item) -> None:
        """Has the pages converted that a comparison with the previous crawl will need.

        Call it in the transaction that ends the crawl.
        """
        if self._hashes.can_convert and await self._items.previous(crawl):
            await self._tasks.add(crawl.org_id, HashMarkdown(item_id=crawl.id))

    async def hash_markdown(self, task: Task[HashMarkdown]) -> float | None:
        """Takes one step and queues the next. A comparison makes any hashes that it lacks."""
        new = await self._items.find(task.org, task.details.item_id)
        old = await self._items.previous(new) if new else None
        if not (old and new):
            return None
        ids, last = [old.id, new.id], task.details.after_url
        groups = await self._captures.next_urls(task.org, ids, last, PAGES_PER_STEP)
        try:
            await self._findings([_pair(old, new, it) for it in groups])
        except Unavailable:
            return task.back_off if task.claims < MAX_TRIES else None
        if sum(map(len, groups)) >= PAGES_PER_STEP:
            rest = HashMarkdown(item_id=new.id, after_url=groups[-1][0]["url"])
            await self._tasks.add(task.org, rest)
        return None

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
        crawls = [it for it in (old, new) if it]
        states = (f"{it.id}/{it.stats.size}/{it.stats.found}/{it.file_count}" for it in crawls)
        key = " ".join((*states, f"text/{TEXT_VERSION}"))
        if kept := await self._changes.find(new.org_id, key, lasting_until=after(120)):
            return kept
        comparison = Comparison(
            id=uuid4(), org_id=new.org_id, key=key, counts={}, expires=after(KEEP_SECONDS)
        )
        counts: Counter[str] = Counter()
        judge = await self._judge(old, new) if old else None
        ids, last = [it.id for it in crawls], None
        while groups := await self._captures.next_urls(new.org_id, ids, last):
            last, pairs = groups[-1][0]["url"], [_pair(old, new, it) for it in groups]
            changes: list[Row] = []
            for (before, now), kind in zip(pairs, await self._findings(pairs), strict=True):
                if kind == "unchanged":
                    counts[kind] += 1
                elif kind:
                    order = counts.total() + len(changes)
                    changes.append(_change(kind if old else "added", before, now, order))
            if judge:
                await judge.decide(changes)
            counts.update(it["kind"] for it in changes)
            await self._changes.add_changes(comparison, changes)
        comparison.counts = dict(counts)
        await self._changes.publish(comparison)
        return comparison

    async def _findings(self, pairs: list[Pair]) -> list[Finding]:
        findings = [compare(*it) for it in pairs]
        with self._readers.open() as reader:

            async def settle(at: int) -> None:
                findings[at] = await self._hashes.compare(reader, *pairs[at])

            doubts = [at for at, it in enumerate(pairs) if extents_to_compare(*it)]
            await a_few_at_once(settle, doubts)
        return findings

    async def _judge(self, old: Item, new: Item) -> _Judge:
        return _Judge(await self._judges.between(old, new), await self._judges.between(new, old))


def _pair(old: Item | None, new: Item, rows: list[Row]) -> Pair:
    by_item = {it["item_id"]: it for it in rows}
    return by_item.get(old.id) if old else None, by_item.get(new.id)


def _change(kind: str, before: Row | None, now: Row | None, order: int) -> Row:
    shown = now if is_good(now) else before
    assert shown is not None
    reason = now["problem"] if now else None
    if before and before["problem"] and kind == "unchecked" and not reason:
        reason = f"In the earlier crawl: {before['problem']}"
    if kind == "unchecked" and not reason and is_good(before) and is_good(now):
        reason = "One of its captures could not be read from the archive"
    return {
        "order": order,
        "kind": kind,
        "url": shown["url"],
        "title": shown["title"],
        "reason": reason,
        "page_id": now["_id"] if now else None,
        "since_page_id": before["_id"] if before else None,
    }
