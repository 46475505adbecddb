"""Holds a response as it was served. A large body lives on disk, never in memory."""

import os
import re
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from crawlyard.archive.revisits import OriginalHead
from crawlyard.archive.segment import CHUNK_BYTES, Address
from crawlyard.archive.warc import Exchange
from crawlyard.content.compression import DAMAGED, read_content
from crawlyard.protocol.entries import Served
from crawlyard.protocol.originals import Original

MEMORY_BYTES = 2 * 2**20
REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})
NOTHING_TO_SHOW = frozenset({204, 205})
"""On these a browser stays where it was."""

_AFTER_MIME = re.compile(r"[\s;(]")
_LIST_ITEM = re.compile(r'(?:[^,"]|"[^"]*"?)+')


class Body:
    """A response's bytes, in memory up to `MEMORY_BYTES` and in a temporary file beyond."""

    def __init__(self, scratch: Path) -> None:
        self.size = 0
        self._scratch = scratch
        self._chunks: list[bytes] = []
        self._file: IO[bytes] | None = None

    @property
    def on_disk(self) -> bool:
        return self._file is not None

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._chunks.append(chunk)
        if self.size > MEMORY_BYTES:
            self.move_to_disk()

    def move_to_disk(self) -> None:
        if self._file is None:
            self._file = TemporaryFile(dir=self._scratch)  # noqa: SIM115
            weakref.finalize(self, self._file.close)  # A shared body has no one owner.
        self._file.writelines(self._chunks)
        self._chunks.clear()

    def chunks(self) -> Iterator[bytes]:
        return self.read(0, self.size) if self._file else iter(self._chunks)

    def read(self, start: int, stop: int) -> Iterator[bytes]:
        """Yields a range of the body. Any number of readers may be at work at once."""
        if self._file is None:
            yield b"".join(self._chunks)[start:stop]
            return
        self._file.flush()
        for at in range(start, min(stop, self.size), CHUNK_BYTES):
            yield os.pread(self._file.fileno(), min(CHUNK_BYTES, stop - at), at)

    def close(self) -> None:
        self._chunks.clear()
        if self._file:
            self._file.close()


@dataclass(slots=True)
class Earlier:
    """An earlier crawl's record of a URL. The rest is filled in as it is needed."""

    known: Original
    record: Body | None = None
    """Its gzip member."""
    is_intact: bool | None = None
    head: OriginalHead | None = None


@dataclass(slots=True)
class Response:
    """A fetched response, with the exchange that is archived for it."""

    exchange: Exchange
    status: int
    content_type: str
    content_encoding: str
    location: str | None
    retry_after: float | None
    body: Body
    cut_short: str | None = None
    """Why the body is incomplete, if it is."""
    refresh: str = ""
    fields: Sequence[tuple[bytes, bytes]] = ()
    """The headers as they came, with nothing redacted."""
    digest: str = ""
    """Of the payload; known once the response is recorded."""
    address: Address | None = None
    """Known once its record is in a segment."""
    needs_hls_player: bool = False
    """It is a page that leaves an HLS stream to the browser, which plays none in replay."""
    earlier: Earlier | None = None
    variant: str = ""
    """Stands for those headers of its request that may have chosen it."""
    fragment: str = ""
    """With its `#`. A browser keeps it through redirects, unless one of them names another."""
    was_not_modified: bool = False
    """The site answered 304, and the body is that of `earlier`."""

    @property
    def url(self) -> str:
        return self.exchange.url

    @property
    def mime(self) -> str:
        return mime_of(self.content_type)

    @property
    def problem(self) -> str | None:
        """What is wrong with the response, in words for the report, or None."""
        return f"HTTP status {self.status}" if self.status >= 400 else self.cut_short

    @property
    def failed(self) -> bool:
        """Whether it counts as failed.

        A body that we cut ourselves is as much as could be had, and does not.
        """
        return self.status >= 400 or self.exchange.truncated == "disconnect"

    @property
    def damage(self) -> str | None:
        """What to report if its Content-Encoding cannot be undone to the end."""
        if not self.content_encoding:
            return None
        content = read_content(self.body.chunks(), self.content_encoding, MEMORY_BYTES)
        return DAMAGED if content.is_damaged else None

    @property
    def served(self) -> Served:
        return Served(self.status, self.mime or None, self.body.size, self.address)

    def content(self, limit: int) -> bytes:
        """The body with its Content-Encoding undone, up to `limit` bytes."""
        return read_content(self.body.chunks(), self.content_encoding, limit).data

    def content_and_problem(self, limit: int) -> tuple[bytes, str | None]:
        """The same, and what to report if that is not all of it."""
        content = read_content(self.body.chunks(), self.content_encoding, limit)
        return content.data, content.problem(limit)


def as_url_text(header: bytes) -> str:
    return "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in header)


def mime_of(content_type: str) -> str:
    return _AFTER_MIME.split(content_type.strip(), 1)[0].lower()[:200]


def effective_content_type(header: str) -> str:
    """Chooses among several Content-Types as a browser does: the last counts, and a repeat keeps
    the earlier charset.
    """
    chosen = ""
    for item in map(str.strip, _LIST_ITEM.findall(header)):
        mime = mime_of(item)
        if "/" in mime and mime != "*/*" and (mime != mime_of(chosen) or ";" in item):
            chosen = item
    return chosen
