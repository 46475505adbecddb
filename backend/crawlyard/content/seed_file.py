"""Reads a list of seeds as people save it: from Notepad, or from a spreadsheet as CSV or text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal

from crawlyard.content.charset import decode_plain
from crawlyard.errors import Invalid
from crawlyard.urls.parse import hide_logins, parse_http_url

MAX_SEEDS = 2_000_000
MAX_NOTES = 5000
_SAMPLE_ROWS = 500
_SCHEME = re.compile(r"https?:", re.I)
_BARE_HOST = re.compile(
    r"(?://)?(?:(?:[\w-]+\.)+(?!(?:csv|txt|tsv|xlsx?|html?|pdf)\b)[^\W\d_][\w-]+"
    r"|\d{1,3}(?:\.\d{1,3}){3}|localhost)(?P<port>:\d+)?(?:[/?#]\S*)?",
    re.I,
)
_URL_HEADING = re.compile(r"\b(?:urls?|seeds?|links?|address|website)\b", re.I)
_NEXT_URL = re.compile(r"[,;]?(?<!\s)\s+(?=https?://)", re.I)
_NEXT_URL_OR_CELL = re.compile(r"(?:[,;|]\s*|(?<!\s)\s+)(?=https?://)", re.I)
_COMMENT = re.compile(r"\s#\s.*")
_DOCUMENT_SIGNATURES = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF", b"{\\rtf", b"\x1f\x8b")
_DELIMITERS = "\t;,|"
_PADDING = " \t\r\n\u00a0\u200b\ufeff\x1a"
_WRAPPERS = ('""', "''", "<>", "\u201c\u201d", "\u2018\u2019")

Verdict = Literal["repaired", "rejected", "duplicate", "notice"]


@dataclass(frozen=True, slots=True)
class LineNote:
    """Tells the user what was done with one line of the file, and why."""

    line: int
    verdict: Verdict
    text: str
    reason: str


@dataclass(frozen=True)
class _Table:
    """How a file that has columns is laid out."""

    delimiter: str
    column: int | None
    """None if every cell is a URL."""
    width: int
    """Of the header row, or 0."""


@dataclass
class SeedFile:
    """The URLs that were read, and the notes on lines that were not taken as they stood."""

    urls: list[str] = field(default_factory=list)
    notes: list[LineNote] = field(default_factory=list)
    """The first `MAX_NOTES`; `counts` covers all."""
    counts: Counter[str] = field(default_factory=Counter)

    def note(self, line: int, verdict: Verdict, text: str, reason: str) -> None:
        self.counts[verdict] += 1
        if len(self.notes) < MAX_NOTES:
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
                url, repaired = _as_url(text)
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
    table = _find_table(text, result)
    cells = _table_cells(text, table, result) if table else _lines(text, result)
    return ((number, cell) for number, cell in cells if cell and not cell.startswith("#"))


def _lines(text: str, result: SeedFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        cell = _clean(line)
        if cell.endswith((",", ";")) or " " in cell:
            bare = _clean(_COMMENT.sub("", cell).rstrip(",; "))
            if bare != cell and _looks_like_url(bare):
                result.note(number, "repaired", cell, f"read as {bare}")
                cell = bare
        yield number, cell


def _table_cells(text: str, table: _Table, result: SeedFile) -> Iterator[tuple[int, str]]:
    column = table.column
    where = "every column" if column is None else f"column {column + 1}"
    result.note(1, "notice", "", f"read as a table, with its URLs in {where}")
    for number, row in _rows(text, table.delimiter):
        if column is None:
            yield from ((number, _clean(cell)) for cell in row)
            continue
        cell = _clean(row[column]) if column < len(row) else ""
        if table.width and any(map(_clean, row[table.width :])):
            reason = "the row has more cells than the header; if the URL is cut, put it in quotes"
            result.note(number, "notice", cell, reason)
        # A title, or a URL in the wrong column: neither may pass unmentioned.
        yield number, cell or next(filter(None, map(_clean, row)), "")


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = 1
    try:
        for row in reader:
            yield number, row
            number = reader.line_num + 1
    except csv.Error as error:
        raise _unusable(f"Line {number} is not valid CSV: {error}.") from None


def _find_table(text: str, result: SeedFile) -> _Table | None:
    """Decides whether the file has columns, and which one has the URLs.

    Commas and semicolons are also common inside URLs, so they count as delimiters only if they
    split the lines evenly, into what look like columns. General CSV sniffers cut such URLs.
    """
    lines = list(islice(io.StringIO(text[: 2**20], newline=None), _SAMPLE_ROWS))
    doubtful = None
    for delimiter in _DELIMITERS:
        try:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            rows = [[_clean(cell) for cell in row] for row in reader]
        except csv.Error:
            continue
        data = [row for row in rows if any(map(_looks_like_url, row))]
        wide = [row for row in data if len(row) > 1]
        if not wide or (delimiter != "\t" and len(wide) < 0.8 * len(data)):
            continue
        headers = [row for row in rows[: rows.index(data[0])] if len(row) > 1]
        header = headers[-1] if headers and len(headers[-1]) >= min(map(len, wide)) else []
        if not header and _only_urls(data):
            return _Table(delimiter, None, 0)
        column = _url_column(header, data)
        after = [cell for row in wide for cell in row[1:]]
        words = all(not re.search(r"[/?=&.]\w", cell) for cell in after) and (
            len(wide) > 1 and (not any(after) or any(cell[:1].isalpha() for cell in after))
        )
        spaced = any(" " in cell or _SCHEME.match(cell) for cell in after)
        quoted = any(f'"{delimiter}' in line or f'{delimiter}"' in line for line in lines)
        if delimiter == "\t" or header or column or quoted or spaced or words:
            return _Table(delimiter, column, len(header))
        doubtful = delimiter if any(after) else doubtful
    if doubtful:
        reason = f"{doubtful!r} is read as part of each URL; if it parts columns, add a header row"
        result.note(1, "notice", "", reason)
    return None


def _only_urls(rows: list[list[str]]) -> bool:
    """Whether the rows are just a list with separators.

    Bare hosts beside full URLs are more likely a column of names.
    """
    cells = [cell for row in rows for cell in row if cell]
    alike = all(map(_SCHEME.match, cells)) or all(map(_BARE_HOST.fullmatch, cells))
    return alike and len(cells) > len(rows)


def _url_column(header: list[str], rows: list[list[str]]) -> int:
    scores: Counter[int] = Counter()
    for row in rows:
        for at, cell in enumerate(row):
            scores[at] += 2 if _SCHEME.match(cell) else int(_looks_like_url(cell))
    named = [at for at, name in enumerate(header) if _URL_HEADING.search(name) and scores[at]]
    return max(named or sorted(scores), key=lambda at: scores[at])


def _looks_like_url(cell: str) -> bool:
    return bool(_SCHEME.match(cell) or _BARE_HOST.fullmatch(cell))


def _clean(cell: str) -> str:
    cell = cell.strip(_PADDING)
    if cell.startswith('="'):  # How a spreadsheet is told to keep text as it is.
        cell = cell[1:]
    if len(cell) > 1 and cell[0] + cell[-1] in _WRAPPERS:
        cell = cell[1:-1].strip(_PADDING)
    return cell.removeprefix("'")


def _as_url(text: str) -> tuple[str, bool]:
    """Makes a URL of a cell, and says whether that took a guess.

    A ValueError says why it cannot.
    """
    if "\ufffd" in text:
        raise ValueError("it has characters that could not be decoded; save the file as UTF-8")
    if _SCHEME.match(text):
        return parse_http_url(text), " " in text or "://" not in text[:8]
    if bare := _BARE_HOST.fullmatch(text):
        scheme = "https" if bare["port"] in (None, ":443", ":8443") else "http"
        return parse_http_url(f"{scheme}://{text.removeprefix('//')}"), True
    raise ValueError("not a URL")
