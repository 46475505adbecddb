"""The text of the pages in a stored WACZ."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from urllib.parse import unquote, urlsplit

from crawlyard.actions.pages.stored_captures import StoredCaptures
from crawlyard.archive.lookup import Captures
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import ListedPage, listed_pages
from crawlyard.archive.untrusted import BadArchive
from crawlyard.capture.reader import CPU_SECONDS, MEMORY_BYTES
from crawlyard.content.blocking_sandbox import BlockingSandbox
from crawlyard.content.html import HTML_TYPES, MAX_HTML_BYTES, MAX_TEXT_LENGTH, is_html, read_html
from crawlyard.content.sandbox import TooCostly
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.pages.texts import DocumentText, DocumentTextStore
from crawlyard.storage.objects import ObjectStore

MAX_COSTLY_PAGES = 3
"""After this many, the rest of a file's HTML is read only in the way that is always cheap."""


@dataclass(frozen=True, slots=True)
class PageText:
    url: str
    title: str
    ts: datetime
    status: int
    text: str
    segments: Sequence[tuple[int, str]] = ()
    """Of a recording: its text again, in pieces, each with its start in milliseconds."""


class _TextReader:
    """For pages whose row has no text."""

    def __init__(self, captures: Captures, sandbox: BlockingSandbox) -> None:
        self._captures = captures
        self._sandbox = sandbox
        self._costly = 0

    def read(self, page: ListedPage) -> tuple[str | None, str]:
        """The title, if one turns up, and the text."""
        find = partial(self._captures.find, near=page.ts, max_bytes=MAX_HTML_BYTES)
        if record := find(f"urn:textFinal:{page.url}") or find(f"urn:text:{page.url}"):
            return None, record.payload.decode(errors="replace")
        capture = find(page.url)
        if capture and is_html(capture.mime, capture.payload):
            read = partial(read_html, capture.payload, "http://localhost/", capture.content_type)
            for in_pieces in (False, True) if self._costly < MAX_COSTLY_PAGES else (True,):
                try:
                    document = self._sandbox.run(partial(read, in_pieces=in_pieces))
                except TooCostly:
                    self._costly += 1
                else:
                    return document.title, document.text
        return None, ""


MAX_INDEXED_LENGTH = 2_000_000
AT_ONCE, WAIT_SECONDS = 10, 60


@dataclass
class PageTexts:
    _document_texts: DocumentTextStore
    _objects: ObjectStore
    _stored_captures: StoredCaptures

    def page_texts(self, file: WaczFile) -> Iterator[PageText]:
        """Blocks. Raises ObjectMissing if the file is deleted meanwhile."""
        with ExitStack() as stack:
            stored = stack.enter_context(self._objects.open(file.key, file.size))
            sandbox = stack.enter_context(closing(BlockingSandbox(CPU_SECONDS, MEMORY_BYTES)))

            @cache
            def reader() -> _TextReader:
                return _TextReader(
                    stack.enter_context(self._stored_captures.open_captures(file)), sandbox
                )

            for page in listed_pages(Package(stored)):
                title, text = page.title, page.text
                if not text and page.load_state and (page.mime or "text/html") in HTML_TYPES:
                    with suppress(BadArchive):  # One damaged record costs only its own text.
                        found_title, text = reader().read(page)
                        title = title or found_title
                text = (text or "")[:MAX_TEXT_LENGTH]
                yield PageText(page.url, title or "", page.ts, page.status, text)

    def document_texts(self, file: WaczFile, loop: asyncio.AbstractEventLoop) -> Iterator[PageText]:
        """Blocks, so it is for another thread than that of `loop`."""
        first = 0
        while True:
            asking = self._document_texts.of_file(
                file.org_id, file.item_id, file.id, first, AT_ONCE
            )
            if not (texts := asyncio.run_coroutine_threadsafe(asking, loop).result(WAIT_SECONDS)):
                return
            yield from map(_page_text, texts)
            first = texts[-1].order + 1


def _page_text(kept: DocumentText) -> PageText:
    document = kept.document()
    metadata, text = document["metadata"], document["markdown"][:MAX_INDEXED_LENGTH]
    title = metadata.get("title") or unquote(urlsplit(kept.url).path.rpartition("/")[2])
    segments = [(it["startMs"], it["text"]) for it in metadata.get("segments", ())]
    return PageText(kept.url, title, kept.ts, 200, text, segments)
