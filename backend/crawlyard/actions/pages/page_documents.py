"""An archived page as a Document, made without fetching anything."""

import asyncio
import base64
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar
from uuid import UUID

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.pages.archived_documents import ArchivedDocuments
from crawlyard.actions.pages.page_records import Place, RecordFinder
from crawlyard.actions.pages.stored_captures import StoredCaptures
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import iso_millis
from crawlyard.content.file_formats import sniff
from crawlyard.content.html import MAX_HTML_BYTES, RENDERED_TYPE
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.pages.texts import DocumentTextStore
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.errors import CrawlyardError, NotFound, Unavailable
from crawlyard.protocol.parsing import PATIENCE_SECONDS, ParseCall
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import ConvertCall, Document, warn
from crawlyard.storage.objects import ObjectStore

BATCH_SECONDS = 600
"""Batches wait their turn for a converter, which is no fault of the page."""
AT_ONCE = 3
BYTES_PER_WINDOW = 8 * 2**20
Given = TypeVar("Given")
Made = TypeVar("Made")


@dataclass
class PageDocuments:
    _document_texts: DocumentTextStore
    _files: FileStore
    _objects: ObjectStore
    _pages: PageStore
    _scraper: ScraperClient
    _segments: SegmentStore
    _archived_documents: ArchivedDocuments
    _file_damage: FileDamage
    _stored_captures: StoredCaptures
    _write_offs: WriteOffs

    async def page_document(
        self,
        finder: RecordFinder,
        page: Page,
        options: ScrapeOptions,
        *,
        is_batch: bool,
        is_patient: bool = False,
    ) -> Document:
        place = Place.of_capture(page)
        data = await finder.made(place, "markup", page.url) if page.lane == "browser" else None
        content_type, kind = RENDERED_TYPE, None
        if data is None:
            served = (
                None if page.is_error else await finder.served(place, page.url, MAX_HTML_BYTES + 1)
            )
            if served is None:
                reason = f" {page.problem}." if page.problem else ""
                raise NotFound(
                    "capture_not_found", f"The archive has no response for this page.{reason}"
                )
            data, content_type = served.payload, served.content_type
            kind = sniff(data) if page.status < 400 else None
        seconds = BATCH_SECONDS if is_batch else options.timeout / 1000
        asked = {
            "org_id": page.org_id,
            "seconds": seconds,
            "is_batch": is_batch,
            "options": options,
        }
        if kind:
            parsing = ParseCall(**asked, is_thorough=False, reading_seconds=seconds)
            if is_patient:
                parsing.seconds = PATIENCE_SECONDS
            document = await self._archived_documents.read_archived(finder, page, kind, parsing)
        else:
            call = ConvertCall(**asked, url=page.url, content_type=content_type)
            document = await self._scraper.ask(call, data)
        document["metadata"] |= described(page)["metadata"]
        if options.format("screenshot"):
            if png := await finder.made(place, "view", page.url):
                document["screenshot"] = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            else:
                warn(document, "No screenshot was taken of this page.")
        return document

    async def document_or_error(
        self,
        finder: RecordFinder,
        page: Page,
        options: ScrapeOptions,
        *,
        is_patient: bool = False,
    ) -> Document:
        """For one page among many. Only an outage raises."""
        try:
            return await self.page_document(
                finder, page, options, is_batch=True, is_patient=is_patient
            )
        except Unavailable:
            raise
        except CrawlyardError as error:
            return {"metadata": {"error": str(error), **described(page)["metadata"]}}

    async def kept_document(self, page: Page) -> Document | None:
        """Of a file that was read after its crawl."""
        if document := await self._document_texts.of_page(page) if page.is_file else None:
            document["metadata"] |= described(page)["metadata"]
        return document

    async def item_documents(
        self, org_id: UUID, item_id: str, options: ScrapeOptions
    ) -> AsyncIterator[list[Document]]:
        first = 0
        with closing(
            RecordFinder(
                self._files,
                self._objects,
                self._segments,
                self._file_damage,
                self._stored_captures,
                self._write_offs,
            )
        ) as finder:

            async def of(page: Page) -> Document:
                kept = await self.kept_document(page)
                return kept or await self.document_or_error(finder, page, options)

            while pages := one_window(
                await self._pages.in_order(org_id, item_id, first, AT_ONCE * 4)
            ):
                yield await a_few_at_once(of, pages)
                first = pages[-1].order + 1


def described(page: Page) -> Document:
    metadata = {
        "sourceURL": page.url,
        "url": page.url,
        "title": page.title,
        "statusCode": page.status or None,
        "contentType": page.mime,
        "error": page.problem,
        "scrapeId": str(page.id),
        "crawlId": page.item_id,
        "pageId": str(page.id),
        "capturedAt": iso_millis(page.ts),
        "payloadDigest": page.digest,
        "renderer": None if page.is_error else page.lane,
    }
    return {"metadata": {name: it for name, it in metadata.items() if it is not None}}


def one_window(pages: Sequence[Page]) -> Sequence[Page]:
    """The first of them, as many as may be held in memory together."""
    size = 0
    for count, page in enumerate(pages, 1):
        if (size := size + page.size) > BYTES_PER_WINDOW:
            return pages[:count]
    return pages


async def a_few_at_once(
    make: Callable[[Given], Awaitable[Made]], given: Sequence[Given]
) -> list[Made]:
    """In order. The first error ends the others."""
    places = asyncio.Semaphore(AT_ONCE)

    async def in_turn(one: Given) -> Made:
        async with places:
            return await make(one)

    tasks = [asyncio.create_task(in_turn(it)) for it in given]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
