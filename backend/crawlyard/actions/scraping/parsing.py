"""An uploaded file as a Document."""

import mimetypes
from dataclasses import dataclass
from typing import IO
from uuid import UUID, uuid4

from crawlyard.actions.documents import DocumentSender
from crawlyard.actions.scraping.checks import ScrapeChecks
from crawlyard.actions.scraping.derived_formats import DerivedFormats
from crawlyard.capacity import Capacity
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import HEAD_BYTES, mime_of_format, sniff
from crawlyard.content.html import HTML_TYPES, MAX_HTML_BYTES, is_html
from crawlyard.errors import Invalid
from crawlyard.protocol.parsing import ParseCall
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import ConvertCall, Document, warn
from crawlyard.settings import Settings

_BASE_URL = "http://upload.invalid/"
"""What an uploaded page's relative links are resolved against."""
_FOR_FETCHING = ("headers", "location", "mobile", "wait_for", "render_js", "min_age")
_WIDE_TEXT = (b"\xff\xfe", b"\xfe\xff")


@dataclass
class FileParsing:
    _settings: Settings
    _scraper: ScraperClient
    _derived_formats: DerivedFormats
    _document_sender: DocumentSender
    _scrape_checks: ScrapeChecks

    def __post_init__(self) -> None:
        self.capacity = Capacity(self._settings.max_scrapes, "uploads of documents")

    def check_for_parsing(self, options: ScrapeOptions) -> None:
        if options.needs_browser or options.format("changeTracking"):
            message = (
                "Actions, screenshots and changeTracking need a URL, so a file cannot have them."
            )
            raise Invalid("not_supported", message)
        self._scrape_checks.check_options(options)

    async def parse_file(
        self,
        org_id: UUID,
        file: IO[bytes],
        name: str,
        options: ScrapeOptions,
        deadline: Deadline,
    ) -> Document:
        file.seek(0)
        head = file.read(HEAD_BYTES)
        if sniff(head):
            call = ParseCall(
                org_id=org_id, seconds=deadline.left, options=options, is_thorough=True
            )
            document = await self._document_sender.send_document(call, file)
            mime = mime_of_format(document["metadata"]["format"])
        else:
            mime = _type_of_text(head, name)
            converting = ConvertCall(
                org_id=org_id,
                seconds=deadline.left,
                url=_BASE_URL,
                content_type=mime,
                options=options,
            )
            document = await self._scraper.ask(converting, head + file.read(MAX_HTML_BYTES))
        document["metadata"] |= {
            "sourceFilename": name,
            "contentType": mime,
            "scrapeId": str(uuid4()),
            "creditsUsed": 1,
        }
        await self._derived_formats.add_derived_formats(
            org_id, document, options, deadline, is_batch=False
        )
        plain = ScrapeOptions()
        if unused := [it for it in _FOR_FETCHING if getattr(options, it) != getattr(plain, it)]:
            names = ", ".join(str(ScrapeOptions.model_fields[it].alias) for it in unused)
            warn(document, f"Nothing is fetched, so these are ignored: {names}.")
        return document


def _type_of_text(head: bytes, name: str) -> str:
    """Text has no signature, so here the name is of use."""
    if not head:
        raise Invalid("document_empty", "The file has no bytes.")
    named = mimetypes.guess_type(name)[0] or ""
    if named in HTML_TYPES or is_html("", head):
        return "text/html"
    is_named_as_text = named.startswith("text/") or named.endswith(("/json", "/xml"))
    if (named and not is_named_as_text) or (b"\0" in head and not head.startswith(_WIDE_TEXT)):
        message = "The file is damaged, or in none of the formats that /v2/parse/formats lists."
        raise Invalid("unsupported_format", message)
    return named or "text/plain"
