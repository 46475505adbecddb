"""Makes a document of an uploaded file, and says which formats this deployment can read."""

import mimetypes
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import IO
from uuid import UUID, uuid4

from crawlyard.actions.actor import Actor
from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.documents import DocumentSender
from crawlyard.actions.scraping.checks import ScrapeChecks
from crawlyard.actions.scraping.derived_formats import DerivedFormats
from crawlyard.actions.scraping.scraper_calls import ScraperCalls
from crawlyard.capacity import Capacity
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import Deadline
from crawlyard.content.file_formats import HEAD_BYTES, mime_of_format, sniff
from crawlyard.content.html import HTML_TYPES, MAX_HTML_BYTES, is_html
from crawlyard.documents.registry import TOOLS
from crawlyard.documents.sizes import check_size, size_limit
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Invalid
from crawlyard.protocol.parsing import ParseCall, ToolState
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import ConvertCall, Document, warn
from crawlyard.settings import Settings

_BASE_URL = "http://upload.invalid/"
"""What an uploaded page's relative links are resolved against."""
_FOR_FETCHING = ("headers", "location", "mobile", "wait_for", "render_js", "min_age")
_WIDE_TEXT = (b"\xff\xfe", b"\xfe\xff")
Receiver = Callable[[IO[bytes]], Awaitable[tuple[str, ScrapeOptions]]]
"""Writes the caller's file, and returns its name and the options that came with it."""


@dataclass
class FileParsing:
    _settings: Settings
    _scraper: ScraperClient
    _calls: ScraperCalls
    _capabilities: Capabilities
    _checks: ScrapeChecks
    _derived_formats: DerivedFormats
    _document_sender: DocumentSender

    def __post_init__(self) -> None:
        self._capacity = Capacity(self._settings.max_scrapes, "uploads of documents")

    async def parse(self, actor: Actor, receive: Receiver) -> Document:
        """Parses the file that `receive` writes, which is only called if there is room for it."""
        actor.require(Role.CRAWLER)
        if refusal := actor.org.refusal_to_write():
            raise refusal
        scratch = self._settings.scratch_dir
        with self._capacity.place(actor.org_id), TemporaryFile(dir=scratch) as file:
            name, options = await receive(file)
            check_size(file.tell(), self.byte_limit(options))
            async with self._calls.metered(actor.org, options.timeout) as deadline:
                document = await self._convert(actor.org_id, file, name, options, deadline)
        warn(document, *options.warnings())
        return document

    async def tool_states(self, actor: Actor) -> list[ToolState]:
        return await self._capabilities.tool_states(actor.org_id, TOOLS)

    def byte_limit(self, options: ScrapeOptions | None = None) -> int:
        """Returns how large a file may be, and refuses options that no file can have.

        It lets a receiver give up early. Without options it is the limit for every file.
        """
        if options is None:
            return self._settings.max_document_bytes
        if options.needs_browser or options.format("changeTracking"):
            message = (
                "Actions, screenshots and changeTracking need a URL, so a file cannot have them."
            )
            raise Invalid("not_supported", message)
        self._checks.check_options(options)
        return size_limit(self._settings, options)

    async def _convert(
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
    """Returns the media type of a file without a signature, which only its name can tell."""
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
