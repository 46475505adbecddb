"""Finds the lines by which two texts differ, at a cost that is bounded for any texts."""

from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Literal

CONTEXT = 2
MAX_LINE_PAIRS = 4_000_000
"""Beyond this the differing middle is given whole, since matching can cost their product."""

Operation = Literal["same", "added", "removed", "skipped"]


@dataclass(frozen=True)
class Piece:
    """A run of lines that were kept, added or removed."""

    op: Operation
    lines: list[str]
    count: int
    """A `skipped` piece stands for this many lines that are the same, and has none."""


def text_diff(old: str, new: str, *, is_exact: bool = False) -> list[Piece]:
    """Compares line by line. Spacing and blank lines count only if it `is_exact`."""
    before, after = (it.split("\n") if is_exact and it else _lines(it) for it in (old, new))
    if before == after:
        return []
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    left, right = before[start : len(before) - end], after[start : len(after) - end]
    steps = [("replace", 0, len(left), 0, len(right))]
    if len(left) * len(right) <= MAX_LINE_PAIRS:
        steps = list(SequenceMatcher(None, left, right).get_opcodes())
    pieces = _same(before[:start], 0, CONTEXT)
    for tag, first, last, new_first, new_last in steps:
        if tag == "equal":
            pieces += _same(left[first:last], CONTEXT, CONTEXT)
        else:
            pieces += [_of("removed", left[first:last]), _of("added", right[new_first:new_last])]
    pieces += _same(before[len(before) - end :], CONTEXT, 0)
    return [piece for piece in pieces if piece.count]


def _shared_start(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _of(op: Operation, lines: list[str]) -> Piece:
    return Piece(op, lines, len(lines))


def _same(lines: list[str], head: int, tail: int) -> list[Piece]:
    """Unchanged lines, of which only the first `head` and the last `tail` are shown."""
    hidden = len(lines) - head - tail
    if hidden <= 0:
        return [_of("same", lines)]
    return [
        _of("same", lines[:head]),
        Piece("skipped", [], hidden),
        _of("same", lines[head + hidden :]),
    ]
