"""Decides which captures of a WARC are its pages, since a WARC does not say.

They are its HTML, PDFs and office files, and the other documents, pictures and recordings that no
page loads.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

import orjson

from crawlyard.archive.load_state import LoadState
from crawlyard.archive.page_lists import (
    MAX_TITLE_LENGTH,
    PAGE_BYTES,
    PAGE_TYPES,
    has_text_to_read,
    is_document,
)
from crawlyard.archive.records import HttpHead
from crawlyard.archive.untrusted import Allowance

MAX_KEPT_READINGS = 20_000
MAX_PARTS = 1_000_000
_MEDIA = ("image/", "audio/", "video/")
_STREAM_PARTS = ("mpegurl", "mp2t", "iso.segment")
_ASKED_BY_CLIENTS = ("/robots.txt", "/favicon.ico")


@dataclass(frozen=True, slots=True)
class Reading:
    """What a body turned out to be."""

    mime: str
    title: str | None = None
    loads: Iterable[str] = ()
    """The URLs of its pictures, stylesheets and the like."""


ReadBody = Callable[[str, bytes, str, str], Reading]
"""Takes a URL, the start of its body, its Content-Encoding and its Content-Type."""


@dataclass
class Parts:
    """The URLs that an upload's pages load. A page and its pictures may be in different files."""

    _hashes: set[int] = field(default_factory=set)

    def add(self, urls: Iterable[str]) -> None:
        if len(self._hashes) < MAX_PARTS:
            self._hashes.update(map(_hash, urls))

    def __contains__(self, url: str) -> bool:
        return _hash(url) in self._hashes


class WarcPages:
    """Collects captures, and gives the pages once all are known."""

    def __init__(self, scratch: IO[bytes], parts: Parts, allowance: Allowance) -> None:
        self._rows = scratch
        self._parts = parts
        self._allowance = allowance
        self._readings: dict[str, Reading] = {}

    def add(self, row: dict[str, Any], reading: Reading, digest: str, is_revisit: bool) -> None:
        """Takes the answer to a GET with status 200. `row` has all that the body does not tell."""
        self._parts.add(reading.loads)
        if is_revisit:  # It has no body, but the digest of an earlier one.
            reading = self._readings.get(digest, reading)
        elif len(self._readings) < MAX_KEPT_READINGS:
            self._readings[digest] = Reading(reading.mime, reading.title)
        is_html, title = reading.mime in PAGE_TYPES, reading.title
        row |= {
            **({"title": title[:MAX_TITLE_LENGTH]} if title else {}),
            "mime": reading.mime,
            "status": 200,
            "loadState": LoadState.BEHAVIOURS_DONE if is_html else LoadState.LOADED,
            "seed": True,  # A WARC does not say which were, and players list only these.
        }
        self._rows.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))

    def add_request(self, url: str, request: HttpHead) -> None:
        """A browser says in its request what it wanted, even where a script built the URL."""
        use = request.get("sec-fetch-dest")
        if use not in ("", "document") or request.get("accept").startswith("image/"):
            self._parts.add([url])

    def add_redirect(self, url: str, target: str) -> None:
        if url in self._parts:
            self._parts.add([target])

    def lines(self) -> Iterator[bytes]:
        """Yields the rows of the page list. If that would be empty, any type of file counts."""
        for is_wanted in (self._is_page, self._stands_alone):
            self._rows.seek(0)
            any_found = False
            for line in self._rows:
                row = orjson.loads(line)
                if is_wanted(row["url"], row["mime"]):
                    self._allowance.spend(PAGE_BYTES)
                    any_found = True
                    yield line
            if any_found:
                return

    def _is_page(self, url: str, mime: str) -> bool:
        is_media = mime.startswith(_MEDIA) and not mime.endswith(_STREAM_PARTS)
        is_file = is_media or is_document(mime)
        is_read = mime in PAGE_TYPES or has_text_to_read(mime)
        return is_read or (is_file and self._stands_alone(url, mime))

    def _stands_alone(self, url: str, _: str) -> bool:
        return url not in self._parts and not url.endswith(_ASKED_BY_CLIENTS)


def _hash(url: str) -> int:
    """Ignores the scheme, as a player does."""
    place = url.partition(":")[2].partition("#")[0].encode(errors="replace")
    return int.from_bytes(hashlib.blake2b(place, digest_size=7).digest())
