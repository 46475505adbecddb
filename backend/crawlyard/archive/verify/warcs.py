"""Walks a WARC, checks and catalogues each record, and goes on after damage."""

import io
from typing import IO

from crawlyard.archive.records import read_records
from crawlyard.archive.untrusted import GZIP_MAGIC, BadArchive, reading
from crawlyard.archive.verify.catalogue import Catalogue
from crawlyard.archive.verify.gzip_members import GzipMember, next_record_member, occurrences
from crawlyard.archive.verify.record import check_record
from crawlyard.archive.verify.report import Place

_RECORD_END = b"\r\n\r\n"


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
    """Returns where the next one starts."""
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
    """Reads up to the end or to damage. Returns where to go on."""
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
