"""Gives the pages of an item or a collection as rows that keep a copy of their text up to date.

Rows come a few at a time, and pages are read in batches, so memory does not grow with a crawl.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.capture_links import capture_link
from crawlyard.actions.pages.feed_sources import Candidate, FeedSources, Source
from crawlyard.actions.pages.markdown_hashes import (
    UNREADABLE_FOR_NOW,
    MarkdownHashes,
    hash_of,
    kept_hash,
)
from crawlyard.actions.pages.page_documents import (
    AT_ONCE,
    BYTES_PER_WINDOW,
    PageDocuments,
    a_few_at_once,
    one_window,
)
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.content.chunks import chunks_of
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.changes import GONE_STATUSES, Extent, has_same_source
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import Invalid
from crawlyard.protocol.scraping import Document
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.storage.mongo import Row

FeedRow = dict[str, Any]
Windows = AsyncGenerator[list[FeedRow]]
"""A window is empty where a stretch of pages has not changed."""
PAGES_PER_WINDOW = AT_ONCE * 4
_CITED = {"item_id", "url", "ts"}


@dataclass(frozen=True, kw_only=True)
class FeedRequest:
    origin: str
    """Where the caller reaches the web UI, for the links to captures."""
    since: str | None = None
    extent: Extent = "main"
    wants_chunks: bool = False
    deletes_missing: bool | None = None
    """None leaves it to the items."""


@dataclass
class MarkdownFeed:
    _collections: CollectionStore
    _items: ItemStore
    _pages: PageStore
    _documents: PageDocuments
    _hashes: MarkdownHashes
    _readers: CaptureReaders
    _sources: FeedSources

    async def of_item(
        self, actor: Actor, item_id: str, types: ItemTypes, request: FeedRequest
    ) -> Windows:
        """Yields the changes, or without `since` every page in the order of capture."""
        item = await self._items.get(actor.org_id, item_id, types=types)
        source = await self._source(actor, [item], request)
        with self._readers.open() as reader:
            read = self._changes if request.since else self._all_pages
            async for rows in read(actor, reader, source, request):
                yield rows
        await source.require_still_there()

    async def of_collection(
        self, actor: Actor, collection_id: UUID, request: FeedRequest
    ) -> Windows:
        """Yields the newest good capture of each URL, unless `since` has the same."""
        collection = await self._collections.get(actor.org_id, collection_id)
        items = await self._items.in_collection(actor.org_id, collection.id)
        source = await self._source(actor, items, request)
        with self._readers.open() as reader:
            async for rows in self._changes(actor, reader, source, request):
                yield rows
        await source.require_still_there()

    async def _source(self, actor: Actor, items: Sequence[Item], request: FeedRequest) -> Source:
        if request.deletes_missing and not request.since:
            raise Invalid("since_missing", "deleteMissing needs `since`, to tell what is missing.")
        return await self._sources.open(actor.org_id, items, request.since)

    async def _all_pages(
        self, actor: Actor, reader: CaptureReader, source: Source, request: FeedRequest
    ) -> Windows:
        """Also lists the pages that are not to be stored, so that their errors show.

        Whoever wants chunks is filling a store, and gets only what belongs in it.
        """

        async def row_of(current: dict[str, UUID], page: Page) -> FeedRow | None:
            is_current = current.get(page.url) == page.id
            if request.wants_chunks and not is_current:
                return None
            options = await source.options(page.item_id, request.extent)
            document = await self._documents.kept(page) or await self._documents.convert_or_explain(
                reader, page, options
            )
            if is_current and hash_of(document):
                return await _upsert(actor, request, page.model_dump(include=_CITED), document)
            is_gone = page.status in GONE_STATUSES and page.url not in current
            if is_gone and await source.may_delete():
                return _delete(page.url, f"It answers {page.status}") | document
            return None if request.wants_chunks else {"op": "skip", "url": page.url, **document}

        for item in source.items:
            read = partial(self._pages.in_order, item.org_id, item.id, count=PAGES_PER_WINDOW)
            first = 0
            while pages := one_window(await read(first)):
                current = await source.current_at([it.url for it in pages])
                yield [it for it in await a_few_at_once(partial(row_of, current), pages) if it]
                first = pages[-1].order + 1

    async def _changes(
        self, actor: Actor, reader: CaptureReader, source: Source, request: FeedRequest
    ) -> Windows:
        row_of = partial(self._change, actor, reader, source, request)
        trusts_absence = request.deletes_missing
        if trusts_absence is None:
            trusts_absence = await source.proves_absence()
        async for candidates in source.candidates():
            removals = await source.removals(candidates, trusts_absence=trusts_absence)
            if removals:
                yield [_delete(url, reason) for url, reason in removals.items()]
            window, size = list[Candidate](), 0
            for candidate in candidates:
                if candidate.now:
                    window.append(candidate)
                    size += candidate.now["size"]
                is_full = len(window) == PAGES_PER_WINDOW or size > BYTES_PER_WINDOW
                if is_full or candidate is candidates[-1]:
                    yield [it for it in await a_few_at_once(row_of, window) if it]
                    window, size = [], 0

    async def _change(
        self,
        actor: Actor,
        reader: CaptureReader,
        source: Source,
        request: FeedRequest,
        candidate: Candidate,
    ) -> FeedRow | None:
        """Makes the row for a URL that has a good capture now. None if its text is as it was."""
        now, before, known = candidate.now, candidate.delivered, None
        assert now is not None
        options = await source.options(now["item_id"], request.extent)
        if before:
            earlier = await source.options(before["item_id"], request.extent)
            is_read_alike = earlier == options or "html" in (now["mime"] or "")
            if is_read_alike and has_same_source(before, now):
                return None
            with suppress(*UNREADABLE_FOR_NOW):  # It is then sent again, which does no harm.
                known = await self._hashes.hash(reader, before, earlier)
            if known and known == kept_hash(now, options):
                return None
        document = await self._hashes.convert_and_keep_hash(reader, now, options)
        if made := hash_of(document):
            return None if made == known else await _upsert(actor, request, now, document)
        could_not_be_read = "markdown" in document or "error" in document["metadata"]
        if known and not could_not_be_read and await source.may_delete():
            return _delete(now["url"], "It has no text any more")
        return None


async def _upsert(actor: Actor, request: FeedRequest, page: Row, document: Document) -> FeedRow:
    url = page["url"]
    row = {
        "op": "upsert",
        "url": url,
        "title": document["metadata"].get("title") or "",
        "hash": hash_of(document),
        "captureUrl": capture_link(request.origin, actor, page["item_id"], url, page["ts"]),
        **document,
    }
    if request.wants_chunks:
        row["chunks"] = [
            {"id": str(it.id), "headingPath": it.heading_path, "markdown": it.markdown}
            for it in await asyncio.to_thread(chunks_of, url, document["markdown"])
        ]
    return row


def _delete(url: str, reason: str) -> FeedRow:
    return {"op": "delete", "url": url, "reason": reason}
