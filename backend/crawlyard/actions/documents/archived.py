"""A captured file as a Document."""

from collections.abc import Iterator
from tempfile import TemporaryFile

from crawlyard.actions.documents.send import send_document
from crawlyard.actions.pages.page_records import Place, RecordFinder
from crawlyard.actions.platform import Platform
from crawlyard.content.compression import decompressing
from crawlyard.content.file_formats import FileFormat
from crawlyard.documents.choice import choose, not_chosen
from crawlyard.documents.sizes import check_size, copy_within, size_limit
from crawlyard.domain.pages.page import Page
from crawlyard.errors import NotFound
from crawlyard.protocol.parsing import ParseCall
from crawlyard.protocol.scraping import Document


async def read_archived(
    platform: Platform, finder: RecordFinder, page: Page, kind: FileFormat, call: ParseCall
) -> Document:
    if not choose(kind, call.options.parsers, is_thorough=call.is_thorough):
        return not_chosen(kind)
    limit = size_limit(platform.settings, call.options)
    check_size(page.size, limit)
    with TemporaryFile(dir=platform.settings.scratch_dir) as file:

        def spool(body: Iterator[bytes], content_encoding: str) -> None:
            file.truncate(file.seek(0))  # A segment may have gone while it was being read.
            copy_within(decompressing(body, content_encoding), file, limit)

        if not await finder.served(Place.of_capture(page), page.url, 0, spool):
            raise NotFound("capture_not_found", "The archive has no response for this page.")
        return await send_document(platform, call, file)
