"""Compresses payloads and texts apart from what surrounds them, so that files can share them.

A deflate stream may be joined from pieces that were compressed alone. The same payload then gives
the same bytes in every WACZ, whatever its record's URL, date and headers.
"""

import hashlib
import struct
from collections.abc import Callable, Iterable
from typing import NamedTuple

from isal import isal_zlib

MIN_PART_BYTES = 200
"""To keep track of a smaller one costs more than it saves."""
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_RAW = -15


class Part(NamedTuple):
    """A range of bytes that another file may hold too."""

    offset: int
    length: int
    key: str
    """The SHA-256 of those bytes."""

    def moved(self, shift: int) -> "Part":
        return Part(self.offset + shift, self.length, self.key)


class RecordParts(NamedTuple):
    """A record's gzip member, and its payload within that."""

    whole: Part
    payload: Part


def write_in_parts(
    write: Callable[[bytes], object], head: bytes, payload: Iterable[bytes]
) -> RecordParts:
    """Writes a record as one gzip member. Equal payloads must come in equal chunks."""
    whole, own = hashlib.sha256(), hashlib.sha256()
    crc, size, length = isal_zlib.crc32(head), len(head), 0
    write(start := _GZIP_HEADER + _deflated_alone(head))
    whole.update(start)

    def add(packed: bytes) -> None:
        nonlocal length
        write(packed)
        whole.update(packed)
        own.update(packed)
        length += len(packed)

    compressor = isal_zlib.compressobj(2, isal_zlib.DEFLATED, _RAW)
    for chunk in payload:
        crc, size = isal_zlib.crc32(chunk, crc), size + len(chunk)
        add(compressor.compress(chunk))
    add(compressor.compress(b"\r\n\r\n") + compressor.flush())
    write(end := struct.pack("<2I", isal_zlib.crc32(b"\r\n\r\n", crc), (size + 4) % 2**32))
    whole.update(end)
    return RecordParts(
        Part(0, len(start) + length + len(end), whole.hexdigest()),
        Part(len(start), length, own.hexdigest()),
    )


class Shareable(bytes):
    """A chunk of a ZIP member that is to be compressed alone."""


class PartDeflater:
    """Compresses a ZIP member that begins at `offset`, and reports where each `Shareable` lies."""

    def __init__(self, offset: int, report: Callable[[Part], None]) -> None:
        self._offset = offset
        self._report = report
        self._rest = isal_zlib.compressobj(2, isal_zlib.DEFLATED, _RAW)

    def compress(self, data: bytes) -> bytes:
        if isinstance(data, Shareable):
            # After a full flush, nothing refers back across the part.
            before, own = self._rest.flush(isal_zlib.Z_FULL_FLUSH), _deflated_alone(data)
            key = hashlib.sha256(own).hexdigest()
            self._report(Part(self._offset + len(before), len(own), key))
            packed = before + own
        else:
            packed = self._rest.compress(data)
        self._offset += len(packed)
        return packed

    def flush(self) -> bytes:
        return self._rest.flush()


def _deflated_alone(data: bytes) -> bytes:
    """Gives deflate blocks that end on a byte, and that others may follow."""
    compressor = isal_zlib.compressobj(2, isal_zlib.DEFLATED, _RAW)
    return compressor.compress(data) + compressor.flush(isal_zlib.Z_SYNC_FLUSH)
