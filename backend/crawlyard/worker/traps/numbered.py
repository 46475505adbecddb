"""Tells pages whose content is their number from the pages past the end of a list.

Both differ from their neighbours only in a number. But numbered pages have read like that from
the start, whereas a list once had entries, and now repeats them or says that it has none.
"""

import re
import zlib
from collections import Counter

from crawlyard.content.novelty import MAX_CHARACTERS, steady

MOST_PAGES = 5000
"""A row of numbered pages may have no end either."""
PAGER_WINDOW = 10
"""A pager shows so many numbers on each side of its own."""
_ENTRIES = 3
"""So many lines or links that differ only in their numbers are a list."""
_NUMBER = re.compile(r"\d{1,18}")
_WORD = re.compile(r"[^\W\d_]+")
_PAGER_WORDS = frozenset(("first", "prev", "previous", "back", "next", "last", "page", "home"))
_SAYS_EMPTY = re.compile(
    r"\b(?:no|0|zero) (?:\w+ )?(?:more|results?|items?|posts?|entries|products?|articles?|records?"
    r"|matches|events?|stories|news|content|data)\b|n.t (?:be )?(?:found|find)\b"
    r"|\b(?:nothing|empty|nichts|keine|aucune?|no hay|sin resultados|nessun\w?|nenhuma?|geen)\b"
)
_EMPTY_LIST = re.compile(rb"(?i)<(ul|ol|table|tbody)\b[^<>]{0,200}>\s*</\1>")


def template_of(text: str, markup: bytes, number: int, listed: list[str]) -> int:
    """A hash of all but the numbers of a page that shows its own number and is no list, else 0."""
    text = text[:MAX_CHARACTERS].lower()
    if _SAYS_EMPTY.search(text) or _EMPTY_LIST.search(markup) or not _has_number(text, number, 1):
        return 0
    lines = {it for it in steady(text).split("\n") if not _has_number(it, number, PAGER_WINDOW)}
    items = {it for it in listed if _NUMBER.search(it, it.index("/", 8))}
    entries = Counter(_NUMBER.sub("#", it) for it in lines | items if _WORD.search(it))
    if max(entries.values(), default=0) >= _ENTRIES:
        return 0
    words = set(_WORD.findall(text)) - _PAGER_WORDS
    return zlib.crc32(" ".join(sorted(words | items)).encode(errors="replace")) + 1


def _has_number(text: str, number: int, within: int) -> bool:
    return any(abs(int(it) - number) <= within for it in _NUMBER.findall(text))
