"""Empties the descriptions of pictures that add nothing to the text around them."""

import re
from collections.abc import Iterator
from itertools import islice

from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tree import Element

MOST_PICTURES = 500
NEARBY = 600
"""Characters of text in a card or a figure, at most."""
_WORD = re.compile(r"\w+")
_SAYS_NOTHING = re.compile(
    r"\S+\.(?:jpe?g|png|gif|webp|svg)|(?:.{0,40} )?(?:avatar|icon)|avatar\b.*"
    r"|(?:image|img|photo|picture|thumbnail|placeholder|alt)[\W\d_]*",
    re.I,
)


def blank_repeated_alts(root: Element) -> None:
    """In a card or a gallery, the description is often the title again, or the same each time."""
    pictures = list(islice(_described(root, None), MOST_PICTURES))
    said = root.text()[:200_000].lower() if pictures else ""
    earlier: list[set[str]] = []
    for picture, card in pictures:
        alt = picture.get("alt").strip()[:1000].lower()
        words = set(_WORD.findall(alt))
        nearby = set(_WORD.findall(" ".join(_texts(card)).lower())) if card else set()
        is_repeated = len(words) > 1 and (
            alt in said or any(len(words & it) >= 0.7 * len(words) for it in [nearby, *earlier[-5:]])
        )
        if is_repeated or _SAYS_NOTHING.fullmatch(alt) or (words and words <= nearby):
            picture.attributes = {**picture.attributes, "alt": ""}
        earlier.append(words)


def _described(element: Element, card: Element | None) -> Iterator[tuple[Element, Element | None]]:
    """Yields each picture with a description, and the smallest thing with words that it is in."""
    if element.size > 10:
        card = element if element.size <= NEARBY else None
    for child in element.elements():
        if child.tag == "img":
            if child.get("alt"):
                yield child, card
        # In a table, a picture may be the value of its cell, such as a tick.
        elif child.may_hold("img") and not (child.tag == "table" and holds_data(child)):
            yield from _described(child, card)


def _texts(element: Element) -> Iterator[str]:
    for child in element.children:
        yield from [child] if isinstance(child, str) else _texts(child)
