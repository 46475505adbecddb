"""Reads a WARC's gzip members one by one, which gzip's own reader does not tell apart."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

from isal import isal_zlib

from crawlyard.archive.untrusted import CHUNK_BYTES, BadArchive, reading
from crawlyard.archive.warc import GZIP

_READ_BYTES = 2**15
_MEMBER_START = b"\x1f\x8b\x08"


class GzipMember(io.RawIOBase):
    """The inflated content of the one gzip member that begins at `start`."""

    def __init__(self, file: IO[bytes], start: int) -> None:
        self._file = file
        self._at = start
        self._inflater = isal_zlib.decompressobj(GZIP)

    @property
    def end(self) -> int:
        """The offset at which the member ends, which is known once all of it is read."""
        return self._at - len(self._inflater.unused_data)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail
            if not packed:
                self._file.seek(self._at)
                packed = self._file.read(_READ_BYTES)
                self._at += len(packed)
            if data := self._inflater.decompress(packed, len(buffer)):
                buffer[: len(data)] = data
                return len(data)
            if not packed and not self._inflater.eof:
                raise EOFError
        return 0


def next_record_member(file: IO[bytes], start: int) -> int | None:
    """The offset of the next member that holds a record, where reading can go on after damage."""
    for offset in occurrences(file, _MEMBER_START, start):
        with suppress(BadArchive), reading():
            if GzipMember(file, offset).read(5) == b"WARC/":
                return offset
    return None


def occurrences(file: IO[bytes], mark: bytes, start: int) -> Iterator[int]:
    """Yields each offset from `start` on at which the file has `mark`."""
    size = 4096  # The next record is usually near.
    while True:
        file.seek(start)
        data, at = file.read(size), -1
        while (at := data.find(mark, at + 1)) >= 0:
            yield start + at
        if len(data) < size:
            return
        start, size = start + size - len(mark) + 1, min(2 * size, CHUNK_BYTES)
