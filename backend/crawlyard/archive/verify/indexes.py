"""Checks that each index line points at its record, and each `.idx` line at its block."""

import io
import re
from collections.abc import Callable, Sequence
from typing import IO

from crawlyard.archive import index
from crawlyard.archive.digests import Digest, DigestCheck
from crawlyard.archive.index import Block, Entry, block_lines, canonical
from crawlyard.archive.untrusted import BadArchive, chunks_of, inflated, lines_of, window
from crawlyard.archive.verify.catalogue import Catalogue, StoredRecord
from crawlyard.archive.verify.report import Place

OpenMember = Callable[[str], IO[bytes] | None]
"""Gives a member that is quick to seek in, or None if it is missing or cannot be opened."""
_RECORD_DIGEST = re.compile(rb'"recordDigest": ?"([^"]+)"')
_REQUEST_BODY = re.compile(r"[?&]__wb_method=.*", re.S)


def check_index(
    file: IO[bytes], name: str, open_member: OpenMember, catalogue: Catalogue, package: Place
) -> None:
    place, previous, in_order = package.inside(name), b"", True
    absent: set[str] = set()
    for number, line in enumerate(lines_of(inflated(file), index.MAX_LINE_BYTES, None), 1):
        if not line or line.startswith((b"!", b"CDX ")):
            continue
        place.report.index_lines += 1
        try:
            entry = index.parse_entry(line)
        except BadArchive as error:
            place.at(line=number).fault(str(error))
            continue
        here = place.at(line=number, url=entry.url)
        if in_order and entry.key + b" " < previous:
            here.fault("the lines are not sorted, so a player can miss captures")
            in_order = False
        previous = entry.key + b" "
        if warc := open_member(entry.warc):
            warc_name = package.inside(entry.warc).member
            record = catalogue.find(warc_name, entry.offset)
            if wrong := _mismatch(entry, record) or _altered(line, entry, warc):
                here.fault(f"it points at offset {entry.offset} of {entry.warc}, {wrong}")
            else:
                catalogue.mark_indexed(warc_name, entry.offset)
        elif entry.warc not in absent:
            here.fault(f"it points into {entry.warc:.300}, which is missing or cannot be read")
            if len(absent) < 1000:
                absent.add(entry.warc)


def _mismatch(entry: Entry, record: StoredRecord | None) -> str | None:
    """Says how a record differs from its index line, or gives None."""
    if record is None:
        return "where no readable record starts"
    if entry.url != record.url and _plain(entry.url) != _plain(record.url):
        return f"which is the {record.type:.20} record {record.url:.300}".strip()
    if record.type == "request" and entry.status:
        return "which is the request and not the response"
    if not record.least_length <= entry.length <= record.most_length:
        return f"where the record has {record.least_length} bytes, not {entry.length}"
    if record.timestamp and not record.timestamp.startswith(entry.timestamp[:14]):
        return f"where the record is from {record.timestamp}, not {entry.timestamp:.20}"
    # A revisit may be indexed with the status of the record that it refers to.
    if record.type == "response" and entry.status and record.status not in (None, entry.status):
        return f"where the record has the status {record.status}, not {entry.status}"
    if entry.digest != record.digest:
        ours, theirs = Digest.parse(entry.digest), Digest.parse(record.digest)
        if ours and theirs and ours.algorithm == theirs.algorithm and ours != theirs:
            return "where the record has another payload digest"
    return None


def _altered(line: bytes, entry: Entry, warc: IO[bytes]) -> str | None:
    """Checks the digest of a record's stored bytes, which some tools add to its line."""
    if stated := _RECORD_DIGEST.search(line):
        check = DigestCheck(Digest.parse(stated[1].decode(errors="replace")))
        for chunk in chunks_of(window(warc, entry.offset, entry.length)):
            check.update(chunk)
        if check.failed:
            return "where the record does not match the line's recordDigest"
    return None


def _plain(url: str) -> str:
    return canonical(_REQUEST_BODY.sub("", url.strip("<>")))


def check_blocks(blocks: Sequence[Block], name: str, open_member: OpenMember, at: Place) -> None:
    """Checks that an `.idx` file leads to every block of its compressed index."""
    by_member: dict[str, list[Block]] = {}
    for block in blocks:
        by_member.setdefault(block.member, []).append(block)
    keys = [it.first.rpartition(b" ")[0] + b" " for it in blocks]
    if keys != sorted(keys):
        at.inside(name).fault("the lines are not sorted, so a player can miss captures")
    for member, its_blocks in by_member.items():
        if file := open_member(member):
            _check_member(file, its_blocks, name, at.inside(member))
        else:
            at.inside(name).fault(
                f"it points into {member:.300}, which is missing or cannot be read"
            )


def _check_member(file: IO[bytes], blocks: list[Block], name: str, place: Place) -> None:
    size, reached = file.seek(0, io.SEEK_END), 0
    for block in sorted(blocks, key=lambda it: it.offset):
        here = place.at(offset=block.offset)
        if reached < min(block.offset, size):
            place.at(offset=reached).fault(f"no line of {name} points at this block")
        reached = max(reached, block.offset + block.length)
        if block.offset + block.length > size:
            here.fault(f"{name} places a block here that runs past the end")
            continue
        file.seek(block.offset)
        packed = file.read(block.length)
        if block.digest and not block.digest.is_of(packed):
            here.fault(f"the block does not match its digest in {name}")
            continue
        with here.catching():
            lines = block_lines(packed)
            if not lines or not lines[0].startswith(block.first):
                first = block.first[:300].decode(errors="replace")
                here.fault(f"the block does not start with {first}, as {name} says")
    if reached < size:
        place.at(offset=reached).fault(f"no line of {name} points at this block")
