"""Turns a WARC or an ARC from any tool into a segment, which `wacz.pack` can then pack.

Each record becomes a gzip member of its own, as an index needs.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from uuid import uuid4

import orjson
from ada_url import check_url, join_url
from isal import igzip, isal_zlib

from crawlyard.archive.cdxj import IndexEntry, timestamp17
from crawlyard.archive.index import canonical
from crawlyard.archive.page_lists import may_be_page
from crawlyard.archive.records import HttpHead, Record, media_type, unchunked
from crawlyard.archive.request_query import body_as_query
from crawlyard.archive.salvage import CAPTURE_TYPES, Damage, salvaged, warc_time
from crawlyard.archive.segment import SegmentLayout
from crawlyard.archive.untrusted import CHUNK_BYTES, Allowance, BadArchive, chunks_of
from crawlyard.archive.warc import GZIP
from crawlyard.archive.warc_pages import Parts, ReadBody, WarcPages
from crawlyard.clock import iso_millis

MAX_INDEXED_URL = 2**16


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
    warc: IO[bytes],
    allowance: Allowance,
    read_body: ReadBody,
    parts: Parts,
    scratch: Path | None = None,
) -> Iterator[bytes | Damage | SegmentLayout]:
    """Yields a segment's bytes with the damage that was met, and last its layout."""
    with ExitStack() as stack:
        entries, pages, rows = (stack.enter_context(TemporaryFile(dir=scratch)) for _ in range(3))
        lists = _Lists(entries, pages, WarcPages(rows, parts, allowance), read_body)
        pending, size, crc = bytearray(), 0, 0
        first_damage, has_content = None, False
        for record in salvaged(warc, allowance):
            if isinstance(record, Damage):
                first_damage = first_damage or record
                yield record
                continue
            has_content = has_content or record.type != "warcinfo"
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
        if not has_content:
            raise BadArchive(_why_empty(first_damage))
        lists.close()
        if not lists.captures:
            yield Damage("It has no response, revisit or resource record, so nothing replays.")
        yield bytes(pending)
        sizes = entries.tell(), pages.tell()
        for section in (entries, pages):
            section.seek(0)
            yield from chunks_of(section)
        yield SegmentLayout(size, crc, *sizes)


def _why_empty(damage: Damage | None) -> str:
    if damage is None:
        return "it holds no capture"
    return f"it holds no capture that can be read. {damage.message.removesuffix('.')}"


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
        self, entries: IO[bytes], pages: IO[bytes], found: WarcPages, read_body: ReadBody
    ) -> None:
        self._entries, self._pages = (
            igzip.IGzipFile(fileobj=it, mode="wb")  # type: ignore[no-untyped-call]
            for it in (entries, pages)
        )
        self._found = found
        self._read_body = read_body
        self._waiting: _WrittenRecord | None = None
        self._last_response: tuple[str, str] | None = None
        self.captures = 0

    def add(self, written: _WrittenRecord) -> None:
        if written.record.type not in ("request", *CAPTURE_TYPES):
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
        self._pages.writelines(self._found.lines())
        for file in (self._entries, self._pages):
            file.close()

    def _list(self, written: _WrittenRecord, request: _WrittenRecord | None) -> None:
        record, http = written.record, written.http
        url = canonical(record.url)
        if record.type == "request" or not url[:1].isalpha() or len(url) > MAX_INDEXED_URL:
            return
        time = warc_time(record.fields["warc-date"])
        assert time is not None, "a salvaged capture has a date"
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
        if record.type == "response":
            self._last_response = url, entry["ts"]
        elif record.type == "resource" and self._last_response == (url, entry["ts"]):
            entry["readable"] = True
        self.captures += 1
        self._entries.writelines([orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)])
        if "readable" in entry:  # A plain copy for the player is no second page.
            return
        if sent:
            self._found.add_request(url, sent)
        if http and (target := http.get("location")):
            with suppress(ValueError):
                self._found.add_redirect(url, join_url(url, target))
        size = record.length - (http.length if http else 0)
        is_lost = "warc-truncated" in record.fields and not size and record.type != "revisit"
        if may_be_page(url, entry.get("method", "GET"), entry["status"]) and not is_lost:
            body, encoding = written.body_start, http.get("content-encoding") if http else ""
            body = b"".join(unchunked([body])) if http and http.is_chunked else body
            row = {"id": str(uuid4()), "url": url, "ts": iso_millis(time), "size": size}
            reading = self._read_body(url, body, encoding, content_type)
            self._found.add(row, reading, written.digest, record.type == "revisit")
