"""Reads from an index's folder what tantivy's Python binding does not tell."""

import struct
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
from isal import isal_zlib

_TRAILER = struct.Struct("<II")


def segments_with_deletions(folder: Path) -> set[int]:
    """Finds the segments that hold deleted documents, by their number in a fresh searcher."""
    return {number for number, it in enumerate(_segments(folder)) if it["deletes"]}


def verify_checksums(folder: Path) -> None:
    """Raises ValueError if a file has changed, which would give wrong results for ever."""
    for segment in _segments(folder):
        for path in folder.glob(segment["segment_id"].replace("-", "") + ".*"):
            with suppress(ValueError, KeyError, OSError):
                if _is_whole(path):
                    continue
            raise ValueError(f"{path.name} is damaged")


def _segments(folder: Path) -> list[dict[str, Any]]:
    return list(orjson.loads((folder / "meta.json").read_bytes())["segments"])


def _is_whole(path: Path) -> bool:
    """Checks a file against the CRC in its trailer: JSON, then its length and a magic number."""
    with path.open("rb") as file:
        file.seek(-_TRAILER.size, 2)
        length, _ = _TRAILER.unpack(file.read())
        left = file.seek(-_TRAILER.size - length, 2)
        expected, crc = orjson.loads(file.read(length))["crc"], 0
        file.seek(0)
        while chunk := file.read(min(left, 2**20)):
            crc, left = isal_zlib.crc32(chunk, crc), left - len(chunk)
    return bool(crc == expected)
