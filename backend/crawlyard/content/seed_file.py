"""Reads a list of seeds as people save it: from Notepad, or from a spreadsheet as CSV or text."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from crawlyard.content.charset import decode_plain
from crawlyard.content.seed_cells import SCHEME, as_url, clean, is_comment, looks_like_url
from crawlyard.content.seed_tables import Table, find_table, read_rows
from crawlyard.errors import Invalid
from crawlyard.urls.parse import hide_logins

MAX_SEEDS = 2_000_000
MAX_NOTES = 5000
MAX_REJECTED = 100_000
_NEXT_URL = re.compile(r"[,;]?(?<!\s)\s+(?=https?://)", re.I)
_NEXT_URL_OR_CELL = re.compile(r"(?:[,;|]\s*|(?<!\s)\s+)(?=https?://)", re.I)
_REMARK = re.compile(r"\s#\s.*|(?<=/)\s(?!.*://).*")
_DOCUMENT_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf", b"\x1f\x8b")

Verdict = Literal["repaired", "rejected", "duplicate", "notice"]


@dataclass(frozen=True, slots=True)
class LineNote:
    """Tells the user what was done with one line of the file, and why."""

    line: int
    verdict: Verdict
    text: str
    reason: str


@dataclass
class SeedFile:
    """The URLs that were read, and the notes on lines that were not taken as they stood."""

    urls: list[str] = field(default_factory=list)
    notes: list[LineNote] = field(default_factory=list)
    """Up to `MAX_REJECTED` rejected lines, and `MAX_NOTES` others. `counts` covers all."""
    counts: Counter[str] = field(default_factory=Counter)

    def note(self, line: int, verdict: Verdict, text: str, reason: str) -> None:
        self.counts[verdict] += 1
        rejected = self.counts["rejected"]
        others = self.counts.total() - rejected
        if rejected <= MAX_REJECTED if verdict == "rejected" else others <= MAX_NOTES:
            shown = hide_logins(text[:10_000])[:200]
            self.notes.append(LineNote(line, verdict, shown, hide_logins(reason)[:300]))


def read_seed_file(data: bytes) -> SeedFile:
    """Reads an uploaded file, and refuses one that gives no URL."""
    if data.startswith(_DOCUMENT_SIGNATURES):
        raise _unusable("This is a document, workbook or archive. Save it as CSV or plain text.")
    encoding, text = decode_plain(data)
    if "\0" in (text := text.rstrip("\0")):
        raise _unusable(
            "It has NUL characters, so it is not a text file, or it is in UTF-32 or in UTF-16 "
            "without a byte order mark. Save it as CSV or plain text in UTF-8, one URL a line."
        )
    result = SeedFile()
    first_lines = _read(text, result, None if encoding.startswith("utf-") else encoding)
    if not result.urls:
        first = next((note for note in result.notes if note.verdict == "rejected"), None)
        detail = f" Line {first.line} is {first.text!r}: {first.reason}." if first else ""
        raise _unusable(f"The seed file has no URL in it.{detail}")
    if len(result.urls) == 1 and result.urls[0].count("://") > 1:
        reason = "read as one URL; if it is several, send the file with curl's --data-binary"
        result.note(first_lines[result.urls[0]], "notice", result.urls[0], reason)
    return result


def read_typed_seeds(text: str) -> SeedFile:
    """Reads a list that someone is still typing, and so may have no URL yet."""
    result = SeedFile()
    _read(text, result)
    return result


def _read(content: str, result: SeedFile, code_page: str | None = None) -> dict[str, int]:
    """Fills `result` with the URLs in `content`, and gives the line on which each first stands."""
    first_lines: dict[str, int] = {}
    for line, cell in _cells(content, result):
        for text in _split(cell) if " " in cell or cell.count("://") > 1 else (cell,):
            try:
                url, repaired = as_url(text)
            except ValueError as error:
                result.note(line, "rejected", text, str(error))
                continue
            if url in first_lines:
                result.note(line, "duplicate", text, f"the same as line {first_lines[url]}")
                continue
            first_lines[url] = line
            if code_page and not text.isascii():
                # A few letters are too little to tell one code page from another for certain.
                reason = f"read in the encoding {code_page}; if it looks wrong, save as UTF-8"
                result.note(line, "notice", text, reason)
            if repaired:
                result.note(line, "repaired", text, f"read as {url}")
            elif not text.isascii() and not unicodedata.is_normalized("NFC", text):
                # A server takes the two spellings for different addresses, so neither is safe.
                result.note(line, "notice", text, f"its accents are separate characters: {url}")
        if len(first_lines) > MAX_SEEDS:
            raise _unusable(f"A seed file may have at most {MAX_SEEDS} seeds.")
    result.urls = list(first_lines)
    return first_lines


def _split(cell: str) -> list[str]:
    """Splits a line that has several URLs.

    Where a URL holds another, a bare comma may be its own.
    """
    parts = _NEXT_URL_OR_CELL.split(cell)
    return parts if all(it.count("://") <= 1 for it in parts) else _NEXT_URL.split(cell)


def _unusable(message: str) -> Invalid:
    return Invalid("invalid_seed_file", message)


def _cells(text: str, result: SeedFile) -> Iterator[tuple[int, str]]:
    """Yields each line's number, and the part of it that should be a URL."""
    table = find_table(text)
    if table is None:
        return _lines(text, result)
    if not table.is_doubtful:
        return _table_cells(text, table, result)
    mark = repr(table.delimiter)
    reason = f"{mark} is read as part of each URL; if it parts columns, add a header row"
    result.note(1, "notice", "", reason)
    return _lines(text, result)


