"""Catalogues the records and pages of a file, to check that each page has a capture.

They are kept on disk, so that memory does not grow with the file.
"""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, NamedTuple

from crawlyard.archive.index import canonical
from crawlyard.archive.load_state import LoadState
from crawlyard.archive.page_lists import MAX_ROW_BYTES, parse_time
from crawlyard.archive.untrusted import inflated, lines_of
from crawlyard.archive.verify.report import Place

CAPTURE_TYPES = ("response", "revisit", "resource")
_SCHEME_LOGIN_AND_WWW = re.compile(r"^https?://(?:[^/@]*@)?(?:www\d*\.)?")
_SCHEMA = """
    PRAGMA journal_mode = OFF;
    PRAGMA cache_size = -16000;
    CREATE TABLE records (
        warc, offset, least_length, most_length, type, url, timestamp, status, digest,
        address, indexed
    );
    CREATE INDEX by_offset ON records (warc, offset);
    CREATE INDEX by_address ON records (address, indexed) WHERE address IS NOT NULL;
    CREATE TABLE pages (member, line, url, address);
"""


class StoredRecord(NamedTuple):
    """Where a record lies in its WARC, and what an index line should say of it."""

    offset: int | None
    """None if no index can point at the record, because it shares a gzip member."""
    least_length: int
    most_length: int
    """Tools differ on whether a plain record's length counts the empty lines after it."""
    type: str
    url: str
    timestamp: str
    status: int | None
    digest: str


class Catalogue:
    """The records and pages of a multi-WACZ, where a page's capture may be in another file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # A temporary file, which SQLite deletes.
        self._db.executescript(_SCHEMA)
        self._warcs: dict[str, int] = {}

    def close(self) -> None:
        self._db.close()

    def add(self, warc: str, record: StoredRecord) -> None:
        number = self._warcs.setdefault(warc, len(self._warcs))
        address = _address(record.url) if record.type in CAPTURE_TYPES else None
        self._db.execute(
            "INSERT INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
            (number, *record, address),
        )

    def find(self, warc: str, offset: int) -> StoredRecord | None:
        row = self._db.execute(
            "SELECT offset, least_length, most_length, type, url, timestamp, status, digest"
            " FROM records WHERE warc = ? AND offset = ?",
            (self._warcs.get(warc), offset),
        ).fetchone()
        return StoredRecord(*row) if row else None

    def mark_indexed(self, warc: str, offset: int) -> None:
        self._db.execute(
            "UPDATE records SET indexed = 1 WHERE warc = ? AND offset = ?",
            (self._warcs.get(warc), offset),
        )

    def excuse_from_index(self, warc: str) -> None:
        """Counts a WARC's records as indexed, since an unreadable index is one fault, not one a
        page.
        """
        self._db.execute("UPDATE records SET indexed = 1 WHERE warc = ?", (self._warcs.get(warc),))

    def unindexed(self, warc: str) -> tuple[int, int | None, str]:
        """How many responses no index line points at, and the offset and URL of the first."""
        count, offset, url = self._db.execute(
            "SELECT count(*), min(offset), url FROM records"
            " WHERE warc = ? AND type = 'response' AND NOT indexed",
            (self._warcs.get(warc),),
        ).fetchone()
        return count, offset, url or ""

    def add_page(self, member: str, line: int, url: str) -> None:
        url = url.encode(errors="replace").decode()  # JSON can hold half a surrogate pair.
        self._db.execute(
            "INSERT INTO pages VALUES (?, ?, ?, ?)", (member, line, url, _address(url))
        )

    def pages_out_of_reach(self) -> Iterator[tuple[str, int, str, bool]]:
        """The pages that no index line leads to: the member, line and URL, and whether a WARC has
        it.
        """
        return self._db.execute(
            "SELECT member, line, url, EXISTS (SELECT 1 FROM records WHERE address = pages.address)"
            " FROM pages WHERE NOT EXISTS"
            " (SELECT 1 FROM records WHERE address = pages.address AND indexed = 1)"
        )


def _address(url: str) -> bytes:
    """A key that is the same for URLs that a player takes for one page."""
    path, _, query = _SCHEME_LOGIN_AND_WWW.sub("", canonical(url.partition("#")[0])).partition("?")
    text = f"{path}?{'&'.join(sorted(query.split('&')))}"
    return hashlib.blake2b(text.encode(), digest_size=12).digest()


def check_page_list(file: IO[bytes], catalogue: Catalogue, place: Place) -> None:
    """Checks the rows of a page list, and catalogues the pages that should have a capture."""
    for number, line in enumerate(lines_of(inflated(file), MAX_ROW_BYTES, None), 1):
        if not line:
            continue
        try:
            # Not orjson, which refuses the half surrogate pair where JavaScript has cut a text.
            row = json.loads(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            row = None
        if not isinstance(row, dict):
            place.at(line=number).fault("it is not a JSON object")
        elif isinstance(url := row.get("url"), str) and url:
            place.report.pages += 1
            if not parse_time(row.get("ts") or row.get("timestamp")):
                place.at(line=number, url=url).fault("the page has no valid ts")
            # Browsertrix also lists the pages that it failed to get.
            if row.get("loadState") != LoadState.FAILED:
                catalogue.add_page(place.member, number, url)
        elif "format" not in row:
            place.at(line=number).fault("the page has no url")


def check_captures(catalogue: Catalogue, place: Place) -> None:
    """Reports the pages without a capture. It comes last, when every file is in the catalogue."""
    for member, line, url, is_held in catalogue.pages_out_of_reach():
        replace(place, member=member).at(line=line, url=url).fault(
            "no index line leads to the page's capture" if is_held else "the page has no capture"
        )
