"""Reads the text of an archive's pages: from its page lists, or else from the pages' records."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from crawlyard.archive.load_state import LoadState
from crawlyard.archive.lookup import Capture
from crawlyard.archive.page_lists import ListedPage
from crawlyard.archive.untrusted import BadArchive
from crawlyard.capture.reader import CPU_SECONDS, MEMORY_BYTES
from crawlyard.content.blocking_sandbox import BlockingSandbox
from crawlyard.content.framed_text import framed_text
from crawlyard.content.frames import inline_frames, keep_frames
from crawlyard.content.html import (
    HTML_TYPES,
    MAX_HTML_BYTES,
    MAX_TEXT_LENGTH,
    Source,
    is_html,
    read_html,
)
from crawlyard.content.sandbox import TooCostly
from crawlyard.domain.items.files import WaczFile
from crawlyard.retrieval.archives import Archive, ArchiveRow, StoredArchives
from crawlyard.retrieval.frames import MAX_REDIRECTS, redirect_of, shown_by
from crawlyard.storage.objects import ObjectMissing

MAX_COSTLY_PAGES = 3
"""After this many, the rest of a file's HTML is read only in the way that is always cheap."""


@dataclass(frozen=True, slots=True)
class PageText:
    """A page or a document, as search and comparisons see it."""

    url: str
    title: str
    ts: datetime
    status: int
    text: str
    segments: Sequence[tuple[int, str]] = ()
    """Of a recording: its text again, in pieces, each with its start in milliseconds."""


def page_texts(
    archives: StoredArchives,
    row: ArchiveRow,
    item_files: Sequence[WaczFile] = (),
    url: str | None = None,
) -> Generator[PageText]:
    """Yields the text of each page, or of one `url`. Revisits are followed into `item_files`.

    It blocks, and raises ObjectMissing if the archive is deleted meanwhile.
    """
    others = [it for it in item_files if it.id != row.id]
    with (
        closing(archives.open(row)) as archive,
        closing(_TextExtractor(archives, archive, others)) as extractor,
    ):
        for page in archive.pages():
            if url not in (None, page.url):
                continue
            title, text = page.title, page.text
            is_archived = page.load_state != LoadState.FAILED
            if not text and is_archived and (page.mime or "text/html") in HTML_TYPES:
                with suppress(BadArchive):  # One damaged record costs only its own text.
                    found_title, text = extractor.read(page)
                    title = title or found_title
            text = (text or "")[:MAX_TEXT_LENGTH]
            yield PageText(page.url, title or "", page.ts, page.status, text)


def text_of_markup(markup: Capture, content_type: str = "") -> str | None:
    """Reads one record's text anew, or gives None if that costs too much. It blocks."""
    read = partial(read_html, markup.payload, markup.url, content_type or markup.content_type)
    with suppress(TooCostly), closing(BlockingSandbox(CPU_SECONDS, MEMORY_BYTES)) as sandbox:
        return sandbox.run(read).text
    return None


class _TextExtractor:
    """Finds the text of pages whose row in the page list has none."""

    def __init__(self, archives: StoredArchives, archive: Archive, others: list[WaczFile]) -> None:
        self._archives = archives
        self._archive = archive
        self._others = others
        self._sandbox = BlockingSandbox(CPU_SECONDS, MEMORY_BYTES)
        self._costly = 0

    def close(self) -> None:
        self._sandbox.close()

    def read(self, page: ListedPage) -> tuple[str | None, str]:
        """Returns the page's title, if one turns up, and its text."""
        if record := self._find(page, f"urn:textFinal:{page.url}", f"urn:text:{page.url}"):
            return None, record.payload.decode(errors="replace")
        capture = self._find(page, page.url)
        if capture and is_html(capture.mime, capture.payload):
            read = partial(read_html, capture.payload, "http://localhost/", capture.content_type)
            for in_pieces in (False, True) if self._costly < MAX_COSTLY_PAGES else (True,):
                try:
                    document = self._sandbox.run(partial(read, in_pieces=in_pieces))
                except TooCostly:
                    self._costly += 1
                else:
                    has_frames = not in_pieces and (document.frames or document.has_inline_frames)
                    framed = self._with_frames(page, capture) if has_frames else None
                    return document.title, framed or document.text
        return None, ""

    def _with_frames(self, page: ListedPage, capture: Capture) -> str | None:
        """The text of a page together with the frames that this archive has for it."""
        source = Source(page.url, capture.content_type, capture.payload)
        frames: dict[str, Source | None] = {}
        try:
            while wanted := self._sandbox.run(partial(inline_frames, source, frames)).wanted:
                keep_frames(frames, wanted, [self._frame(page, it) for it in wanted])
            framed = self._sandbox.run(partial(framed_text, source, frames))
        except TooCostly:
            self._costly += 1
            return None
        return framed.text if framed else None

    def _frame(self, page: ListedPage, url: str) -> Source | None:
        capture = self._find(page, url)
        for _ in range(MAX_REDIRECTS):
            if target := redirect_of(capture):
                capture = self._find(page, target)
        return shown_by(capture)

    def _find(self, page: ListedPage, *urls: str) -> Capture | None:
        capture = self._archive.find(urls, page.ts, MAX_HTML_BYTES)
        if capture is None or capture.revisit is None:
            return capture
        if original := self._archive.complete(capture, MAX_HTML_BYTES):
            return original
        for file in self._others:
            # Damage to another file is reported by whoever reads that one.
            with suppress(ObjectMissing, BadArchive), closing(self._archives.open(file)) as other:
                if original := other.complete(capture, MAX_HTML_BYTES):
                    return original
        return None
