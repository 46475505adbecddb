"""The layouts of stored objects that hold only some of a file's bytes.

A **thin** object is a WACZ without the ranges that other objects have, followed by its `FileMap`.
A **remnant** is what others still need of a deleted file's object, followed by its `KeptRanges`.
"""

import zlib
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple, Self
from uuid import UUID

import orjson

from crawlyard.archive.untrusted import BadArchive


class Extent(NamedTuple):
    """A range of the object that a file was first stored as. Trimming does not change it."""

    lender: UUID
    offset: int
    length: int


class FileMap:
    """Says which object holds each byte of a WACZ."""

    def __init__(self, file_id: UUID) -> None:
        self.lenders = {file_id: 0}
        """Each with its number. The first is the file itself."""
        self.has_holes = False
        self._ids = [file_id]
        self._size = self._own_size = 0
        self._starts, self._numbers, self._offsets = array("Q"), array("I"), array("Q")

    def keep_up_to(self, stop: int) -> None:
        """Notes that the file's own object has all further bytes before `stop`."""
        if stop > self._size:
            length = stop - self._size
            self._append(0, self._own_size, length)
            self._own_size += length

    def add_hole(self, start: int, extents: Iterable[Extent]) -> None:
        """Notes that the bytes from `start` are stored already. Holes are added in order."""
        assert start >= self._size
        self.keep_up_to(start)
        self.has_holes = True
        for lender, offset, length in extents:
            if lender not in self.lenders:
                self.lenders[lender] = len(self._ids)
                self._ids.append(lender)
            self._append(self.lenders[lender], offset, length)

    def extents(self, start: int = 0, stop: int | None = None) -> Iterator[Extent]:
        stop = self._size if stop is None else min(stop, self._size)
        at = bisect_right(self._starts, start) - 1
        while start < stop:
            end = min(self._starts[at + 1], stop) if at + 1 < len(self._starts) else stop
            offset = self._offsets[at] + start - self._starts[at]
            yield Extent(self._ids[self._numbers[at]], offset, end - start)
            start, at = end, at + 1

    def to_bytes(self) -> bytes:
        """Each offset counts from where its lender's last extent ended, which is mostly near."""
        ends, numbers = [0] * len(self._ids), list[int]()
        for lender, offset, length in self.extents():
            number = self.lenders[lender]
            numbers += (number, offset - ends[number], length)
            ends[number] = offset + length
        return _packed([self._ids, numbers])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        ids, numbers = _unpacked(data)
        found = cls(UUID(ids[0]))
        found._ids = list(map(UUID, ids))
        found.lenders = {it: number for number, it in enumerate(found._ids)}
        ends = [0] * len(ids)
        for number, step, length in zip(*[iter(numbers)] * 3, strict=True):
            found._append(number, ends[number] + step, length)
            ends[number] += step + length
        return found

    def _append(self, number: int, offset: int, length: int) -> None:
        goes_on = self._starts and self._numbers[-1] == number
        if not (goes_on and self._offsets[-1] + self._size - self._starts[-1] == offset):
            self._starts.append(self._size)
            self._numbers.append(number)
            self._offsets.append(offset)
        self._size += length


class KeptRanges:
    """The ranges of an object that its remnant holds, one after another."""

    def __init__(self, ranges: Iterable[tuple[int, int]]) -> None:
        """Takes offsets and lengths, in any order. They may overlap."""
        self._starts, self._lengths = array("Q"), array("Q")
        for start, length in sorted(ranges):
            if self._starts and start <= self._starts[-1] + self._lengths[-1]:
                self._lengths[-1] = max(self._lengths[-1], start + length - self._starts[-1])
            else:
                self._starts.append(start)
                self._lengths.append(length)
        self._places = array("Q", accumulate(self._lengths, initial=0))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self._starts, self._lengths, strict=True)

    @property
    def size(self) -> int:
        return self._places[-1]

    def place_of(self, offset: int, length: int) -> int | None:
        """Finds a range in the remnant. None if any of it was trimmed away."""
        at = bisect_right(self._starts, offset) - 1
        if at < 0 or offset + length > self._starts[at] + self._lengths[at]:
            return None
        return self._places[at] + offset - self._starts[at]

    def to_bytes(self) -> bytes:
        return _packed([list(self._starts), list(self._lengths)])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(zip(*_unpacked(data), strict=True))


def _packed(lists: list[Iterable[object]]) -> bytes:
    return zlib.compress(orjson.dumps(lists))


def _unpacked(data: bytes) -> list[list]:  # type: ignore[type-arg]
    try:
        return list(orjson.loads(zlib.decompress(data)))
    except zlib.error:
        raise BadArchive("the list of its stored ranges is damaged") from None
