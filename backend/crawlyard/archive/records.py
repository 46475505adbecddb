"""Reads WARC records from any tool, one at a time, and the HTTP messages in them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from warcio.statusandheaders import StatusAndHeadersParser

from crawlyard.archive.untrusted import CHUNK_BYTES, ENTRY_BYTES, Allowance, BadArchive, CutShort

MAX_HEAD_BYTES = 2**20
_VERSION = re.compile(rb"WARC/\d\.\d+\s*")
_HEAD_END = re.compile(rb"\r?\n\r?\n")
_STATUS = re.compile(rb"HTTP/\S+ +(\d{3})")
_METHOD = re.compile(rb"([A-Z]{3,20}) \S")
_CHUNK_SIZE = re.compile(rb"(?:\r?\n)?([0-9a-fA-F]{1,15})[ \t]*(?:;[^\n]{0,200})?\r?\n")
_MAX_CHUNK_LINE = 256


@dataclass(frozen=True, slots=True)
class HttpHead:
    status: int | None
    method: str | None
    headers: list[tuple[str, str]]
    length: int

    def get(self, name: str) -> str:
        """`name` is in lower case."""
        return next((value for key, value in self.headers if key.lower() == name), "")

    @property
    def is_chunked(self) -> bool:
        return "chunked" in self.get("transfer-encoding").lower()


class Record:
    """Its block can be read once, and only until the next record is asked for."""

    def __init__(self, head: bytes, stream: IO[bytes]) -> None:
        self.head = head
        self.fields = {name.lower(): value for name, value in head_fields(head)}
        self.type = self.fields.get("warc-type", "").lower()
        self.url = self.fields.get("warc-target-uri", "").removeprefix("<").removesuffix(">")
        length = self.fields.get("content-length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            raise BadArchive(f"{self} has no valid Content-Length")
        self.length = self._left = int(length)
        self._stream = stream

    def __str__(self) -> str:
        name = self.url or self.fields.get("warc-record-id", "")
        return f"the {self.type:.20} record {name:.300}".strip()

    def read(self, size: int) -> bytes:
        wanted = min(size, self._left)
        data = self._stream.read(wanted)
        if len(data) < wanted:
            raise CutShort(f"it is cut short in {self}")
        self._left -= wanted
        return data

    def rest(self) -> Iterator[bytes]:
        while self._left:
            yield self.read(CHUNK_BYTES)

    def http_head(self, start: bytes) -> HttpHead | None:
        """`start` is the beginning of the block. None if the block is not an HTTP message."""
        opening = (_METHOD if self.type == "request" else _STATUS).match(start)
        if self.type not in ("request", "response", "revisit") or not opening:
            return None
        end = _HEAD_END.search(start, 0, MAX_HEAD_BYTES)
        head = start[: end.end() if end else MAX_HEAD_BYTES]
        if self.type == "request":
            return HttpHead(None, opening[1].decode(), head_fields(head), len(head))
        return HttpHead(int(opening[1]), None, head_fields(head), len(head))


def read_records(stream: IO[bytes], allowance: Allowance | None = None) -> Iterator[Record]:
    """`stream` is already inflated."""
    last: Record | None = None
    while line := stream.readline(100):
        if allowance:
            allowance.spend(ENTRY_BYTES)
        if not line.strip():
            continue
        if not _VERSION.fullmatch(line):
            if last is None:
                raise BadArchive("it is not a WARC: it does not start with a WARC record")
            if b"WARC/1.".startswith(line):
                raise CutShort(f"it is cut short after {last}")
            raise BadArchive(
                f"no record follows {last}: its Content-Length is wrong, "
                "as happens when a WARC is saved or transferred as text"
            )
        last = Record(_read_head(line, stream, last), stream)
        yield last
        for _ in last.rest():
            pass


def unchunked(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Many tools store a body without its framing and keep the header. That passes unchanged."""
    source = iter(pieces)
    data, at, framed = b"", 0, False
    while True:
        while len(data) - at < _MAX_CHUNK_LINE and (more := next(source, None)) is not None:
            data, at = data[at:] + more, 0
        line = _CHUNK_SIZE.match(data, at)
        if not line and not framed:
            yield data
            yield from source
        if not line or not (left := int(line[1], 16)):
            return
        at, framed = line.end(), True
        while left > len(data) - at:
            yield data[at:]
            left -= len(data) - at
            if (more := next(source, None)) is None:
                return
            data, at = more, 0
        yield data[at : at + left]
        at += left


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()[:200]


def _read_head(first: bytes, stream: IO[bytes], last: Record | None) -> bytes:
    head, line = bytearray(first), first
    while line.strip():
        line = stream.readline(MAX_HEAD_BYTES)
        head += line
        if len(head) > MAX_HEAD_BYTES:
            raise BadArchive(f"a record's header is longer than {MAX_HEAD_BYTES} bytes")
        if not line.endswith(b"\n"):
            raise CutShort(f"it is cut short {f'after {last}' if last else 'in its first record'}")
    return bytes(head)


def head_fields(head: bytes) -> list[tuple[str, str]]:
    """Reads the fields of a WARC or an HTTP head, which are all its lines but the first."""
    text = StatusAndHeadersParser.decode_header(head)  # As the tools that write indexes read it.
    lines = re.sub(r"\n[ \t]+", " ", text.replace("\r\n", "\n")).split("\n")[1:]
    parts = (line.partition(":") for line in lines)
    return [(name.strip(), value.strip()) for name, colon, value in parts if colon]
