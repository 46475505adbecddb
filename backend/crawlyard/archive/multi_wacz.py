"""Lays out a multi-WACZ without reading the files in it.

Every member is stored and its CRC is known, so each byte's place is known too. That gives a
download its Content-Length and lets it resume anywhere, which a streaming ZIP writer cannot.
"""

import struct
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import orjson

from crawlyard import SOFTWARE
from crawlyard.archive.package import is_from_crawlyard

_VERSION, _MADE_ON_UNIX, _UTF8_NAMES, _JANUARY_1980 = 45, 3 << 8, 1 << 11, 0x21
_SEE_ZIP64 = 0xFFFFFFFF


@dataclass(frozen=True)
class InnerWacz:
    """A stored WACZ that becomes a member of the multi-WACZ."""

    name: str
    key: str
    size: int
    crc: int
    sha256: str
    series: int | None = None
    """Shared by the files of a patched crawl. A later one's page replaces an earlier one's."""


@dataclass(frozen=True)
class Span:
    """A range of a stored object."""

    key: str
    start: int
    stop: int

    def __len__(self) -> int:
        return self.stop - self.start


Piece = bytes | Span


def lay_out(files: Sequence[InnerWacz], details: dict[str, Any]) -> list[Piece]:
    """The pieces of a multi-WACZ in order: its own bytes, and spans of the stored files."""
    resources = [
        {"name": file.name, "path": file.name, "hash": f"sha256:{file.sha256}", "bytes": file.size}
        | ({} if file.series is None else {"series": file.series})
        for file in files
    ]
    manifest = orjson.dumps(
        {"profile": "multi-wacz-package", "software": SOFTWARE, **details, "resources": resources},
        option=orjson.OPT_INDENT_2,
    )
    members: list[tuple[str, int, Piece]] = [
        *((file.name, file.crc, Span(file.key, 0, file.size)) for file in files),
        ("datapackage.json", zlib.crc32(manifest), manifest),
    ]
    pieces: list[Piece] = []
    directory, offset = b"", 0
    for name, crc, content in members:
        local, central = _headers(name.encode(), crc, len(content), offset)
        pieces += [local, content]
        directory += central
        offset += len(local) + len(content)
    return [*pieces, directory + _end(len(members), len(directory), offset)]


def series_in(manifest: dict[str, Any]) -> dict[str, int]:
    """Reads the series of those members of a multi-WACZ that have one. One crawl's all do."""
    resources = manifest.get("resources")
    listed = resources if isinstance(resources, list) else []
    marks = {str(it.get("path")): it.get("series") for it in listed if isinstance(it, dict)}
    if manifest.get("type") == "crawl" and is_from_crawlyard(manifest):
        return dict.fromkeys(marks, 0)
    return {name: series for name, series in marks.items() if isinstance(series, int)}


def cut(pieces: Sequence[Piece], start: int, stop: int) -> Iterator[Piece]:
    """The pieces that make up the bytes from `start` up to `stop`."""
    for piece in pieces:
        low, high = max(start, 0), min(stop, len(piece))
        if low < high and isinstance(piece, bytes):
            yield piece[low:high]
        elif low < high and isinstance(piece, Span):
            yield Span(piece.key, piece.start + low, piece.start + high)
        start, stop = start - len(piece), stop - len(piece)


def _headers(name: bytes, crc: int, size: int, offset: int) -> tuple[bytes, bytes]:
    shared = struct.pack(
        "<5H3IH", _VERSION, _UTF8_NAMES, 0, 0, _JANUARY_1980, crc, _SEE_ZIP64, _SEE_ZIP64, len(name)
    )
    sizes = struct.pack("<2H2Q", 1, 16, size, size)
    local = b"PK\3\4" + shared + struct.pack("<H", len(sizes)) + name + sizes
    place = struct.pack("<2H3Q", 1, 24, size, size, offset)
    central = (
        struct.pack("<4sH", b"PK\1\2", _MADE_ON_UNIX | _VERSION)
        + shared
        + struct.pack("<4H2I", len(place), 0, 0, 0, 0o100644 << 16, _SEE_ZIP64)
        + name
        + place
    )
    return local, central


def _end(count: int, size: int, offset: int) -> bytes:
    return (
        struct.pack(
            "<4sQ2H2I4Q", b"PK\6\6", 44, _VERSION, _VERSION, 0, 0, count, count, size, offset
        )
        + struct.pack("<4sIQI", b"PK\6\7", 0, offset + size, 1)
        + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 0xFFFF, 0xFFFF, _SEE_ZIP64, _SEE_ZIP64, 0)
    )
