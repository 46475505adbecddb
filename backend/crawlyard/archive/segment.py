"""A segment: the unit in which captures reach object storage.

Its bytes are three sections, one after another: WARC records, gzipped index entries and gzipped
page rows. Both lists hold one JSON object a line. Offsets in the index count from the start of
the segment, so that segments can be joined into one WARC without being read twice.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

import orjson
from isal import igzip, isal_zlib

from crawlyard.archive.cdxj import IndexEntry, timestamp17
from crawlyard.archive.parts import MIN_PART_BYTES, RecordParts, write_in_parts
from crawlyard.archive.warc import Digests, Exchange, resource_head, resource_record, write_exchange

CHUNK_BYTES = 2**20
PART_BYTES = 256 * 2**20
"""A segment is stored as objects of this size, because one PUT cannot take any size."""


@dataclass(slots=True, frozen=True)
class Address:
    """Where a record was committed. It stays valid when its segment is sealed into a WACZ."""

    segment: str
    offset: int
    length: int
    digest: str
    """Of the payload, as the record states it."""

    def to_row(self) -> dict[str, Any]:
        # A commit stores thousands, and `asdict` deep-copies every field.
        return {name: getattr(self, name) for name in ("segment", "offset", "length", "digest")}


@dataclass(slots=True, frozen=True)
class SegmentLayout:
    """The lengths of a segment's three sections, and the CRC of the first."""

    warc_bytes: int
    warc_crc: int
    index_bytes: int
    pages_bytes: int

    @property
    def total_bytes(self) -> int:
        return self.warc_bytes + self.index_bytes + self.pages_bytes

    def part_sizes(self) -> list[int]:
        total = self.total_bytes
        return [min(PART_BYTES, total - start) for start in range(0, total, PART_BYTES)]


class WarcPiece:
    """A scratch file of whole records that keeps its own length and CRC."""

    def __init__(self, scratch: Path) -> None:
        self.path = scratch / f"{uuid4().hex}.warc.gz"
        self.size = 0
        self.crc = 0
        self._file = self.path.open("wb", buffering=CHUNK_BYTES)

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self.size += len(data)
        self.crc = isal_zlib.crc32(data, self.crc)

    def close(self) -> None:
        self._file.close()


@dataclass(slots=True)
class Encoded:
    """A capture's finished WARC records and its index entry, before they have a place."""

    data: WarcPiece | list[bytes]
    size: int
    entry: IndexEntry
    key: str | None = None
    """The SHA-256 of its first record, if that was written in parts."""

    def note_parts(self, parts: RecordParts | None) -> "Encoded":
        self.key = parts.whole.key if parts else None
        if parts and parts.payload.length >= MIN_PART_BYTES:
            offset, length, key = parts.payload
            self.entry["payload"] = offset, length, key
        return self


def encode_exchange(
    exchange: Exchange,
    body: Iterable[bytes],
    digests: Digests,
    mime: str,
    status: int,
    scratch: Path | None = None,
    *,
    in_parts: bool = False,
) -> Encoded:
    """Encodes a response and its request, into a file in `scratch` or else into memory."""
    data: WarcPiece | list[bytes]
    if scratch:
        with closing(data := WarcPiece(scratch)):
            written = write_exchange(data.write, exchange, body, digests, in_parts=in_parts)
    else:
        data = []
        written = write_exchange(data.append, exchange, body, digests, in_parts=in_parts)
    entry = IndexEntry(
        url=exchange.url,
        ts=timestamp17(exchange.started),
        digest=digests.payload,
        mime=mime,
        status=status,
        offset=0,
        length=written.response_length,
    )
    if exchange.method != "GET":
        entry["method"], entry["requestBody"] = exchange.method, exchange.request_query
    if exchange.is_redacted:
        entry["redacted"] = True
    return Encoded(data, written.total_length, entry).note_parts(written.parts)


