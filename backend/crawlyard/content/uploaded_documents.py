"""Finds the PDFs and office files of an uploaded WACZ, whatever its page list says of them.

Many tools list only HTML, or give no page's type. The index has every capture.
"""

import posixpath
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache

from crawlyard.archive import index
from crawlyard.archive.index import Entry, canonical
from crawlyard.archive.load_state import LoadState
from crawlyard.archive.lookup import read_capture
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import (
    PAGE_BYTES,
    PAGE_TYPES,
    ListedPage,
    has_text_to_read,
    listed_pages,
    may_be_page,
)
from crawlyard.archive.records import media_type
from crawlyard.archive.untrusted import Allowance, BadArchive, reading, window
from crawlyard.content.compression import decompress
from crawlyard.content.file_formats import FORMATS, HEAD_BYTES, sniff

MAX_KEPT = 200_000
"""Of documents, and of pictures. They are held in the sandbox's memory."""
MAX_VERSIONS = 1000
_BY_EXTENSION = {f".{it.extensions}": it.mime for it in FORMATS if it.family in ("pdf", "office")}


@dataclass(frozen=True, slots=True)
class _Document:
    entry: Entry
    time: datetime
    mime: str

    @property
    def version(self) -> str:
        return self.entry.digest or self.entry.timestamp


def is_vague(mime: str) -> bool:
    """Whether a type is one that download scripts give to any file."""
    return mime in ("", "unk", "application/zip") or "octet" in mime or "download" in mime


def pages_and_documents(package: Package, allowance: Allowance) -> Iterator[ListedPage]:
    """Yields the listed pages with their true types, and then the documents that no list names."""
    candidates, pictures = _survey(package)
    documents: dict[str, list[_Document]] = {}
    for document in _documents(package, candidates):
        documents.setdefault(_place(document.entry.url), []).append(document)
    listed: set[tuple[str, str]] = set()
    for page in listed_pages(package, allowance):
        place, mime = _place(page.url), page.mime
        if found := _document_of(page, documents.get(place, [])):
            listed.add((place, found.version))
            mime = found.mime
        yield replace(page, mime=mime or pictures.get(hash(place)))
    for place, captures in documents.items():
        for it in (it for it in captures if (place, it.version) not in listed):
            allowance.spend(PAGE_BYTES)
            entry, loaded = it.entry, LoadState.LOADED
            yield ListedPage(entry.url, it.time, mime=it.mime, load_state=loaded, size=entry.length)


def _document_of(page: ListedPage, captures: list[_Document]) -> _Document | None:
    """Finds the capture that a page stands for. A URL may also have answered with real HTML."""
    nearest = min(captures[:MAX_VERSIONS], key=lambda it: abs(it.time - page.ts), default=None)
    if nearest and page.mime in PAGE_TYPES and abs(nearest.time - page.ts) > timedelta(seconds=1):
        return None
    return nearest


def _survey(package: Package) -> tuple[list[Entry], dict[int, str]]:
    """Gives the captures that may be documents, and the type of each picture by its URL's hash."""
    candidates: dict[tuple[str, str], Entry] = {}  # A record can be listed under several keys.
    pictures: dict[int, str] = {}
    for entry in _captures(package):
        mime = media_type(entry.mime)
        if mime.startswith("image/"):
            if len(pictures) < MAX_KEPT:
                pictures[hash(_place(entry.url))] = sys.intern(mime)
        elif len(candidates) < MAX_KEPT and (
            has_text_to_read(mime) or is_vague(mime) or _by_name(entry.url)
        ):
            candidates.setdefault((entry.url, entry.timestamp), replace(entry, key=b""))
    # In the file's own order, because each jump costs a request to the bucket.
    return sorted(candidates.values(), key=lambda it: (it.warc, it.offset)), pictures


def _captures(package: Package) -> Iterator[Entry]:
    for name in index.index_names(package):
        with reading(name):
            for line in index.index_lines(package.open(name)):
                with suppress(BadArchive):
                    entry = index.parse_entry(line)
                    # A `resource` record has no status.
                    is_good = may_be_page(entry.url, entry.method, entry.status or 200)
                    if is_good and entry.mime != "warc/revisit" and entry.warc in package.members:
                        yield entry


def _documents(package: Package, candidates: list[Entry]) -> Iterator[_Document]:
    """Judges a capture by its first bytes, unless its type is that of a document already."""
    opened = cache(package.open)
    for entry in candidates:
        if (time := entry.time) is None:
            continue
        if has_text_to_read(mime := media_type(entry.mime)):
            yield _Document(entry, time, mime)
        elif package.is_stored(entry.warc):
            with suppress(BadArchive), reading():
                record = window(opened(entry.warc), entry.offset, entry.length)
                kind = sniff(read_capture(record, entry.url, decompress, HEAD_BYTES).payload)
                if kind and has_text_to_read(kind.mime):
                    yield _Document(entry, time, kind.mime)
        # Each jump in a compressed member would inflate it again, so there the name must do.
        elif mime not in PAGE_TYPES and (by_name := _by_name(entry.url)):
            yield _Document(entry, time, by_name)


def _by_name(url: str) -> str | None:
    return _BY_EXTENSION.get(posixpath.splitext(url.partition("?")[0])[1].lower())


def _place(url: str) -> str:
    return canonical(url.partition("#")[0])
