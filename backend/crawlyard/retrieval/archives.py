"""Gives a stored WACZ and an unsealed segment one interface, so readers need not tell them apart.

Everything here blocks, and an archive is for one thread at a time. An object that is gone raises
ObjectMissing, and bytes that make no sense raise BadArchive.
"""

import io
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import IO, Any

import orjson

from crawlyard.archive import index
from crawlyard.archive.digests import Digest
from crawlyard.archive.gaps import shows_gaps
from crawlyard.archive.index import Entry
from crawlyard.archive.lookup import Capture, Sink, WaczIndex, best_first, read_capture
from crawlyard.archive.package import Package
from crawlyard.archive.page_lists import ListedPage, listed_pages
from crawlyard.archive.segment import PART_BYTES, Address, read_lines
from crawlyard.archive.untrusted import BadArchive, RangeReader, reading, window
from crawlyard.content.compression import decompress
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.runs.segments import Segment
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.settings import Settings
from crawlyard.storage.locations import Storages

READ_AHEAD_BYTES = 2**18
"""Pages are mostly read in the order of capture, so one request serves several."""
LIST_READ_AHEAD_BYTES = 2**20
ArchiveRow = WaczFile | Segment


class Archive(ABC):
    """The records and page lists of one WACZ or one segment."""

    def at(self, address: Address, url: str, max_bytes: int, sink: Sink | None = None) -> Capture:
        """Reads the record at an address, without any index."""
        with reading(f"the record of {url[:200]}"):
            stored = window(self._records, self._shift(address) + address.offset, address.length)
            capture = read_capture(stored, url, decompress, max_bytes, sink)
            if capture.digest != address.digest:
                raise BadArchive("it is not the one that was captured")
        return capture

    def find(
        self,
        urls: Sequence[str],
        near: datetime | None,
        max_bytes: int,
        sink: Sink | None = None,
        digest: str | None = None,
    ) -> Capture | None:
        """Looks up the first of `urls` that has a record, and reads the one closest to `near`."""
        for url in urls:
            for entry in self._entries_for(url, near):
                if digest in (None, entry.digest):
                    return self._read(entry, max_bytes, sink)
        return None

    def lists(self, url: str, time: datetime | None) -> bool:
        """Tells whether the index has a record of this URL from exactly this time."""
        return any(it.time == time for it in self._entries_for(url, time))

    def complete(
        self, capture: Capture, max_bytes: int, sink: Sink | None = None
    ) -> Capture | None:
        """Gives a revisit the payload of the record that it refers to. None if that is not here."""
        revisit = capture.revisit
        assert revisit is not None
        digest = Digest.parse(capture.digest)
        for entry in self._entries_for(revisit.url, revisit.time or capture.time):
            if entry.mime != "warc/revisit" and _may_be_original(entry, digest, revisit.time):
                original = self._read(entry, max_bytes, sink)
                if original.revisit:
                    continue  # Not every indexer marks them.
                original = replace(original, url=capture.url, time=capture.time)
                if capture.headers and capture.status != 304:
                    return replace(original, status=capture.status, headers=capture.headers)
                return original
        return None

    def close(self) -> None:
        self._records.close()

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """Yields every line of the index."""

    @abstractmethod
    def pages(self) -> Iterator[ListedPage]:
        """Yields every row of the page lists."""

    _records: IO[bytes]

    @abstractmethod
    def _shift(self, address: Address) -> int: ...

    @abstractmethod
    def _entries_for(self, url: str, near: datetime | None) -> list[Entry]: ...

    @abstractmethod
    def _record_of(self, entry: Entry) -> IO[bytes]: ...

    def _read(self, entry: Entry, max_bytes: int, sink: Sink | None) -> Capture:
        with reading(f"{entry.warc} at {entry.offset}"):
            capture = read_capture(self._record_of(entry), entry.url, decompress, max_bytes, sink)
        return replace(capture, time=capture.time or entry.time)


def _may_be_original(entry: Entry, digest: Digest | None, time: datetime | None) -> bool:
    """Judges by digest where the two can be compared, and otherwise by the second of capture."""
    indexed = Digest.parse(entry.digest)
    if digest and indexed and digest.algorithm == indexed.algorithm:
        return digest == indexed
    return not (time and entry.time) or abs((entry.time - time).total_seconds()) < 1


