"""Turns a WARC from any tool into a segment, which `wacz.pack` can then pack.

Each record keeps its bytes, and becomes a gzip member of its own, as an index needs.
"""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import uuid4

import orjson
from ada_url import check_url
from isal import igzip, isal_zlib

from crawlyard.archive.cdxj import IndexEntry, timestamp17
from crawlyard.archive.index import canonical
from crawlyard.archive.load_state import LoadState
from crawlyard.archive.page_lists import (
    MAX_TITLE_LENGTH,
    PAGE_BYTES,
    is_page,
    parse_time,
)
from crawlyard.archive.records import HttpHead, Record, media_type, read_records, unchunked
from crawlyard.archive.request_query import body_as_query
from crawlyard.archive.segment import SegmentLayout
from crawlyard.archive.untrusted import CHUNK_BYTES, Allowance, BadArchive, chunks_of, inflated
from crawlyard.archive.warc import GZIP
from crawlyard.clock import iso_millis

MAX_INDEXED_URL = 2**16
MAX_KEPT_TITLES = 20_000
ReadTitle = Callable[[bytes, str, str], str | None]
"""Takes the start of a body, its Content-Encoding and its Content-Type."""


@dataclass(slots=True)
class _WrittenRecord:
    """A record that is in the segment, with what its index line and page row need."""

    record: Record
    http: HttpHead | None
    body_start: bytes
    digest: str
    offset: int
    length: int

    def goes_with(self, other: "_WrittenRecord") -> bool:
        """Whether the two are a request and its response."""
        if {self.record.type, other.record.type} not in _PAIRS:
            return False
        links = {it.record.fields.get("warc-concurrent-to") for it in (self, other)} - {None}
        ids = {it.record.fields.get("warc-record-id") for it in (self, other)}
        return self.record.url == other.record.url and (not links or bool(links & ids))


_PAIRS = ({"request", "response"}, {"request", "revisit"})


def as_segment(
    warc: IO[bytes], allowance: Allowance, read_title: ReadTitle, scratch: Path | None = None
) -> Iterator[bytes | SegmentLayout]:
    """Yields a WARC as a segment's bytes, and last its layout."""
    with TemporaryFile(dir=scratch) as entries, TemporaryFile(dir=scratch) as pages:
        lists = _Lists(entries, pages, allowance, read_title)
        pending, size, crc = bytearray(), 0, 0
        for record in read_records(inflated(warc, allowance), allowance):
            if record.length > allowance.left:
                for _ in record.rest():  # The quickest way to learn if it inflates or is cut short.
                    pass
            start, offset = record.read(CHUNK_BYTES), size
            http = record.http_head(start)
            body = start[http.length if http else 0 :]
            stated = record.fields.get("warc-payload-digest")
            digest = hashlib.sha256(b"" if stated else body)
            see = len if stated else digest.update  # Hashing is most of the work.
            for piece in _member(record.head + start, record.rest(), see):
                pending += piece
                size, crc = size + len(piece), isal_zlib.crc32(piece, crc)
                if len(pending) >= CHUNK_BYTES:
                    yield bytes(pending)
                    pending.clear()
            stated = stated or f"sha256:{digest.hexdigest()}"
            lists.add(_WrittenRecord(record, http, body, stated[:200], offset, size - offset))
        lists.close()
        yield bytes(pending)
        sizes = entries.tell(), pages.tell()
        for section in (entries, pages):
            section.seek(0)
            yield from chunks_of(section)
        yield SegmentLayout(size, crc, *sizes)


def _member(start: bytes, rest: Iterator[bytes], see: Callable[[bytes], object]) -> Iterator[bytes]:
    compressor = isal_zlib.compressobj(2, isal_zlib.DEFLATED, GZIP)
    yield compressor.compress(start)
    for chunk in rest:
        see(chunk)
        yield compressor.compress(chunk)
    yield compressor.compress(b"\r\n\r\n") + compressor.flush()


class _Lists:
    """Writes the index and the page list. A request may come before its response, or after it."""

    def __init__(
        self, entries: IO[bytes], pages: IO[bytes], allowance: Allowance, read_title: ReadTitle
    ) -> None:
        self._entries, self._pages = (
            igzip.IGzipFile(fileobj=it, mode="wb")  # type: ignore[no-untyped-call]
            for it in (entries, pages)
        )
        self._allowance = allowance
        self._read_title = read_title
        self._waiting: _WrittenRecord | None = None
        self._titles: dict[str, str] = {}
        self._captures = 0

    def add(self, written: _WrittenRecord) -> None:
        if written.record.type not in ("request", "response", "revisit", "resource"):
            return
        waiting, self._waiting = self._waiting, written
        if waiting and waiting.goes_with(written):
            self._waiting = None
            self._list(
                *((written, waiting) if waiting.record.type == "request" else (waiting, written))
            )
        elif waiting:
            self._list(waiting, None)

    def close(self) -> None:
        if self._waiting:
            self._list(self._waiting, None)
        for file in (self._entries, self._pages):
            file.close()
        if not self._captures:
            raise BadArchive("it holds no capture: no response, revisit or resource record")

    def _list(self, written: _WrittenRecord, request: _WrittenRecord | None) -> None:
        record, http = written.record, written.http
        url = canonical(record.url)
        if record.type == "request" or not url[:1].isalpha() or len(url) > MAX_INDEXED_URL:
            return
        time = parse_time(record.fields.get("warc-date"))
        if time is None or time.year < 1000:
            raise BadArchive(f"{record} has no valid WARC-Date")
        content_type = http.get("content-type") if http else record.fields.get("content-type", "")
        mime = media_type(content_type)
        entry = IndexEntry(
            url=url,
            ts=timestamp17(time),
            digest=written.digest,
            mime="warc/revisit" if record.type == "revisit" else mime,
            status=http.status or 200 if http else 200,
            offset=written.offset,
            length=written.length,
        )
        sent = request.http if request else None
        if request and sent and sent.method and sent.method != "GET" and check_url(url):
            entry["method"] = sent.method
            entry["requestBody"] = body_as_query(sent.get("content-type"), request.body_start)
        self._captures += 1
        _write_line(self._entries, entry)
        if is_page(url, entry.get("method", "GET"), entry["status"], mime):
            self._allowance.spend(PAGE_BYTES)
            _write_line(self._pages, self._page(written, url, time, content_type))

    def _page(
        self, written: _WrittenRecord, url: str, time: datetime, content_type: str
    ) -> dict[str, Any]:
        http, body = written.http, written.body_start
        body = b"".join(unchunked([body])) if http and http.is_chunked else body
        title = self._read_title(body, http.get("content-encoding") if http else "", content_type)
        if written.record.type == "revisit":  # It has no body, but the digest of an earlier one.
            title = self._titles.get(written.digest)
        elif title and len(self._titles) < MAX_KEPT_TITLES:
            self._titles[written.digest] = title[:MAX_TITLE_LENGTH]
        return {
            "id": str(uuid4()),
            "url": url,
            "ts": iso_millis(time),
            **({"title": title} if title else {}),
            "mime": media_type(content_type),
            "status": 200,
            "loadState": LoadState.BEHAVIOURS_DONE,
            "size": written.record.length - (http.length if http else 0),
            "seed": True,  # A WARC does not say which were, and players list only these.
        }


def _write_line(file: Any, row: object) -> None:
    file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
