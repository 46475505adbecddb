"""Reads the indexes of a WACZ from any tool: CDXJ, plain or in blocks, and classic CDX."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from typing import IO, Any
from urllib.parse import quote

import orjson
from ada_url import normalize_url

from crawlyard.archive.digests import Digest
from crawlyard.archive.package import Package
from crawlyard.archive.untrusted import Allowance, BadArchive, inflated, lines_of, reading

MAX_LINE_BYTES = 2**20
MAX_POINTER_BYTES = 64 * 2**20
MAX_BLOCK_BYTES = 32 * 2**20
# A key from another tool can hold spaces.
_CDXJ = re.compile(rb"(.*?) (\d{4,20}) (\{.*)", re.S)
_CLASSIC = ("", "", "url", "mime", "status", "digest", "", "", "length", "offset", "filename")
# Other tools add fields from the request, such as its cookies and its referrer.
_FOR_REPLAY = ("url", "mime", "status", "digest", "method", "requestBody", "redacted", "readable")


@dataclass(frozen=True, slots=True)
class Entry:
    """One line of an index: what a record holds, and where it lies."""

    key: bytes
    timestamp: str
    url: str
    mime: str
    status: int | None
    digest: str
    method: str
    warc: str
    """The member that holds the record."""
    offset: int
    length: int
    is_carried: bool = False
    is_readable_copy: bool = False

    @property
    def time(self) -> datetime | None:
        digits = self.timestamp + "00000101000000000"[len(self.timestamp) :]
        try:
            return datetime.strptime(digits, "%Y%m%d%H%M%S%f").replace(tzinfo=UTC)
        except ValueError:
            return None


@dataclass(frozen=True, slots=True)
class Block:
    """One gzip member of a block-compressed index, as its `.idx` file points to it."""

    first: bytes
    """The key and the timestamp of its first line."""
    member: str
    offset: int
    length: int
    digest: Digest | None


def canonical(url: str) -> str:
    """Spells a URL as a browser would ask for it, and so without white space."""
    with suppress(ValueError):
        url = normalize_url(url) if url[:4].lower() == "http" else url
    return re.sub(r"\s", lambda it: quote(it[0]), url)


def index_names(package: Package) -> list[str]:
    return package.named("indexes/", ".cdx", ".cdxj", ".cdx.gz", ".cdxj.gz")


def index_lines(file: IO[bytes], allowance: Allowance | None = None) -> Iterator[bytes]:
    """Yields the lines of an index that name records, leaving out its header lines."""
    for line in lines_of(inflated(file, allowance), MAX_LINE_BYTES, allowance):
        if line and not line.startswith((b"!", b"CDX ")):
            yield line


def parse_entry(line: bytes) -> Entry:
    key, timestamp, fields = _split(line)
    url, filename = fields.get("url"), fields.get("filename")
    offset, length = _number(fields.get("offset")), _number(fields.get("length"))
    if not (isinstance(url, str) and isinstance(filename, str)) or offset is None or not length:
        raise BadArchive(f"a line lacks its url, filename, offset or length: {_shown(line)}")
    return Entry(
        key=key,
        timestamp=timestamp,
        url=url,
        mime=str(fields.get("mime") or ""),
        status=_number(fields.get("status")),
        digest=str(fields.get("digest") or ""),
        method=str(fields.get("method") or "GET").upper(),
        warc=f"archive/{filename.removeprefix('archive/')}",
        offset=offset,
        length=length,
        is_carried=fields.get("carried") is True,
        is_readable_copy=fields.get("readable") is True,
    )


def moved_line(line: bytes, filename: str, offset: int, length: int, mime: str = "") -> bytes:
    """Rewrites a line as CDXJ for its record's new place, with only what replay needs."""
    key, timestamp, fields = _split(line)
    kept = {name: it for name, it in fields.items() if name in _FOR_REPLAY}
    place = {"filename": filename, "offset": offset, "length": length}
    kept |= {"mime": mime} if mime else {}
    return b"%s %s %s\n" % (key, timestamp.encode(), orjson.dumps(kept | place))


def read_pointers(package: Package, name: str) -> list[Block]:
    """Reads the blocks that the `.idx` file `name` points to."""
    data = package.read(name, MAX_POINTER_BYTES)
    with reading(name):
        return parse_pointers(data, name)


def parse_pointers(data: bytes, name: str) -> list[Block]:
    folder, filename = posixpath.split(name.removesuffix(".idx") + ".cdx.gz")
    blocks = []
    for line in filter(None, map(bytes.strip, BytesIO(data))):
        if line.startswith(b"!"):
            filename = _object(line[line.find(b"{") :]).get("filename") or filename
            continue
        key, timestamp, fields = _split(line)
        offset, length = _number(fields.get("offset")), _number(fields.get("length"))
        if offset is None or not length or length > MAX_BLOCK_BYTES:
            raise BadArchive(f"a line lacks a usable offset or length: {_shown(line)}")
        member = f"{folder}/{fields.get('filename') or filename}"
        first = b"%s %s" % (key, timestamp.encode())
        blocks.append(Block(first, member, offset, length, Digest.parse(fields.get("digest"))))
    return blocks


def block_lines(packed: bytes) -> list[bytes]:
    return list(index_lines(BytesIO(packed), Allowance(MAX_BLOCK_BYTES)))


def _split(line: bytes) -> tuple[bytes, str, dict[str, Any]]:
    """Splits a CDXJ or CDX line into its key, its timestamp and its fields."""
    if parts := _CDXJ.match(line):
        return parts[1], parts[2].decode(), _object(parts[3])
    words = line.decode(errors="replace").split()
    if len(words) != len(_CLASSIC):
        raise BadArchive(f"a line is neither CDXJ nor CDX: {_shown(line)}")
    return words[0].encode(), words[1], dict(zip(_CLASSIC, words, strict=True))


def _object(text: bytes) -> dict[str, Any]:
    try:
        value = orjson.loads(text.decode(errors="replace"))
    except orjson.JSONDecodeError:
        return {}
    return value if isinstance(value, dict) else {}


def _number(value: object) -> int | None:
    return int(str(value)) if re.fullmatch("[0-9]{1,18}", str(value)) else None


def _shown(line: bytes) -> str:
    return line[:120].decode(errors="replace")
