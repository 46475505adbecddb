"""Walks a WARC, checks and catalogues each record, and goes on after damage."""

import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from crawlyard.archive.digests import DigestCheck
from crawlyard.archive.gzip_members import GzipMember, next_record_member, occurrences
from crawlyard.archive.page_lists import parse_time
from crawlyard.archive.records import (
    MAX_HEAD_BYTES,
    HttpHead,
    Record,
    media_type,
    read_records,
    unchunked,
)
from crawlyard.archive.untrusted import GZIP_MAGIC, BadArchive, reading
from crawlyard.archive.verify.catalogue import CAPTURE_TYPES, Catalogue, StoredRecord
from crawlyard.archive.verify.report import Place, stated_digest

_RECORD_END = b"\r\n\r\n"
_WITH_PAYLOAD = ("response", "resource", "request", "conversion")
_HEAD_END = re.compile(rb"\r?\n\r?\n")
_YEAR_OR_MONTH = re.compile(r"\d{4}(-\d\d)?")


def check_warc(file: IO[bytes], catalogue: Catalogue, place: Place) -> None:
    opening, size = file.read(5), file.seek(0, io.SEEK_END)
    if not size:
        place.fault("it is empty")
    named_gzip = place.member.lower().endswith(".gz") and opening != b"WARC/"
    check = _check_member if named_gzip or opening.startswith(GZIP_MAGIC) else _check_plain
    offset: int | None = 0
    while offset is not None and offset < size:
        offset = check(file, offset, catalogue, place)


def _check_member(file: IO[bytes], offset: int, catalogue: Catalogue, place: Place) -> int | None:
    """Checks one gzip member, and returns where the next one starts."""
    member, first, here = GzipMember(file, offset), None, place.at(offset=offset)
    try:
        with reading():
            for record in read_records(io.BufferedReader(member)):
                here = place.at(offset=offset, url=record.url)
                stored = check_record(record, here)
                if first is None:
                    first = stored
                else:
                    here.note("records share a gzip member, so no index can point at each")
                    catalogue.add(place.member, stored._replace(offset=None))
    except BadArchive as error:
        here.fault(_unreadable(error))
        return next_record_member(file, offset + 1)
    if first:
        length = member.end - offset
        catalogue.add(place.member, first._replace(least_length=length, most_length=length))
    return member.end


def _check_plain(file: IO[bytes], offset: int, catalogue: Catalogue, place: Place) -> int | None:
    """Checks uncompressed records up to the end or to damage, and returns where to go on."""
    here = place.at(offset=offset)
    file.seek(offset)
    try:
        for record in read_records(file):
            offset = file.tell() - len(record.head)
            here = place.at(offset=offset, url=record.url)
            catalogue.add(place.member, check_record(record, here))
            offset = file.tell() + len(_RECORD_END)
            here = place.at(offset=offset)
    except BadArchive as error:
        here.fault(_unreadable(error))
        found = next(occurrences(file, b"\nWARC/1.", offset), None)
        return None if found is None else found + 1
    return None


def _unreadable(error: BadArchive) -> str:
    return f"a record cannot be read: {error}"


def check_record(record: Record, place: Place) -> StoredRecord:
    """Checks a record's required fields and digests, which reads it to its end.

    The result has the offset and length of an uncompressed record.
    """
    place.report.records += 1
    required = ["WARC-Type", "WARC-Record-ID", "WARC-Date"]
    if record.type in (*CAPTURE_TYPES, "request"):
        required.append("WARC-Target-URI")
    for name in required:
        if not record.fields.get(name.lower()):
            place.fault(f"the record has no {name}")
    date = record.fields.get("warc-date", "")
    time = parse_time(date)
    if date and not time and not _YEAR_OR_MONTH.fullmatch(date):
        place.fault(f"the record's WARC-Date is not a date: {date:.100}")
    start = record.read(MAX_HEAD_BYTES)
    http = record.http_head(start)
    _check_digests(record, start, http, place)
    length = len(record.head) + record.length
    return StoredRecord(
        offset=place.offset,
        least_length=length,
        most_length=length + len(b"\r\n\r\n"),
        type=record.type,
        url=record.url,
        timestamp=time.strftime("%Y%m%d%H%M%S") if time else "",
        status=http.status if http else None,
        digest=record.fields.get("warc-payload-digest", "")[:200],
    )


def _check_digests(record: Record, start: bytes, http: HttpHead | None, place: Place) -> None:
    fields = record.fields
    of_block = stated_digest(fields.get("warc-block-digest"), "WARC-Block-Digest", place)
    of_payload = stated_digest(fields.get("warc-payload-digest"), "WARC-Payload-Digest", place)
    # A revisit's digest is of another record's payload, and a segment's is of all the segments.
    if record.type not in _WITH_PAYLOAD or "warc-segment-number" in fields:
        of_payload = None
    block, as_stored, unframed = map(DigestCheck, (of_block, of_payload, of_payload))
    head_length = http.length if http else _odd_head_length(record, start)
    block.update(start[:head_length])

    def body() -> Iterator[bytes]:
        for piece in chain([start[head_length:]], record.rest()):
            block.update(piece)
            as_stored.update(piece)
            yield piece

    pieces = body()
    # The standard leaves the chunks' framing out of the digest; warcio and Wget hash it too.
    is_chunked = bool(of_payload and http and http.is_chunked)
    for piece in unchunked(pieces) if is_chunked else ():
        unframed.update(piece)
    for _ in pieces:
        pass
    place.report.digests += bool(of_block) + bool(of_payload)
    if block.failed:
        place.fault(f"the {record.type:.20} record does not match its WARC-Block-Digest")
    if as_stored.failed and (unframed.failed or not is_chunked):
        if "warc-truncated" in fields and of_block and not block.failed:
            place.note("a truncated record's WARC-Payload-Digest is not of the part that is stored")
        else:
            place.fault(f"the {record.type:.20} record does not match its WARC-Payload-Digest")


def _odd_head_length(record: Record, start: bytes) -> int:
    """The length of the head of an HTTP message whose first line is unusual, as `ICY 200 OK`."""
    says_http = media_type(record.fields.get("content-type", "")) == "application/http"
    end = _HEAD_END.search(start) if says_http and record.type != "resource" else None
    return end.end() if end else 0
