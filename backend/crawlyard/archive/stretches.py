"""Inflates a WARC or an ARC that may be damaged, and goes on at the next sound gzip member.

A stretch is a run of content that no record reaches beyond. It ends at damage, and before a gzip
member that begins with a record. Other members belong to it, since some tools cut them anywhere.
"""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Generator, Iterator
from contextlib import suppress
from enum import Enum
from typing import IO

from isal import isal_zlib

from crawlyard.archive.arc import ARC_LINE
from crawlyard.archive.gzip_members import GzipMember, occurrences
from crawlyard.archive.untrusted import (
    ENTRY_BYTES,
    GZIP_MAGIC,
    Allowance,
    BadArchive,
    chunks_of,
    reading,
)

WARC_LINE = re.compile(rb"WARC/\d\.\d+", re.I)
_PIECE_BYTES = 2**16
_PADDING = b"\0\r\n\t "


class End(Enum):
    """Why a stretch ends."""

    SOUND = "sound"
    CUT = "cut"
    CORRUPT = "corrupt"
    STRAY = "stray"
    """Bytes follow that are not compressed data at all."""


def starts_record(data: bytes) -> bool:
    return bool(WARC_LINE.match(data) or ARC_LINE.match(data))


class Stretches:
    """Reads one stretch at a time, as if it were a file."""

    def __init__(self, file: IO[bytes], allowance: Allowance) -> None:
        self.end: End | None = End.SOUND
        """None until a read has met the end of the stretch."""
        self._pieces = _pieces(file, allowance)
        self._data, self._at = b"", 0

    def advance(self) -> bool:
        """Begins the next stretch, if there is one."""
        first = next(self._pieces, None)
        self._data, self._at = first if isinstance(first, bytes) else b"", 0
        self.end = first if isinstance(first, End) else None
        return first is not None

    def read(self, size: int) -> bytes:
        parts = []
        while size and self._fill():
            parts.append(part := self._data[self._at : self._at + size])
            self._at, size = self._at + len(part), size - len(part)
        return b"".join(parts)

    def readline(self, limit: int) -> bytes:
        line = b""
        while len(line) < limit and not line.endswith(b"\n") and self._fill():
            stop = self._data.find(b"\n", self._at) + 1 or len(self._data)
            line += self.read(min(stop - self._at, limit - len(line)))
        return line

    def unread(self, data: bytes) -> None:
        """Puts back the bytes that were read last."""
        if len(data) <= self._at:
            self._at -= len(data)
        else:
            self._data, self._at = data + self._data[self._at :], 0

    def _fill(self) -> bool:
        while self._at == len(self._data) and self.end is None:
            if isinstance(piece := next(self._pieces), End):
                self.end = piece
            else:
                self._data, self._at = piece, 0
        return self._at < len(self._data)


def _pieces(file: IO[bytes], allowance: Allowance) -> Iterator[bytes | End]:
    size, offset = file.seek(0, 2), 0
    while offset < size:
        allowance.spend(ENTRY_BYTES)
        file.seek(offset)
        start = file.read(1024)
        if start.startswith(GZIP_MAGIC):
            member = GzipMember(file, offset)
            if fault := (yield from _inflate(member, file, offset, allowance)):
                yield fault
                offset = _next_member(file, offset + 1, allowance) or size
            else:
                offset = member.end
        elif rest := start.lstrip(_PADDING):
            if len(rest) < len(start):
                offset += len(start) - len(rest)
            elif starts_record(start) or not offset:
                yield End.SOUND
                file.seek(offset + len(start) - len(start.removeprefix(BOM_UTF8)))
                for chunk in chunks_of(file):
                    allowance.spend(len(chunk))
                    yield chunk
                break
            else:
                yield End.STRAY
                offset = _next_member(file, offset, allowance) or size
        else:
            offset += len(start)
    yield End.SOUND


def _inflate(
    member: GzipMember, file: IO[bytes], offset: int, allowance: Allowance
) -> Generator[bytes | End, None, End | None]:
    """Yields a member's content, and returns what was wrong with it, if anything."""
    is_first = True
    try:
        while piece := member.read(_PIECE_BYTES):
            allowance.spend(len(piece))
            if is_first and starts_record(piece.lstrip(b"\r\n")):
                yield End.SOUND
            is_first = False
            yield piece
    except EOFError:
        return End.CUT
    except isal_zlib.error:  # type: ignore[misc]
        if is_first:
            yield End.SOUND
            yield _opening(file, offset)
        return End.CORRUPT
    return None


def _opening(file: IO[bytes], offset: int) -> bytes:
    """Inflates a corrupt member byte by byte up to its fault, for the name of its record."""
    file.seek(offset)
    inflater, opening = zlib.decompressobj(31), bytearray()
    with suppress(zlib.error):
        for byte in file.read(2048):
            opening += inflater.decompress(bytes([byte]))
    return bytes(opening[:_PIECE_BYTES])


def _next_member(file: IO[bytes], start: int, allowance: Allowance) -> int | None:
    for offset in occurrences(file, GZIP_MAGIC + b"\x08", start):
        allowance.spend(ENTRY_BYTES)
        with suppress(BadArchive), reading():
            if starts_record(GzipMember(file, offset).read(_PIECE_BYTES) or b""):
                return offset
    return None
