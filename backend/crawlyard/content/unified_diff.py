"""Writes two texts' difference as git does, and as Firecrawl parses that, at a bounded cost."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

CONTEXT = 3
MAX_LINE_PAIRS = 100_000_000
"""Matching takes a bit for each. Beyond this, the differing middle is given whole."""
MAX_LINES = 20_000
_TYPES = {" ": "normal", "-": "del", "+": "add"}


class _Step(NamedTuple):
    """These lines of the old text become those of the new."""

    old: range
    new: range


class _Line(NamedTuple):
    """One line of the diff, with its sign and its place in both texts."""

    sign: str
    old: int
    new: int
    """How many lines of each text come before it."""


def unified_diff(old: str, new: str) -> tuple[dict[str, Any], bool]:
    """The diff as text and as JSON, and whether it is whole or was cut at `MAX_LINES`."""
    before, after = old.splitlines(), new.splitlines()
    lines = list(islice(_shown(_steps(before, after), len(before)), MAX_LINES + 1))
    chunks = [_chunk(it, before, after) for it in _hunks(lines[:MAX_LINES])]
    text = ["diff --git a/previous b/current", "--- a/previous", "+++ b/current"]
    for chunk in chunks:
        text += [chunk["content"], *(it["content"] for it in chunk["changes"])]
    files = [{"from": "previous", "to": "current", "chunks": chunks}]
    return {"text": "\n".join(text) + "\n", "json": {"files": files}}, len(lines) <= MAX_LINES


def _steps(before: list[str], after: list[str]) -> Iterator[_Step]:
    numbers: dict[str, int] = {}
    left, right = (
        [numbers.setdefault(it, len(numbers)) for it in text] for text in (before, after)
    )
    start = Prefix.similarity(left, right)
    end = Postfix.similarity(left[start:], right[start:])
    left, right = left[start : len(left) - end], right[start : len(right) - end]
    matches = []
    if len(left) * len(right) <= MAX_LINE_PAIRS:
        matches = [(it.a, it.b, it.size) for it in Indel.editops(left, right).as_matching_blocks()]
    old = new = start
    for old_at, new_at, size in matches or [(len(left), len(right), 0)]:
        step = _Step(range(old, start + old_at), range(new, start + new_at))
        if step.old or step.new:
            yield step
        old, new = step.old.stop + size, step.new.stop + size


def _shown(steps: Iterator[_Step], old_length: int) -> Iterator[_Line]:
    done, step = 0, next(steps, None)
    while step:
        old, new = step
        step = next(steps, None)
        for at in range(max(old.start - CONTEXT, done), old.start):
            yield _Line(" ", at, at + new.start - old.start)
        yield from (_Line("-", at, new.start) for at in old)
        yield from (_Line("+", old.stop, at) for at in new)
        done = min(old.stop + CONTEXT, step.old.start if step else old_length)
        yield from (_Line(" ", at, at + new.stop - old.stop) for at in range(old.stop, done))


def _hunks(lines: list[_Line]) -> list[list[_Line]]:
    hunks: list[list[_Line]] = []
    for line in lines:
        if not hunks or line.old > hunks[-1][-1].old + 1:
            hunks.append([])
        hunks[-1].append(line)
    return hunks


def _chunk(lines: list[_Line], before: list[str], after: list[str]) -> dict[str, Any]:
    old, new = (sum(it.sign != absent for it in lines) for absent in "+-")
    header = f"@@ -{lines[0].old + bool(old)},{old} +{lines[0].new + bool(new)},{new} @@"
    return {"content": header, "changes": [_change(it, before, after) for it in lines]}


def _change(line: _Line, before: list[str], after: list[str]) -> dict[str, Any]:
    kind = _TYPES[line.sign]
    at, text = (line.new, after) if kind == "add" else (line.old, before)
    where = {"ln1": line.old + 1, "ln2": line.new + 1} if kind == "normal" else {"ln": at + 1}
    return {"type": kind, kind: True, **where, "content": line.sign + text[at]}
