"""Tells what sort of thing a page is about, where that changes what its content is."""

import re
from collections.abc import Iterator
from typing import Literal

from crawlyard.content.markdown.evidence import PRICE, Path, is_authors_own
from crawlyard.content.markdown.tree import Element

Subject = Literal["thread", "product"]
CARD = 350
"""Characters in a teaser, at most."""
_THREAD = re.compile(
    r"forum|//(?:community|discuss\w*|boards?)\.|/(?:threads?|t|comments|discussions?|issues)/\w"
    r"|showthread|viewtopic|/item\?id="
)
_PRODUCT = re.compile(r"/(?:products?|dp|itm)/[^/?#]+")


def subject_of(url: str, declared_type: str, source: bytes) -> Subject | None:
    """`declared_type` is the page's `og:type`."""
    if _THREAD.search(url) or b"DiscussionForumPosting" in source:
        return "thread"
    return "product" if declared_type.endswith("product") or _PRODUCT.search(url) else None


def other_products(root: Element) -> list[Path]:
    """Finds the rows of cards with prices on a page that has a price of its own besides."""
    rows = list(_rows_of_offers((root,)))
    prices = sum(len(PRICE.findall(it[-1].text())) for it in rows)
    is_less = sum(it[-1].size for it in rows) < root.size / 2
    return rows if rows and is_less and len(PRICE.findall(root.text())) > prices else []


def _rows_of_offers(path: Path) -> Iterator[Path]:
    for box in path[-1].elements():
        if not (box.linked and box.has_blocks and box.may_hold("img")) or is_authors_own(box):
            continue
        cards = [it for it in box.elements() if it.size]
        if len(cards) > 2 and all(map(_is_an_offer, cards)) and not box.holds({"h1"}):
            yield (*path, box)
        else:
            yield from _rows_of_offers((*path, box))


def _is_an_offer(card: Element) -> bool:
    is_teaser = card.size < CARD and card.holds({"a"}) and card.may_hold("img")
    return is_teaser and PRICE.search(card.text()) is not None
