"""Turns archived pages into the documents of the scrape API, without fetching anything."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any, TypeVar

from crawlyard.actions.documents import DocumentSender
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import iso_millis
from crawlyard.content.compression import decompressing
from crawlyard.content.file_formats import FileFormat, sniff
from crawlyard.content.html import MAX_HTML_BYTES, RENDERED_TYPE
from crawlyard.documents.choice import choose, not_chosen
from crawlyard.documents.sizes import check_size, copy_within, size_limit
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.texts import DocumentTextStore
from crawlyard.errors import CrawlyardError, NotFound, Unavailable
from crawlyard.protocol.parsing import PATIENCE_SECONDS, ParseCall
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import ConvertCall, Document, warn
from crawlyard.retrieval.reader import CaptureReader
from crawlyard.retrieval.references import captured
from crawlyard.settings import Settings

BATCH_SECONDS = 600
"""Batches wait their turn for a converter, which is no fault of the page."""
AT_ONCE = 3
BYTES_PER_WINDOW = 8 * 2**20
Given = TypeVar("Given")
Made = TypeVar("Made")


@dataclass
class PageDocuments:
    _settings: Settings
    _document_texts: DocumentTextStore
    _scraper: ScraperClient
    _document_sender: DocumentSender

    async def convert(
        self,
        reader: CaptureReader,
        page: Page,
        options: ScrapeOptions,
        *,
        is_batch: bool,
        is_patient: bool = False,
        is_thorough: bool = False,
    ) -> Document:
        """Has the scraper convert a page's markup, or read the file that the page is.

        `is_patient` lets a file wait for the scraper as long as a background task may.
        """
        data = await reader.content(captured(page, "markup")) if page.lane == "browser" else None
        content_type, kind = RENDERED_TYPE, None
        if data is None:
            served = await reader.read(captured(page), MAX_HTML_BYTES + 1)
            if served is None:
                raise _no_response(page)
            data, content_type = served.payload, served.content_type
            kind = sniff(data) if page.status < 400 else None
        seconds = BATCH_SECONDS if is_batch else options.timeout / 1000
        terms = {
            "org_id": page.org_id,
            "seconds": seconds,
            "is_batch": is_batch,
            "options": options,
        }
        if kind:
            parsing = ParseCall(**terms, is_thorough=is_thorough, reading_seconds=seconds)
            if is_patient:
                parsing.seconds = PATIENCE_SECONDS
            document = await self.read_file(reader, page, kind, parsing)
        else:
            call = ConvertCall(**terms, url=page.url, content_type=content_type)
            document = await self._scraper.ask(call, data)
        document["metadata"] |= _metadata(page)
        if options.format("screenshot"):
            if png := await reader.content(captured(page, "view")):
                document["screenshot"] = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            else:
                warn(document, "No screenshot was taken of this page.")
        return document

    async def read_file(
        self, reader: CaptureReader, page: Page, kind: FileFormat, call: ParseCall
    ) -> Document:
        """Has the scraper read a captured file, such as a PDF."""
        if not choose(kind, call.options.parsers, is_thorough=call.is_thorough):
            return not_chosen(kind)
        limit = size_limit(self._settings, call.options)
        check_size(page.size, limit)
        with TemporaryFile(dir=self._settings.scratch_dir) as file:

            def spool(body: Iterator[bytes], content_encoding: str) -> None:
                file.truncate(file.seek(0))  # A segment may have gone while it was being read.
                copy_within(decompressing(body, content_encoding), file, limit)

            if not await reader.read(captured(page), 0, spool):
                raise _no_response(page)
            return await self._document_sender.send_document(call, file)

    async def convert_or_explain(
        self,
        reader: CaptureReader,
        page: Page,
        options: ScrapeOptions,
        *,
        is_patient: bool = False,
    ) -> Document:
        """Converts one page among many. An error goes into its document; only an outage raises."""
        try:
            return await self.convert(reader, page, options, is_batch=True, is_patient=is_patient)
        except Unavailable:
            raise
        except CrawlyardError as error:
            return {"metadata": {"error": str(error), **_metadata(page)}}

    async def kept(self, page: Page) -> Document | None:
        """Finds the document of a file that was read after its crawl."""
        if document := await self._document_texts.of_page(page) if page.is_file else None:
            document["metadata"] |= _metadata(page)
        return document


def _no_response(page: Page) -> NotFound:
    reason = f" {page.problem}." if page.problem else ""
    return NotFound("capture_not_found", f"The archive has no response for this page.{reason}")


def _metadata(page: Page) -> dict[str, Any]:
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
    return {name: it for name, it in metadata.items() if it is not None}


def one_window(pages: Sequence[Page]) -> Sequence[Page]:
    """Takes as many of the first pages as may be held in memory together."""
    size = 0
    for count, page in enumerate(pages, 1):
        if (size := size + page.size) > BYTES_PER_WINDOW:
            return pages[:count]
    return pages


async def a_few_at_once(
    make: Callable[[Given], Awaitable[Made]], given: Sequence[Given]
) -> list[Made]:
    """Maps `make` over `given` a few at a time, in order. The first error ends the others."""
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
