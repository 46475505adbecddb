"""The readable part of a page, as a tree of bounded depth that is quick to walk."""

from collections.abc import Iterator, Set
from functools import lru_cache

from crawlyard.content.markdown.signs import Kind
from crawlyard.content.markdown.tags import BLOCKS, HEADINGS, PREFORMATTED, names
from crawlyard.content.markdown.url_resolver import Attributes

SENTENCE = 120
_NOTED = HEADINGS | PREFORMATTED | names("a br button code form img input main table td th")
BITS = {tag: 8 << n for n, tag in enumerate(sorted(_NOTED))}
SUSPECT, FIELD, VALUED = 1, 2, 4
"""In `Element.inside`: an element with a `kind`; a field to type into; and a fold, a tab, or a link
to a person or a document."""


class Element:
    """An HTML element, with measures of the text inside it."""

    kind: Kind | None = None
    """What its markup suggests that it is, if not content."""
    inside = -1
    """A bit for each noted tag that it may hold, so that most searches need no walk."""
    size = 0
    """Characters of text."""
    linked = 0
    """Those of them that are in links and controls."""
    prose = 0.0
    """The others, discounted where a block has too few to be a sentence."""
    is_data: bool | None = None
    """Of a table, once it has been judged."""

    def __init__(self, tag: str, attributes: Attributes, children: list["Element | str"]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children = children
        self.has_blocks = tag in BLOCKS
        """It is a block, or holds one."""

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def find(self, tags: Set[str]) -> Iterator["Element"]:
        """The outermost descendants with one of these tags, in order."""
        bits, only_blocks = _search_for(frozenset(tags))
        pending = self.children[::-1] if self.inside & bits or not bits else []
        while pending:
            child = pending.pop()
            if isinstance(child, str):
                continue
            if child.tag in tags:
                yield child
            elif child.inside & bits if bits else child.has_blocks or not only_blocks:
                pending += child.children[::-1]

    def may_hold(self, tag: str) -> bool:
        return bool(self.inside & BITS[tag])

    def holds(self, tags: Set[str]) -> bool:
        """Whether it, or anything inside it, has one of these tags."""
        return self.tag in tags or any(self.find(tags))

    def texts(self) -> Iterator[str]:
        for child in self.children:
            yield from [child] if isinstance(child, str) else child.texts()

    def text(self) -> str:
        if len(self.children) == 1 and isinstance(only := self.children[0], str):
            return only
        return "".join([it if isinstance(it, str) else it.text() for it in self.children])


@lru_cache
def _search_for(tags: frozenset[str]) -> tuple[int, bool]:
    """The tags' bits, or 0 if some have none, and whether all of them are blocks."""
    return sum(map(BITS.__getitem__, tags)) if tags <= _NOTED else 0, tags <= BLOCKS
