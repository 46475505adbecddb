"""Finds where each record of a WARC or an ARC really begins and ends, whatever its header says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

from crawlyard.archive.arc import ARC_LINE, warc_head
from crawlyard.archive.digests import Digest, DigestCheck
from crawlyard.archive.records import MAX_HEAD_BYTES, head_fields
from crawlyard.archive.stretches import WARC_LINE, End, Stretches, starts_record
from crawlyard.archive.untrusted import CHUNK_BYTES, ENTRY_BYTES, Allowance

HELD_BYTES = 16 * 2**20
"""A block up to this size is held in memory until its true length is known."""
_LINE_BYTES = 2**15
_RECORD_END = b"\r\n\r\n"
_SWALLOWED_WARC = re.compile(rb"(?:\r\n\r\n)?WARC/\d\.\d+\r?\n[\w-]+:")
_SWALLOWED_ARC = re.compile(rb"\n(?=https?://\S+ [\d.]+ \d{14} )")
_HTTP_HEAD = re.compile(rb"HTTP/.*?\r?\n\r?\n", re.S)


@dataclass(frozen=True, slots=True)
class Head:
    """A record's header, in WARC's form."""

    data: bytes
    fields: dict[str, str]
    is_whole: bool = True
    is_from_arc: bool = False

    @property
    def stated_length(self) -> int | None:
        text = self.fields.get("content-length", "")
        return int(text) if re.fullmatch(r"\+?[0-9]{1,18}", text) else None

    @property
    def is_held(self) -> bool:
        return self.stated_length is not None and self.stated_length <= HELD_BYTES


@dataclass(frozen=True, slots=True)
class Gap:
    """What lies between one record and the next."""

    stray_bytes: int
    end: End | None
    """Of the stretch, if no further record is in it."""


@dataclass(frozen=True, slots=True)
class Block:
    """What follows a header."""

    length: int
    gap: Gap
    fails_digest: bool = False
    data: bytes | None = None
    """None unless it was held."""


class RecordBounds:
    """Walks a file. After each head, the caller takes its block or reads past it."""

    def __init__(self, file: IO[bytes], allowance: Allowance) -> None:
        self.source = Stretches(file, allowance)
        self._allowance = allowance

    def heads(self) -> Iterator[Head | Gap]:
        """Yields each record's head, and what stands before the first one of a stretch."""
        while self.source.advance():
            yield self.skip_gap()
            while line := self.source.readline(_LINE_BYTES):
                self._allowance.spend(ENTRY_BYTES)
                yield self._head(line)

    def take_block(self, head: Head) -> Block:
        stated = head.stated_length
        if stated is None:
            gap = self.skip_gap(counts_blanks=True)
            return Block(gap.stray_bytes, Gap(0, gap.end))
        if head.is_held:
            data = self._held_block(head, stated)
            return Block(len(data), self.skip_gap(), _fails_digest(head, iter([data])), data)
        length = 0

        def chunks() -> Iterator[bytes]:
            nonlocal length
            while chunk := self.source.read(min(stated - length, CHUNK_BYTES)):
                length += len(chunk)
                yield chunk

        fails_digest = _fails_digest(head, chunks())
        return Block(length, self.skip_gap(), fails_digest)

    def skip_gap(self, *, counts_blanks: bool = False) -> Gap:
        """Reads up to the next record, or to the end of the stretch."""
        seen = stray = blanks = 0
        while line := self.source.readline(_LINE_BYTES):
            self._allowance.spend(ENTRY_BYTES // 16)
            if starts_record(line):
                self.source.unread(line)
                return Gap(stray, None)
            seen += len(line)
            if line.strip(b"\0\r\n\t "):
                stray = seen - blanks - len(line) + len(line.rstrip(b"\r\n"))
            elif not (stray or counts_blanks):
                blanks = seen
        return Gap(stray, self.source.end)

    def _head(self, line: bytes) -> Head:
        if not WARC_LINE.match(line) and (arc := ARC_LINE.match(line)):
            self.source.unread(start := self.source.read(5))
            data = warc_head(arc, start)
            return Head(data, _fields(data), is_from_arc=True)
        lines, size = [line], 0
        while line.strip() and line.endswith(b"\n") and size < MAX_HEAD_BYTES:
            lines.append(line := self.source.readline(MAX_HEAD_BYTES))
            size += len(line)
        data = b"".join(lines)
        is_whole = line.endswith(b"\n") and not line.strip() and len(data) <= MAX_HEAD_BYTES
        return Head(data, _fields(data), is_whole)

    def _held_block(self, head: Head, stated: int) -> bytes:
        data = self.source.read(stated)
        after = self.source.read(8)
        if after.strip():
            after += self.source.readline(_LINE_BYTES)
        self.source.unread(after)
        if len(data) == stated and (not after.strip() or starts_record(after.lstrip())):
            return data
        # A length that is too great takes in the start of the next record.
        swallowed = _SWALLOWED_ARC if head.is_from_arc else _SWALLOWED_WARC
        if (found := swallowed.search(data + after)) and found.start() < len(data):
            self.source.unread(data[found.start() :])
            return data[: found.start()]
        return data if len(data) == stated else data.removesuffix(_RECORD_END)


def _fields(head: bytes) -> dict[str, str]:
    return {name.lower(): value for name, value in head_fields(head)}


def _fails_digest(head: Head, chunks: Iterator[bytes]) -> bool:
    """Reads a block to its end, and tells whether a capture differs from what was written."""
    fields, first = head.fields, next(chunks, b"")
    kind = fields.get("warc-type", "").lower()
    http = _HTTP_HEAD.match(first) if kind == "response" else None
    of_block = of_payload = None
    if kind in ("response", "resource") and "warc-truncated" not in fields:
        of_block = Digest.parse(fields.get("warc-block-digest"))
        # Tools disagree on whether a payload has its chunks' framing.
        is_plain = b"chunked" not in http[0].lower() if http else kind == "resource"
        if is_plain and "warc-segment-number" not in fields:
            of_payload = Digest.parse(fields.get("warc-payload-digest"))
    block, payload = DigestCheck(of_block), DigestCheck(of_payload)
    body_start = http.end() if http else 0
    block.update(first[:body_start])
    for chunk in chain([first[body_start:]], chunks):
        block.update(chunk)
        payload.update(chunk)
    return block.failed or payload.failed