@dataclass(frozen=True)
class StoredArchives:
    """Opens the archives that rows name. No other part of the reader touches object storage."""

    storages: Storages
    files: FileBytes
    settings: Settings

    def open(self, row: ArchiveRow) -> Archive:
        """Opens an archive, which the caller closes. Nothing is read yet."""
        if isinstance(row, WaczFile):
            return WaczArchive(self, row)
        return SegmentArchive(self, row)

    def read(self, row: ArchiveRow, start: int, stop: int) -> Iterator[bytes]:
        """Streams a range of an archive's bytes, which for a segment may span several objects."""
        if isinstance(row, WaczFile):
            yield from self.files.read(row, start, stop)
            return
        for number, part in enumerate(row.parts()):
            offset = number * PART_BYTES
            yield from self.storages.of(part).read(
                part.key, max(start - offset, 0), min(stop - offset, PART_BYTES)
            )

    def seekable(self, row: ArchiveRow, size: int, read_ahead: int) -> IO[bytes]:
        """Presents the first `size` bytes of an archive as a file."""
        ranges = RangeReader(lambda at, count: b"".join(self.read(row, at, at + count)), size)
        return io.BufferedReader(ranges, read_ahead)


class WaczArchive(Archive):
    """A WACZ that was sealed or uploaded. Only one that was sealed has addresses."""

    def __init__(self, stored: StoredArchives, file: WaczFile) -> None:
        self._stored = stored
        self._file = file
        self._records = stored.seekable(file, file.size, READ_AHEAD_BYTES)
        self._index = WaczIndex(self._records, stored.settings.scratch_dir)

    def close(self) -> None:
        self._index.close()
        super().close()

    def entries(self) -> Iterator[Entry]:
        with reading():
            package = self._package()
            for name in index.index_names(package):
                yield from map(index.parse_entry, index.index_lines(package.open(name)))

    def pages(self) -> Iterator[ListedPage]:
        return listed_pages(self._package())

    def shows_gaps(self) -> bool:
        return shows_gaps(self._package())

    def _package(self) -> Package:
        """Opens the file once more, so that a list and the records do not evict each other."""
        return Package(self._stored.seekable(self._file, self._file.size, LIST_READ_AHEAD_BYTES))

    def _shift(self, address: Address) -> int:
        return self._file.shifts[address.segment]

    def _entries_for(self, url: str, near: datetime | None) -> list[Entry]:
        return self._index.entries_for(url, near)

    def _record_of(self, entry: Entry) -> IO[bytes]:
        return self._index.record_of(entry)


class SegmentArchive(Archive):
    """A segment that is committed, and not sealed yet."""

    def __init__(self, stored: StoredArchives, segment: Segment) -> None:
        assert segment.layout is not None, "a commit that archived nothing has no objects"
        self._stored = stored
        self._segment = segment
        self._layout = segment.layout
        self._records = stored.seekable(segment, segment.layout.warc_bytes, READ_AHEAD_BYTES)

    def entries(self) -> Iterator[Entry]:
        for it in self._section(self._layout.warc_bytes, self._layout.index_bytes):
            yield Entry(
                key=b"",
                timestamp=it["ts"],
                url=it["url"],
                mime=it["mime"],
                status=it["status"],
                digest=it["digest"],
                method=it.get("method", "GET"),
                warc=self._segment.id,
                offset=it["offset"],
                length=it["length"],
                is_carried="carried" in it,
            )

    def pages(self) -> Iterator[ListedPage]:
        start = self._layout.warc_bytes + self._layout.index_bytes
        for it in self._section(start, self._layout.pages_bytes):
            if it["id"] not in self._segment.dropped_pages:
                ts, title, text = datetime.fromisoformat(it["ts"]), it.get("title"), it.get("text")
                yield ListedPage(it["url"], ts, title, it["status"], it.get("mime"), text=text)

    def _section(self, start: int, size: int) -> Iterator[dict[str, Any]]:
        with reading(f"segment {self._segment.id}"):
            try:
                lines = read_lines(self._stored.read(self._segment, start, start + size))
                yield from map(orjson.loads, lines)
            except ValueError as error:
                raise BadArchive(str(error)) from None

    @cached_property
    def _by_url(self) -> dict[str, list[Entry]]:
        found = defaultdict(list)
        for entry in self.entries():
            found[entry.url].append(entry)
        return found

    def _shift(self, address: Address) -> int:
        return 0

    def _entries_for(self, url: str, near: datetime | None) -> list[Entry]:
        return best_first(self._by_url.get(url, ()), url, near)

    def _record_of(self, entry: Entry) -> IO[bytes]:
        return window(self._records, entry.offset, entry.length)
