"""Tells tables of data from tables that lay out a page, and writes the first kind."""

from collections.abc import Callable

from crawlyard.content.markdown.tags import CELLS, HEADINGS, PREFORMATTED
from crawlyard.content.markdown.tree import Element

MAX_SPANNED_COLUMNS = 64
"""Further right, spans are ignored, so that a few bytes cannot ask for millions of cells."""
_LONGEST_PLAIN_CELL = 1000
_PAGE_PARTS = HEADINGS | PREFORMATTED | {"table", "form", "nav", "article"}


def rows_of(table: Element) -> list[list[Element]]:
    return [cells for row in table.find({"tr"}) if (cells := list(row.find(CELLS)))]


def holds_data(table: Element) -> bool:
    if table.is_data is None:
        table.is_data = _holds_data(table)
    return table.is_data


def _holds_data(table: Element) -> bool:
    rows = rows_of(table)
    if not rows or table.get("role") in ("presentation", "none"):
        return False
    cells = [cell for row in rows for cell in row]
    if len(rows) > 1 and _has_header(table, rows):
        return True
    if any(cell.tag == "th" for cell in cells) and len(cells) > 1:
        return not any(cell.holds({"table"}) for cell in cells)
    return len(cells) > len(rows) and not any(
        cell.holds(_PAGE_PARTS) or len(" ".join(cell.text().split())) > _LONGEST_PLAIN_CELL
        for cell in cells
    )


def write_table(table: Element, write_cell: Callable[[Element], str]) -> str:
    rows = rows_of(table)
    taken_until: dict[int, int] = {}
    grid: list[list[str]] = []
    for number, cells in enumerate(rows):
        line: list[str] = []
        for cell in cells:
            while taken_until.get(len(line), 0) > number:
                line.append("")
            start = len(line)
            line.append(write_cell(cell).replace("|", "\\|"))
            if cell.attributes:
                end = min(start + _span(cell, "colspan"), MAX_SPANNED_COLUMNS)
                line += [""] * (end - len(line))
                taken_until |= dict.fromkeys(range(start, end), number + _span(cell, "rowspan"))
        grid.append(line)
    if not any(map(any, grid)):
        return ""
    width = max(map(len, grid))
    # Markdown has no table without a header, and a row of data must not pass for one.
    header = grid.pop(0) if _has_header(table, rows) else []
    for line in grid:
        line += [""] * (min(width, MAX_SPANNED_COLUMNS) - len(line))
    lines = [header + [""] * (width - len(header)), ["---"] * width, *grid]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _has_header(table: Element, rows: list[list[Element]]) -> bool:
    if any(part.tag == "thead" and part.holds(CELLS) for part in table.elements()):
        return True
    first = rows[0]
    return first[-1].tag == "th" and all(it.tag == "th" or not it.text().strip() for it in first)


def _span(cell: Element, name: str) -> int:
    value = cell.get(name).strip()
    return max(1, int(value[:6])) if value.isdecimal() else 1
