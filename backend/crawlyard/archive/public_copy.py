"""Writes the copy of a WACZ that visitors get: its captures, their index and its pages.

Nothing is left out by name. Only what is known to be for replay is taken over, so no tool's logs,
reports, settings or request headers come along, whether they are files or records in a WARC.
"""

import hashlib
import struct
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any
from uuid import uuid4

import orjson
from isal import isal_zlib

from crawlyard import SOFTWARE
from crawlyard.archive import cdxj, index
from crawlyard.archive.load_state import LoadState
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import listed_pages
from crawlyard.archive.records import Record, read_records
from crawlyard.archive.revisits import joined
from crawlyard.archive.untrusted import (
    CHUNK_BYTES,
    FREE_BYTES,
    Allowance,
    BadArchive,
    chunks_of,
    inflated,
    reading,
    window,
)
from crawlyard.archive.wacz import manifest_members, resource_of
from crawlyard.archive.warc import warcinfo
from crawlyard.clock import iso_millis

_WARC = "data.warc.gz"
_FOR_REPLAY = ("http://", "https://", "urn:thumbnail:")
_CAPTURES = ("response", "revisit", "resource")
# A gzip header whose extra field gives the length of the whole record.
_RECORD_START = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff" + struct.pack("<H2sH", 12, b"CY", 8)
RECORD_HEADER_BYTES = len(_RECORD_START) + 8
_GAP = 65_400
"""A player begins with the last 64 KiB of a ZIP. A gap keeps the records out of that stretch."""


@dataclass(frozen=True)
class RecordsPlace:
    """Where in the copy its WARC lies."""

    start: int
    stop: int


def record_header(length: int) -> bytes:
    """How a record of that length begins in a copy, which tells a request for one from others."""
    return _RECORD_START + struct.pack("<Q", length)


def public_copy(
    created: datetime, scratch: Path | None, file: IO[bytes]
) -> Iterator[bytes | RecordsPlace]:
    """Yields the copy's bytes, and somewhere among them the place of its records."""
    # A hostile index could name the same bytes again and again.
    allowance = Allowance(FREE_BYTES + 10 * file.seek(0, 2))
    package, writer = Package(file), _ZipWriter(created)
    with TemporaryFile(dir=scratch) as lines, TemporaryFile(dir=scratch) as blocks:
        info = warcinfo(_WARC, created, {"software": SOFTWARE})
        records = _records(package, len(info), lines, allowance, scratch)
        yield from writer.add(f"archive/{_WARC}", chain([info], records), stored=True)
        yield writer.latest
        lines.seek(0)
        ordered = cdxj.sort_lines(lines, scratch)
        # The index keeps its form, because a player trusts the keys only of one in blocks.
        if package.named("indexes/", ".idx"):
            pointers = cdxj.write_blocks(ordered, blocks, "index.cdx.gz")
            blocks.seek(0)
            yield from writer.add("indexes/index.cdx.gz", chunks_of(blocks), _GAP, stored=True)
            yield from writer.add("indexes/index.idx", [pointers])
        else:
            yield from writer.add("indexes/index.cdx", ordered, _GAP)
    yield from writer.add("pages/pages.jsonl", _pages(package, "pages", seeds=True))
    yield from writer.add("pages/extraPages.jsonl", _pages(package, "extra-pages", seeds=False))
    for path, content in manifest_members(list(writer.resources), created, {}):
        yield from writer.add(path, [content])
    yield writer.finish()


def _records(
    package: Package, offset: int, lines: IO[bytes], allowance: Allowance, scratch: Path | None
) -> Iterator[bytes]:
    """Yields the captures that the index names, and writes their new index to `lines`.

    A revisit is joined with its carried original, whose date and headers are another crawl's.
    """
    open_warc = lru_cache(1)(package.open)
    carried: index.Entry | None = None

    def read(entry: index.Entry) -> Record:
        return _capture_in(window(open_warc(entry.warc), entry.offset, entry.length))

    for _, alike in groupby(_placed_lines(package, scratch), itemgetter(0)):
        own_lines = (line for _, line in alike)
        entry = index.parse_entry(first := next(own_lines))
        original, carried = carried, entry if entry.is_carried else None
        if carried:
            continue
        if original and (entry.mime, entry.digest) != (cdxj.REVISIT, original.digest):
            original = None
        with SpooledTemporaryFile(8 * CHUNK_BYTES, dir=str(scratch) if scratch else None) as packed:
            try:
                with reading():
                    record = read(entry)
                    whole: Iterable[bytes] = chain([record.head], record.rest())
                    if original:
                        whole = joined(record, partial(read, original))
                    _pack_capture(whole, packed, allowance)
            except BadArchive:
                continue  # It does not replay from the original either.
            length = RECORD_HEADER_BYTES + packed.tell()
            for line in chain([first], own_lines):
                lines.write(
                    index.moved_line(line, _WARC, offset, length, original.mime if original else "")
                )
            offset += length
            packed.seek(0)
            yield record_header(length)
            yield from chunks_of(packed)


