"""Shows the changes to a page's markdown that a diff of its words cannot show."""

import re
from collections.abc import Sequence

from crawlyard.content.text_diff import Piece, text_diff

_LINK = re.compile(r"(!?)(?<!\\)\[((?:\\.|[^\[\]\\])*+)\]\(((?:\\.|[^()\\])*+)\)")
_MARKS = re.compile(r"```\w+|[\W_]")


def with_markup_changes(words: Sequence[Piece], old: str, new: str) -> list[Piece]:
    """Adds to a diff of a page's words the lines of its markdown that changed in something else."""
    pieces = text_diff(old, new, is_exact=True)
    removed, added = (
        [line for it in pieces if it.op == op for line in it.lines if line.strip()]
        for op in ("removed", "added")
    )
    shown = {line for it in words if it.op != "same" for line in it.lines}
    shown |= set(removed) & set(added)  # These have only moved.
    removed, added = ([it for it in lines if it not in shown] for lines in (removed, added))
    removed, added = _beyond_words(removed, added), _beyond_words(added, removed)
    more = Piece("removed", removed, len(removed)), Piece("added", added, len(added))
    return [*words, *(it for it in more if it.count)]


def _beyond_words(lines: list[str], others: list[str]) -> list[str]:
    """Picks the lines whose words the other side has too, or with another picture or target."""
    same_words = {"", *map(_words, others)}
    links = {it for line in others for it in _LINK.findall(line)}
    labels = {label for _, label, _ in links}

    def has_other_link(line: str) -> bool:
        return any(
            is_image or label in labels for is_image, label, _ in {*_LINK.findall(line)} - links
        )

    return [it for it in lines if _words(it) in same_words or has_other_link(it)]


def _words(line: str) -> str:
    return _MARKS.sub("", _LINK.sub(lambda it: "" if it[1] else it[2], line))
