"""Finds out whether a list of seeds has columns, and reads its rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from crawlyard.content.seed_cells import SCHEME, clean, looks_like_url

_SAMPLE_ROWS = 500
_DELIMITERS = "\t;,|"
_URL_HEADING = re.compile(r"(?<![a-z])(?:ur[li]s?|seeds?|links?|address|website)\b", re.I)
_PART_OF_URL = re.compile(r"[/?=&.]\w")
_NOT_IN_URLS = re.compile(r'[\s"]')
_FREE_REREADS = _SAMPLE_ROWS**2
"""Lines that stray quotes may cause to be read again. So a sample never runs out of them."""
Rows = list[list[str]]


@dataclass(frozen=True)
class Table:
    """How a file that has columns is laid out."""

    delimiter: str
    column: int | None
    """None if every cell is a URL."""
    width: int
    """Of the header row, or else of most rows."""
    has_header: bool = False
    other_columns: tuple[int, ...] = ()
    """Those that have URLs too."""
    is_doubtful: bool = False
    """The delimiter may as well be a part of each URL, so the file is no table after all."""


def find_table(text: str) -> Table | None:
    """Chooses the delimiter that cuts a whole URL out of the most rows.

    Commas and semicolons are also common inside URLs, so they count as delimiters only if they
    split the lines evenly, into what look like columns. General CSV sniffers cut such URLs.
    """
    lines = list(islice(io.StringIO(text[: 2**20], newline=None), _SAMPLE_ROWS))
    found = filter(None, (_split_by(delimiter, lines) for delimiter in _DELIMITERS))
    best = max(found, key=lambda it: (not it[0].is_doubtful, it[1], it[0].has_header), default=None)
    return best[0] if best else None


def read_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yields each row after its line's number. A ValueError says why the rest cannot be read."""
    source, number, rereads = io.StringIO(text, newline=None), 1, 0
    while True:
        reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
        first, start = number, source.tell()
        try:
            for row in reader:
                yield number, row
                number, start = first + reader.line_num, source.tell()
            return
        except csv.Error as error:
            rereads += first + reader.line_num - number
            if rereads > number * 2 + _FREE_REREADS:
                raise ValueError(f"Line {number} is not valid CSV: {error}.") from None
        # A stray quotation mark must not swallow the lines after it.
        source.seek(start)
        yield number, source.readline().rstrip("\n").split(delimiter)
        number += 1


def _split_by(delimiter: str, lines: list[str]) -> tuple[Table, int] | None:
    """Gives the table that a delimiter makes, with the number of rows that speak for it."""
    rows = [list(map(clean, row)) for _, row in read_rows("".join(lines), delimiter)]
    data = [row for row in rows if any(map(looks_like_url, row))]
    wide = [row for row in data if len(row) > 1]
    if not wide:
        return None
    headers = [row for row in rows[: rows.index(data[0])] if len(row) > 1]
    header = headers[-1] if headers and len(headers[-1]) >= min(map(len, wide)) else []
    is_named = any(_URL_HEADING.fullmatch(name) for name in header)
    if delimiter != "\t" and not is_named and len(wide) < 0.8 * len(data):
        return None
    whole = sum(
        any(looks_like_url(it) and not _NOT_IN_URLS.search(it) for it in row) for row in wide
    )
    if not header and _only_urls(data):
        return Table(delimiter, None, 0), whole
    column = _url_column(header, data)
    is_sure = delimiter == "\t" or bool(header or column) or _has_columns(delimiter, lines, wide)
    if not is_sure and not any(cell for row in wide for cell in row[1:]):
        return None
    width = len(header) or Counter(map(len, data)).most_common(1)[0][0]
    with_urls = {at for row in data for at, cell in enumerate(row[:width]) if SCHEME.match(cell)}
    others = tuple(sorted(with_urls - {column}))
    return Table(delimiter, column, width, bool(header), others, not is_sure), whole


def _has_columns(delimiter: str, lines: list[str], wide: Rows) -> bool:
    """Whether what follows the delimiter could not be the rest of a URL."""
    after = [cell.partition("\t")[0] for row in wide for cell in row[1:]]
    are_words = not any(map(_PART_OF_URL.search, after)) and (
        len(wide) > 1 and (not any(after) or any(cell[:1].isalpha() for cell in after))
    )
    return (
        are_words
        or any(" " in cell or SCHEME.match(cell) for cell in after)
        or any(f'"{delimiter}' in line or f'{delimiter}"' in line for line in lines)
    )


def _only_urls(rows: Rows) -> bool:
    """Whether the rows are just a list with separators.

    Bare hosts beside full URLs are more likely a column of names.
    """
    cells = [cell for row in rows for cell in row if cell]
    alike = len({bool(SCHEME.match(cell)) for cell in cells}) == 1
    return alike and all(map(looks_like_url, cells)) and len(cells) > len(rows)


def _url_column(header: list[str], rows: Rows) -> int:
    scores: Counter[int] = Counter()
    for row in rows:
        for at, cell in enumerate(row):
            scores[at] += 2 if SCHEME.match(cell) else int(looks_like_url(cell))
    named = [at for at, name in enumerate(header) if _URL_HEADING.search(name) and scores[at]]
    return max(named or sorted(scores), key=lambda at: scores[at])