def _lines(text: str, result: SeedFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        cell = clean(line)
        if cell.endswith((",", ";")) or " " in cell:
            bare = clean(_REMARK.sub("", cell).rstrip(",; "))
            if bare != cell and looks_like_url(bare):
                result.note(number, "repaired", cell, f"read as {bare}")
                cell = bare
        if cell and not is_comment(cell):
            yield number, cell


def _table_cells(text: str, table: Table, result: SeedFile) -> Iterator[tuple[int, str]]:
    where = "every column" if table.column is None else f"column {table.column + 1}"
    result.note(1, "notice", "", f"read as a table, with its URLs in {where}")
    for other in table.other_columns:
        result.note(1, "notice", "", f"column {other + 1} has URLs too, which are not read")
    try:
        for number, row in read_rows(text, table.delimiter):
            for cell in _url_cells(number, list(map(clean, row)), table, result):
                # A URL's parser drops line breaks and tabs, and so would join what they part.
                parts = map(clean, re.split("[\n\t]", cell)) if not cell.isprintable() else (cell,)
                yield from ((number, part) for part in parts if part)
    except ValueError as error:
        raise _unusable(str(error)) from None


def _url_cells(number: int, row: list[str], table: Table, result: SeedFile) -> list[str]:
    """Picks the cells of a row that should be URLs, and notes a row that has none."""
    column = table.column
    cell = row[column] if column is not None and column < len(row) else ""
    is_url = looks_like_url(cell)
    if not any(row) or (is_comment(row[0]) and not is_url):
        return []
    if column is None:
        return row
    if is_url:
        if table.has_header and any(row[table.width :]):
            reason = "the row has more cells than the header; if the URL is cut, put it in quotes"
            result.note(number, "notice", cell, reason)
        return [cell]
    urls = list(filter(SCHEME.match, row))
    if len(urls) == 1 and row.index(urls[0]) not in table.other_columns:
        result.note(number, "notice", urls[0], f"it is not in column {column + 1}, but was read")
        return urls
    if cell or (len(row) == 1 and row[0]):
        return [cell or row[0]]
    shown = ", ".join(filter(None, row))
    result.note(number, "rejected", shown, f"it has no URL in column {column + 1}")
    return []
