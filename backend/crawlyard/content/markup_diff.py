"""Shows the changes to a page's markdown that a diff of its words cannot show."""

import re
from collections.abc import Sequence

from crawlyard.content.text_diff import Piece, text_diff

# An image, a link's target, a code block's language, or any other mark.
_NO_WORD = re.compile(
    r"!\[(?:\\.|[^\[\]\\])*+\]\((?:\\.|[^()\\])*+\)|\]\((?:\\.|[^()\\])*+\)|```\w+|[\W_]"
)


def with_markup_changes(words: Sequence[Piece], old: str, new: str) -> list[Piece]:
    """Adds to a diff of a page's words the lines of its markdown that changed in no word."""
    pieces = text_diff(old, new, is_exact=True)
    removed, added = (
        [line for it in pieces if it.op == op for line in it.lines if line.strip()]
        for op in ("removed", "added")
    )
    shown = {line for it in words if it.op != "same" for line in it.lines}
    shown |= set(removed) & set(added)  # These have only moved.
    removed, added = ([it for it in lines if it not in shown] for lines in (removed, added))
    kept = ({*map(_words, removed)} & {*map(_words, added)}) | {""}
    removed, added = ([it for it in lines if _words(it) in kept] for lines in (removed, added))
    more = Piece("removed", removed, len(removed)), Piece("added", added, len(added))
    return [*words, *(it for it in more if it.count)]


def _words(line: str) -> str:
    return _NO_WORD.sub("", line)