def _placed_lines(package: Package, scratch: Path | None) -> Iterator[list[bytes]]:
    """Yields each index line after its record's place, in that order: jumps cost requests."""
    places = {name: package.members[name].header_offset for name in package.warcs}

    def placed() -> Iterator[bytes]:
        for name in index.index_names(package):
            for line in index.index_lines(package.open(name)):
                with suppress(BadArchive):
                    entry = index.parse_entry(line)
                    if entry.warc in places and entry.url.lower().startswith(_FOR_REPLAY):
                        yield b"%020d%020d %s\n" % (places[entry.warc], entry.offset, line)

    return (it.strip().split(b" ", 1) for it in cdxj.sort_lines(placed(), scratch))


def _capture_in(stored: IO[bytes]) -> Record:
    record = next(read_records(inflated(stored)), None)
    if not (record and record.type in _CAPTURES and record.url.lower().startswith(_FOR_REPLAY)):
        raise BadArchive("it is no capture")
    return record


def _pack_capture(record: Iterable[bytes], packed: IO[bytes], allowance: Allowance) -> None:
    """Writes a record as a gzip member, but for its header."""
    compressor, crc, size = isal_zlib.compressobj(2, isal_zlib.DEFLATED, -15), 0, 0
    for chunk in chain(record, [b"\r\n\r\n"]):
        crc, size = isal_zlib.crc32(chunk, crc), size + len(chunk)
        allowance.spend(packed.write(compressor.compress(chunk)))
    allowance.spend(packed.write(compressor.flush() + struct.pack("<2I", crc, size % 2**32)))


def _pages(package: Package, list_id: str, *, seeds: bool) -> Iterator[bytes]:
    """Yields a page list without the pages that failed, which belong to the crawl's report."""
    yield _line({"format": "json-pages-1.0", "id": list_id, "title": "Pages", "hasText": True})
    for page in listed_pages(package):
        if page.is_seed == seeds and page.load_state is not LoadState.FAILED:
            row = {"id": uuid4(), "url": page.url, "ts": iso_millis(page.ts), "title": page.title}
            row |= {"mime": page.mime, "status": page.status, "seed": seeds, "text": page.text}
            row["failed"] = page.is_marked_failed or None
            yield _line({name: value for name, value in row.items() if value is not None})


def _line(row: dict[str, Any]) -> bytes:
    return orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)


def _padding(size: int) -> bytes:
    """An extra field for a ZIP header that says nothing, as Android's tools write it."""
    return struct.pack("<3H", 0xD935, 2 + size, 1) + bytes(size)


class _ZipWriter:
    """Streams a ZIP. Unlike stream-zip, zipfile stores a member whose size it does not yet know."""

    def __init__(self, created: datetime) -> None:
        self.resources: list[dict[str, Any]] = []
        self.latest = RecordsPlace(0, 0)
        self._created = created
        self._pending = bytearray()
        self._written = 0
        self._zip = zipfile.ZipFile(self, "w")

    def add(
        self, path: str, chunks: Iterable[bytes], gap: int = 0, *, stored: bool = False
    ) -> Iterator[bytes]:
        info = zipfile.ZipInfo(path, self._created.timetuple()[:6])
        info.compress_type = zipfile.ZIP_STORED if stored else zipfile.ZIP_DEFLATED
        info.extra, digest = _padding(gap), hashlib.sha256()
        with self._zip.open(info, "w", force_zip64=True) as member:
            start = self._written
            for chunk in chunks:
                digest.update(chunk)
                member.write(chunk)
                if len(self._pending) >= CHUNK_BYTES:
                    yield self._take()
        # The directory needs no padding, but with no extra field at all ReplayWeb.page assumes
        # that the member's own header has none either.
        info.extra = _padding(0)
        self.latest = RecordsPlace(start, start + info.compress_size)
        self.resources.append(resource_of(path, digest.hexdigest(), info.file_size))

    def finish(self) -> bytes:
        self._zip.close()
        return self._take()

    def write(self, data: bytes) -> int:
        self._pending += data
        self._written += len(data)
        return len(data)

    def flush(self) -> None:
        """zipfile calls this and `close`, as it would on a file."""

    close = flush

    def _take(self) -> bytes:
        taken, self._pending = bytes(self._pending), bytearray()
        return taken
