"""Reads all that can be read of a WARC or an ARC as sound WARC records, and names the damage.

A sound WARC record keeps its bytes. Of any other, only the header is put right.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from io import BytesIO
from typing import IO, cast

from crawlyard.archive.page_lists import parse_time
from crawlyard.archive.record_bounds import Block, Gap, Head, RecordBounds
from crawlyard.archive.records import Record
from crawlyard.archive.stretches import End
from crawlyard.archive.untrusted import Allowance, window
from crawlyard.clock import iso_seconds, now

CAPTURE_TYPES = ("response", "revisit", "resource")
_FIRST_LINE = re.compile(rb"WARC/\d\.\d+\r?\n")
_DIGESTS = ("WARC-Block-Digest", "WARC-Payload-Digest")
_AFTER_END = {
    End.CUT: "The file is cut short {place}.",
    End.CORRUPT: "Compressed data {place} is damaged, and was left out.",
    End.STRAY: "Bytes {place} are not compressed as the rest is, and were left out.",
}


@dataclass(frozen=True, slots=True)
class Damage:
    """One thing that was wrong with a file, and what became of it."""

    message: str
    url: str | None = None
    """Of the record that it touched."""


def salvaged(file: IO[bytes], allowance: Allowance) -> Iterator[Record | Damage]:
    """A record can be read only until the next value is asked for."""
    size = file.seek(0, 2)
    bounds = RecordBounds(window(file, 0, size), allowance)
    # A header is written before its block, so a block that is too large to hold is measured first.
    ahead = _large_blocks(RecordBounds(window(file, 0, size), Allowance(allowance.left)))
    place, latest = "before the first record", now()
    for head in bounds.heads():
        if isinstance(head, Gap):
            yield from _gap_damage(head, place)
            continue
        name, url = _name(head), _url(head)
        place = f"after the {name}"
        if not head.is_whole:
            bounds.skip_gap()
            yield Damage(f"The {name} has an incomplete header, and was left out.", url)
            continue
        block = bounds.take_block(head) if head.is_held else next(ahead)
        changes, faults = _repairs(head, block)
        if time := warc_time(head.fields.get("warc-date", "")):
            latest = time
        elif _is_capture(head):
            changes["WARC-Date"] = iso_seconds(latest)
            faults.append(f"has no valid date, and was given {changes['WARC-Date']}")
        source = cast("IO[bytes]", bounds.source) if block.data is None else BytesIO(block.data)
        record = Record(_changed(head.data, changes), source)
        if block.gap.end is End.CORRUPT:
            yield Damage(f"The {name} has damaged compressed data, and was left out.", url)
        else:
            yield from (Damage(f"The {name} {fault}.", url) for fault in faults)
            if block.gap.end is End.STRAY or "WARC-Truncated" not in changes:
                yield from _gap_damage(Gap(0, block.gap.end), place)
            yield record
        if block.data is None:
            for _ in record.rest():
                pass
            bounds.skip_gap()


def warc_time(text: str) -> datetime | None:
    """Reads a WARC-Date, which since WARC 1.1 may be only a year or a month."""
    time = parse_time(text + "0000-01-01"[len(text) :] if len(text) in (4, 7) else text)
    return time if time and time.year >= 1000 else None


def _large_blocks(bounds: RecordBounds) -> Iterator[Block]:
    for head in bounds.heads():
        if isinstance(head, Gap):
            continue
        if not head.is_whole:
            bounds.skip_gap()
        elif (block := bounds.take_block(head)).data is None:
            yield block


def _repairs(head: Head, block: Block) -> tuple[dict[str, str | None], list[str]]:
    """Gives the fields that a header needs changed or removed, and says what was wrong."""
    changes: dict[str, str | None] = {}
    faults, stated, stray = [], head.stated_length, block.gap.stray_bytes
    if head.fields.get("content-length") != str(block.length):
        changes["Content-Length"] = str(block.length)
    if head.is_from_arc and head.fields["warc-type"] == "warcinfo":
        return changes, []  # Tools measure an ARC's own header in several ways.
    if stated is None:
        faults.append("states no valid length, and was read up to the next record")
    elif block.length < stated:
        changes |= {"WARC-Truncated": "unspecified", **dict.fromkeys(_DIGESTS)}
        faults.append(f"is cut short: only {block.length:,} of its {stated:,} bytes are there")
    elif stray:
        faults.append(
            f"is followed by stray bytes ({stray:,}), which were left out. "
            "Its stated length may be too small, as when a file was transferred as text"
        )
    elif block.fails_digest:
        faults.append("does not match its digest, so its content may have changed")
    if _is_capture(head) and not _url(head):
        faults.append("has no URL, and cannot be replayed")
    return changes, faults


def _gap_damage(gap: Gap, place: str) -> Iterator[Damage]:
    if gap.stray_bytes and gap.end is not End.CORRUPT:
        yield Damage(f"Stray bytes ({gap.stray_bytes:,}) {place} were left out.")
    if gap.end in _AFTER_END:
        yield Damage(_AFTER_END[gap.end].format(place=place))


def _changed(head: bytes, changes: dict[str, str | None]) -> bytes:
    if not changes and _FIRST_LINE.match(head):
        return head
    first, *lines = head.rstrip().split(b"\n")
    names = {name.lower().encode() for name in changes}
    kept = [it for it in lines if it.partition(b":")[0].strip().lower() not in names]
    added = [f"{name}: {value}".encode() for name, value in changes.items() if value]
    first = first if _FIRST_LINE.match(head) else b"WARC/1.0"
    return b"".join(it.rstrip(b"\r") + b"\r\n" for it in (first, *kept, *added, b""))


def _is_capture(head: Head) -> bool:
    return head.fields.get("warc-type", "").lower() in CAPTURE_TYPES


def _url(head: Head) -> str | None:
    return head.fields.get("warc-target-uri", "").strip("<>")[:500] or None


def _name(head: Head) -> str:
    kind = head.fields.get("warc-type", "")[:20]
    which = _url(head) or head.fields.get("warc-record-id", "")[:100]
    return " ".join(filter(None, (kind, "record", which)))