def encode_resource(
    uri: str,
    date: datetime,
    mime: str,
    content: bytes,
    metadata: dict[str, object] | None = None,
    *,
    in_parts: bool = False,
) -> Encoded:
    """Encodes content that was made rather than fetched, such as a screenshot."""
    data: list[bytes] = []
    parts = None
    if in_parts:
        head, digest = resource_head(uri, date, mime, content, metadata)
        parts = write_in_parts(data.append, head, [content])
    else:
        record, digest = resource_record(uri, date, mime, content, metadata)
        data.append(record)
    ts, size = timestamp17(date), sum(map(len, data))
    entry = IndexEntry(url=uri, ts=ts, digest=digest, mime=mime, status=200, offset=0, length=size)
    return Encoded(data, size, entry).note_parts(parts)


class SegmentWriter:
    """Builds one segment in scratch files, and reads it back in the parts that are uploaded."""

    def __init__(self, scratch: Path) -> None:
        self.id = uuid4().hex
        self.warc_bytes = 0
        self.carried_bytes = 0
        self._scratch = scratch
        self._pieces = [WarcPiece(scratch)]
        self._index_path = scratch / f"{self.id}.index.gz"
        self._pages_path = scratch / f"{self.id}.pages.gz"
        self._index = _open_lines(self._index_path)
        self._pages = _open_lines(self._pages_path)

    def add(self, encoded: Encoded) -> Address:
        """Appends a capture and returns its address. One that lies in a file is not copied."""
        if isinstance(encoded.data, WarcPiece):
            self._pieces[-1].close()
            self._pieces += [encoded.data, WarcPiece(self._scratch)]
        else:
            for chunk in encoded.data:
                self._pieces[-1].write(chunk)
        entry = encoded.entry
        entry["offset"] = self.warc_bytes
        self._index.write(orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE))
        self.warc_bytes += encoded.size
        self.carried_bytes += encoded.size if "carried" in entry else 0
        return Address(self.id, entry["offset"], entry["length"], entry["digest"])

    def add_page(self, row: dict[str, Any]) -> None:
        self._pages.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))

    def close(self) -> SegmentLayout:
        for file in (self._pieces[-1], self._index, self._pages):
            file.close()
        crc = 0
        for piece in self._pieces:
            crc = isal_zlib.crc32_combine(crc, piece.crc, piece.size)
        sizes = self._index_path.stat().st_size, self._pages_path.stat().st_size
        return SegmentLayout(self.warc_bytes, crc, *sizes)

    def read_part(self, number: int) -> Iterator[bytes]:
        skip, wanted = number * PART_BYTES, PART_BYTES
        for path in self._paths():
            size = path.stat().st_size
            if skip >= size:
                skip -= size
                continue
            with path.open("rb") as file:
                file.seek(skip)
                skip = 0
                while chunk := file.read(min(CHUNK_BYTES, wanted)):
                    wanted -= len(chunk)
                    yield chunk

    def delete(self) -> None:
        for path in self._paths():
            path.unlink(missing_ok=True)

    def _paths(self) -> list[Path]:
        return [*(piece.path for piece in self._pieces), self._index_path, self._pages_path]


def _open_lines(path: Path) -> IO[bytes]:
    file: IO[bytes] = igzip.open(path, "wb", compresslevel=1)  # type: ignore[no-untyped-call]
    return file


def read_lines(gzipped: Iterator[bytes]) -> Iterator[bytes]:
    """Yields the lines of an index or pages section, without their line ends."""
    inflater = isal_zlib.decompressobj(31)
    rest = b""
    for chunk in gzipped:
        pending = chunk
        while data := inflater.decompress(pending, CHUNK_BYTES):
            *lines, rest = (rest + data).split(b"\n")
            yield from lines
            pending = inflater.unconsumed_tail
    if not inflater.eof:
        raise ValueError("The stored captures are cut short.")


def is_intact(layout: SegmentLayout, read: Callable[[int, int], Iterator[bytes]]) -> bool:
    """Tells whether a stored segment matches its checksums. Each gzipped list carries its own."""
    crc = 0
    for chunk in read(0, layout.warc_bytes):
        crc = isal_zlib.crc32(chunk, crc)
    pages_start = layout.warc_bytes + layout.index_bytes
    try:
        for start, stop in ((layout.warc_bytes, pages_start), (pages_start, layout.total_bytes)):
            deque(read_lines(read(start, stop)), maxlen=0)
    except (ValueError, isal_zlib.error):  # type: ignore[misc]
        return False
    return crc == layout.warc_crc
