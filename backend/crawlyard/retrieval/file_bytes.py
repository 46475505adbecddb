"""Reads the bytes of a WACZ, whether its object holds them all or borrows some from others.

To everything above, a deduplicated file is therefore a whole WACZ like any other.
"""

import asyncio
import hashlib
import io
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import IO
from uuid import UUID

from crawlyard.archive.thin import Extent, FileMap, KeptRanges
from crawlyard.archive.untrusted import BadArchive, RangeReader
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.lenders import Lender, LenderStore
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import CHUNK_BYTES, ObjectMissing, ObjectStoreError

BATCH_BYTES = 4 * 2**20
GAP_BYTES = 128 * 2**10
"""To read past this much is quicker than another request."""
KNOWN_LENDERS = 5000
UNREADABLE = (ObjectMissing, BadArchive, *ObjectStoreError)
"""Whoever can do without an old object does, whatever is wrong with it."""
Range = tuple[int, int]
"""An offset and a length."""


@dataclass
class FileBytes:
    """Its methods block, except `stream`. They raise ObjectMissing for bytes that are gone."""

    _storages: Storages
    _lenders: LenderStore

    def __post_init__(self) -> None:
        self._threads = ThreadPoolExecutor(32, "thin")
        self._readers = ThreadPoolExecutor(16, "lender")
        self._known: dict[tuple[UUID, UUID], Lender] = {}
        self._maps = lru_cache(64)(lambda *place: FileMap.from_bytes(self._fetch(*place)))
        self._tables = lru_cache(64)(lambda *place: KeptRanges.from_bytes(self._fetch(*place)))

    def read(self, file: WaczFile, start: int, stop: int) -> Iterator[bytes]:
        if not file.map_bytes:
            return self._storages.of(file.location).read(file.key, start, stop)
        return self.read_extents(file.org_id, self.extents(file, start, stop), Lender.of(file))

    def open(self, file: WaczFile) -> IO[bytes]:
        ranges = RangeReader(lambda at, size: b"".join(self.read(file, at, at + size)), file.size)
        return io.BufferedReader(ranges, CHUNK_BYTES)

    async def stream(self, file: WaczFile, start: int, stop: int) -> AsyncGenerator[bytes]:
        if file.map_bytes:
            chunks, loop = self.read(file, start, stop), asyncio.get_running_loop()
            while chunk := await loop.run_in_executor(self._threads, next, chunks, b""):
                yield chunk
            return
        objects = self._storages.of(file.location)
        async with aclosing(objects.stream(file.key, start, stop)) as stored:
            async for chunk in stored:
                yield chunk

    def extents(self, file: WaczFile, start: int, stop: int) -> Iterator[Extent]:
        """Says where a range of a file is stored."""
        if file.map_bytes:
            place = file.location, file.object_size - file.map_bytes, file.object_size
            yield from self._maps(*place).extents(start, stop)
        else:
            yield Extent(file.id, start, stop - start)

    def kept_by(self, lender: Lender) -> KeptRanges:
        if not lender.table_bytes:
            return KeptRanges([(0, lender.size)])
        return self._tables(lender.location, lender.size - lender.table_bytes, lender.size)

    def still_kept(self, lenders: Sequence[Lender]) -> dict[UUID, KeptRanges]:
        """Does the same for several, and leaves out those whose object is gone or cut short."""

        def look(lender: Lender) -> KeptRanges | None:
            with suppress(*UNREADABLE):
                self._fetch(lender.location, lender.size - 1, lender.size)
                return self.kept_by(lender)
            return None

        found = zip(lenders, self._readers.map(look, lenders), strict=True)
        return {lender.id: kept for lender, kept in found if kept}

    def read_extents(
        self, org_id: UUID, extents: Iterable[Extent], own: Lender | None = None
    ) -> Iterator[bytes]:
        """Yields the extents' bytes in order. Neighbours in an object cost one request."""
        for batch in _batches(extents):
            yield b"".join(self._pieces(org_id, batch, own))

    def read_each(self, org_id: UUID, wanted: Sequence[Sequence[Extent]]) -> list[bytes | None]:
        """Reads several small things at once, and gives None for those that are gone."""

        def read(lender_id: UUID, ranges: set[Range]) -> dict[Range, bytes]:
            with suppress(*UNREADABLE):
                return self._from_lender(org_id, lender_id, ranges)
            return {}

        found = self._by_lender((it for extents in wanted for it in extents), read)
        pieces = ([found[it.lender].get(it[1:]) for it in extents] for extents in wanted)
        return [b"".join(filter(None, it)) if all(it) else None for it in pieces]

    def digests(self, org_id: UUID, wanted: Sequence[Sequence[Extent]]) -> Iterator[str | None]:
        """Gives the SHA-256 of each of several things of any size, or None if it is gone."""
        small: list[Sequence[Extent]] = []
        room = 4 * BATCH_BYTES
        for extents in [*wanted, None]:
            size = sum(it.length for it in extents or ())
            if extents is None or size > room:
                for data in self.read_each(org_id, small):
                    yield hashlib.sha256(data).hexdigest() if data else None
                small, room = [], 4 * BATCH_BYTES
            if extents and size > room:
                yield self._digest(org_id, extents)
            elif extents:
                small.append(extents)
                room -= size

    def _digest(self, org_id: UUID, extents: Sequence[Extent]) -> str | None:
        with suppress(*UNREADABLE):
            digest = hashlib.sha256()
            for chunk in self.read_extents(org_id, extents):
                digest.update(chunk)
            return digest.hexdigest()
        return None

    def _pieces(self, org_id: UUID, batch: list[Extent], own: Lender | None) -> Iterator[bytes]:
        def read(lender_id: UUID, ranges: set[Range]) -> dict[Range, bytes]:
            if own and lender_id == own.id:
                return self._read_ranges(own, ranges)
            return self._from_lender(org_id, lender_id, ranges)

        found = self._by_lender(batch, read)
        for extent in batch:
            if (piece := found[extent.lender].get(extent[1:])) is None:
                raise ObjectMissing(str(extent.lender))
            yield piece

    def _by_lender(
        self, extents: Iterable[Extent], read: Callable[[UUID, set[Range]], dict[Range, bytes]]
    ) -> dict[UUID, dict[Range, bytes]]:
        """A crawl of a site that changes draws on many lenders, so they are read at once."""
        ranges: dict[UUID, set[Range]] = defaultdict(set)
        for lender_id, offset, length in extents:
            ranges[lender_id].add((offset, length))
        each: Callable[..., Iterable[dict[Range, bytes]]] = self._readers.map
        found = (each if len(ranges) > 1 else map)(read, ranges, ranges.values())
        return dict(zip(ranges, found, strict=True))

    def _from_lender(self, org_id: UUID, lender_id: UUID, ranges: set[Range]) -> dict[Range, bytes]:
        """A trim records its remnant before it deletes the old object, so a reader can follow."""
        lender = self._known.get((org_id, lender_id))
        while True:
            if lender:
                with suppress(ObjectMissing):
                    return self._read_ranges(lender, ranges)
            current = self._lenders.find_from_thread(org_id, lender_id)
            if current is None or (lender and current.location == lender.location):
                raise ObjectMissing(lender.location.key if lender else str(lender_id))
            if len(self._known) >= KNOWN_LENDERS:
                self._known.clear()
            lender = self._known[org_id, lender_id] = current

    def _read_ranges(self, lender: Lender, ranges: set[Range]) -> dict[Range, bytes]:
        """Leaves out those that were trimmed away."""
        kept, found = self.kept_by(lender), dict[Range, bytes]()
        placed = sorted((at, it) for it in ranges if (at := kept.place_of(*it)) is not None)
        for group in _neighbours(placed):
            start, stop = group[0][0], max(at + length for at, (_, length) in group)
            data = self._fetch(lender.location, start, stop)
            found |= {it: data[at - start : at - start + it[1]] for at, it in group}
        return found

    def _fetch(self, location: Location, start: int, stop: int) -> bytes:
        return b"".join(self._storages.of(location).read(location.key, start, stop))


def _batches(extents: Iterable[Extent]) -> Iterator[list[Extent]]:
    """Cuts extents into lists that fit into memory."""
    batch, room = [], BATCH_BYTES
    for lender_id, offset, length in extents:
        stop = offset + length
        while offset < stop:
            batch.append(Extent(lender_id, offset, taken := min(stop - offset, room)))
            offset, room = offset + taken, room - taken
            if not room:
                yield batch
                batch, room = [], BATCH_BYTES
    if batch:
        yield batch


def _neighbours(placed: list[tuple[int, Range]]) -> Iterator[list[tuple[int, Range]]]:
    """Groups the ranges that one request should read."""
    group: list[tuple[int, Range]] = []
    end = 0
    for at, wanted in placed:
        if group and (at > end + GAP_BYTES or at > group[0][0] + 2 * BATCH_BYTES):
            yield group
            group = []
        group.append((at, wanted))
        end = max(end, at + wanted[1])
    if group:
        yield group
