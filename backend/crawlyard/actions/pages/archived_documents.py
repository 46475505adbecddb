"""A captured file as a Document."""

from collections.abc import Iterator
from dataclasses import dataclass
from tempfile import TemporaryFile

from crawlyard.actions.documents import DocumentSender
from crawlyard.actions.pages.page_records import Place, RecordFinder
from crawlyard.content.compression import decompressing
from crawlyard.content.file_formats import FileFormat
from crawlyard.documents.choice import choose, not_chosen
from crawlyard.documents.sizes import check_size, copy_within, size_limit
from crawlyard.domain.pages.page import Page
from crawlyard.errors import NotFound
from crawlyard.protocol.parsing import ParseCall
from crawlyard.protocol.scraping import Document
from crawlyard.settings import Settings


@dataclass
class ArchivedDocuments:
    _settings: Settings
    _document_sender: DocumentSender

    async def read_archived(
        self, finder: RecordFinder, page: Page, kind: FileFormat, call: ParseCall
    ) -> Document:
        if not choose(kind, call.options.parsers, is_thorough=call.is_thorough):
            return not_chosen(kind)
        limit = size_limit(self._settings, call.options)
        check_size(page.size, limit)
        with TemporaryFile(dir=self._settings.scratch_dir) as file:

            def spool(body: Iterator[bytes], content_encoding: str) -> None:
                file.truncate(file.seek(0))  # A segment may have gone while it was being read.
                copy_within(decompressing(body, content_encoding), file, limit)

            if not await finder.served(Place.of_capture(page), page.url, 0, spool):
                raise NotFound("capture_not_found", "The archive has no response for this page.")
            return await self._document_sender.send_document(call, file)
