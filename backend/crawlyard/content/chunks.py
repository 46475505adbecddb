"""Cuts a page's markdown into pieces that can be embedded and cited on their own.

A chunk is a section, from its heading to the next. A long section is cut between blocks, at places
that are chosen by their text and not by their offset, so that an edit moves few other cuts.
"""

import hashlib
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple
from uuid import UUID

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

SHORTEST, LONGEST = 500, 2000
"""The characters in a part of a long section. Small embedding models read about 500 tokens."""
_MAX_FORMULA_LINES = 200
_LINES_AT_ONCE = 5000
"""The parser holds several objects for each line, which for a huge page would be gigabytes."""
_MAX_HEADING = 300
"""Every chunk below a heading repeats it, and some pages put a whole article into one."""
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_BLOCKS = {"fence", "code_block", "html_block", "formula", "hr"} | {
    f"{it}_open"
    for it in ("paragraph", "heading", "blockquote", "bullet_list", "ordered_list", "list_item")
}
_READS_AS_CODE = re.compile(r"[> ]*?(?<!>) {4}")
"""A block that is indented this far in its list would be taken for code at the start of a chunk."""


@dataclass(frozen=True)
class Chunk:
    id: UUID
    """Stands for the page's URL and the chunk's text, wherever on the page that is."""
    heading_path: tuple[str, ...]
    markdown: str


class _Block(NamedTuple):
    """The line at which a block begins, and how deeply it is nested."""

    line: int
    depth: int
    heading: tuple[str, str] | None
    """The tag and the markdown of a heading."""


@dataclass
class _Section:
    heading_path: tuple[str, ...]
    start: int
    cuts: list[_Block]


def chunks_of(url: str, markdown: str) -> list[Chunk]:
    """Gives all of a page's text, in order. Only the blank lines between chunks are left out."""
    lines: list[str] = _LINE.findall(markdown)
    offsets = [0, *accumulate(map(len, lines))]
    sections = _sections(lines)
    ends = [it.start for it in sections[1:]] + [len(lines)]
    chunks, repeats = [], Counter[str]()
    for section, end in zip(sections, ends, strict=True):
        for first, last in pairwise(_boundaries(section, end, lines, offsets)):
            if text := _trimmed(lines[first:last]):
                name = f"{url}\n{repeats[text]}\n{text}".encode(errors="replace")
                repeats[text] += 1
                chunk_id = UUID(bytes=hashlib.sha256(name).digest()[:16], version=4)
                chunks.append(Chunk(chunk_id, section.heading_path, text))
    return chunks


def _sections(lines: Sequence[str]) -> list[_Section]:
    """Finds the headings that are in no list or quote, and where each section may be cut."""
    sections, path = [_Section((), 0, [])], dict[str, str]()
    last = _Block(-1, 0, None)
    for block in _blocks(lines):
        line = block.line
        if block.heading and block.depth == 0:
            tag, title = block.heading
            path = {outer: it for outer, it in path.items() if outer < tag} | {tag: _plain(title)}
            sections.append(_Section(tuple(filter(None, path.values())), line, []))
        elif line > last.line and not last.heading and not _READS_AS_CODE.match(lines[line]):
            sections[-1].cuts.append(block)
        last = block
    return sections


def _blocks(lines: Sequence[str]) -> Iterator[_Block]:
    """Parses a stretch at a time. Each begins where an outermost block or list item does."""
    start, depth, count = 0, 0, _LINES_AT_ONCE
    while True:
        end = start + count
        tokens = _BLOCK_PARSER.parse("".join(lines[start:end]))
        blocks = [
            _Block(
                start + it.map[0],
                it.level,
                (it.tag, tokens[at + 1].content) if it.type == "heading_open" else None,
            )
            for at, it in enumerate(tokens)
            # A list that goes on from the last stretch does not begin again.
            if it.map and it.type in _BLOCKS and (it.map[0] or it.level >= depth)
        ]
        if end >= len(lines):
            yield from blocks
            return
        # Nearer to the end, what looks like a block may be inside a formula.
        sure = (it.line for it in blocks if it.depth < 2 and it.line < end - _MAX_FORMULA_LINES)
        resume = max(sure, default=start)
        yield from (it for it in blocks if it.line < resume)
        depth = min((it.depth for it in blocks if it.line == resume), default=0)
        start, count = resume, _LINES_AT_ONCE if resume > start else count * 2


def _boundaries(
    section: _Section, end: int, lines: Sequence[str], offsets: Sequence[int]
) -> Iterator[int]:
    """Yields the line at which each of a section's chunks begins, and last the section's end."""
    cuts, start, at = section.cuts, section.start, 0
    while end > start and not lines[end - 1].strip():
        end -= 1

    def rank(place: int) -> tuple[bool, int, int, int]:
        line, depth, _ = cuts[place]
        leaves_a_scrap = (
            min(offsets[line] - offsets[start], offsets[end] - offsets[line]) < SHORTEST
        )
        opening = "".join(lines[line : min(line + 3, end)]).encode(errors="replace")
        luck = 0 if leaves_a_scrap else zlib.crc32(opening)
        return leaves_a_scrap, depth, luck, -line

    yield start
    while offsets[end] - offsets[start] > LONGEST and at < len(cuts):
        reach = at + 1  # The next cut is always in reach, so a long block stays whole.
        while reach < len(cuts) and offsets[cuts[reach].line] - offsets[start] <= LONGEST:
            reach += 1
        best = min(range(at, reach), key=rank)
        start, at = cuts[best].line, best + 1
        yield start
    yield end


def _trimmed(lines: Sequence[str]) -> str:
    first = next((at for at, line in enumerate(lines) if line.strip()), len(lines))
    return "".join(lines[first:]).rstrip()


def _plain(heading: str) -> str:
    """A heading's words, without its links' targets and its marks."""
    [inline] = _INLINE_PARSER.parseInline(heading[: _MAX_HEADING * 10])
    words = (" " if "break" in it.type else it.content for it in inline.children or ())
    return " ".join("".join(words).split())[:_MAX_HEADING]


def _formula(state: StateBlock, start: int, end: int, only_asks: bool) -> bool:
    """Reads the lines between two `$$` as one block, since TeX can look like headings or lists."""

    def text(line: int) -> str:
        return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]

    opening = text(start)
    # A `$$` before a blank line is a restaurant's price.
    if not opening.startswith("$$") or opening.count("$$") > 1 or state.isEmpty(start + 1):
        return False
    for line in range(start + 1, min(end, start + _MAX_FORMULA_LINES)):
        if "$$" in text(line):
            if not only_asks:
                state.line = line + 1
                state.push("formula", "", 0).map = [start, state.line]
            return True
        if opening != "$$" and state.isEmpty(line):  # So is "$$ · Italian".
            break
    return False


_INLINE_PARSER = MarkdownIt(options_update={"html": False}).enable("strikethrough")
# It reads a table as one paragraph, which keeps the table whole and costs nothing for each cell.
_BLOCK_PARSER = MarkdownIt(options_update={"maxNesting": 100})
_BLOCK_PARSER.disable(["inline", "text_join", "reference"])
_BLOCK_PARSER.block.ruler.before("code", "formula", _formula, {"alt": ["paragraph"]})
