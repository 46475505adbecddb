"""Copies the readable part of a parsed page into a tree of bounded depth that is quick to walk."""

import re
from collections.abc import Iterator, Set

from selectolax.lexbor import LexborNode

from crawlyard.content.markdown.tags import BLOCKS, UNREADABLE
from crawlyard.content.markdown.url_resolver import Attributes

MAX_DEPTH = 120
"""The walkers recurse, a few frames to a level. Anything deeper becomes lines of text."""

SENTENCE = 120
_CODE = ("pre", "code")
# Any tag but a span, or a span that may be a line number.
_MORE_THAN_COLOUR = re.compile(r"<(?:(?!/|span[ >])|span [^>]{0,99}?(?:line|gutter|lnt))")


class Element:
    """An HTML element, with measures of the text inside it."""

    __slots__ = ("attributes", "children", "has_blocks", "linked", "prose", "size", "tag")

    def __init__(self, tag: str, attributes: Attributes, children: list["Element | str"]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children = children
        self.has_blocks = tag in BLOCKS
        """It is a block, or holds one."""
        self.size = 0
        """Characters of text."""
        self.linked = 0
        """Those of them that are in links."""
        self.prose = 0.0
        """The others, discounted where a block has too few to be a sentence."""

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def find(self, tags: Set[str]) -> Iterator["Element"]:
        """The outermost descendants with one of these tags, in order."""
        only_blocks = tags <= BLOCKS
        pending = self.children[::-1]
        while pending:
            child = pending.pop()
            if isinstance(child, str):
                continue
            if child.tag in tags:
                yield child
            elif child.has_blocks or not only_blocks:
                pending += child.children[::-1]

    def holds(self, tags: Set[str]) -> bool:
        """Whether it, or anything inside it, has one of these tags."""
        return self.tag in tags or any(self.find(tags))

    def text(self) -> str:
        if len(self.children) == 1 and isinstance(only := self.children[0], str):
            return only
        return "".join([it if isinstance(it, str) else it.text() for it in self.children])


def build(node: LexborNode, excluded: Set[int]) -> Element:
    """Copies a parsed node into an `Element`, without the nodes whose `mem_id` is in `excluded`."""
    return _build(node, node.tag or "", excluded, 0, False)[0]


def _build(
    node: LexborNode, tag: str, excluded: Set[int], depth: int, in_link: bool
) -> tuple[Element, int]:
    """Builds an element, and counts the characters that no block has yet taken as its prose.

    It measures as it goes, because a second walk would cost as much again.
    """
    children: list[Element | str] = []
    element = Element(tag, node.attributes, children)
    in_link = in_link or (tag == "a" and "href" in element.attributes)
    size = loose = 0
    child = None
    if depth == MAX_DEPTH:
        children += _flattened(node, excluded)
        size = loose = len(element.text().strip())
    elif tag in _CODE and not excluded and not _MORE_THAN_COLOUR.search(node.inner_html or ""):
        children.append(text := node.text())  # A highlighter's spans can be most of a manual.
        size = loose = len(text)
    else:
        child = node.first_child
    while child is not None:
        name = child.tag
        if name == "-text":
            children.append(text := child.text_content or "")
            length = len(text.strip())
            size += length
            loose += length
        elif name is None or name in UNREADABLE or (excluded and child.mem_id in excluded):
            pass
        elif name == "math" and (formula := _formula(child)):
            children.append(Element("code", {}, [formula]))
        else:
            built, uncounted = _build(child, name, excluded, depth + 1, in_link)
            size += built.size
            loose += uncounted
            if built.linked:
                element.linked += built.linked
            if built.has_blocks:
                element.has_blocks = True
                element.prose += built.prose
            if name == "span" and built.attributes.get("class") == "pre":
                children += built.children  # Docutils wraps each word of code in one.
            else:
                children.append(built)
        child = child.next
    element.size = size
    if in_link:
        element.linked = size
    elif tag not in BLOCKS:
        return element, loose
    elif loose:
        element.prose += loose * min(1, loose / SENTENCE)
    return element, 0


def outermost(root: LexborNode, wanted: Set[int], excluded: Set[int]) -> Iterator[LexborNode]:
    """The wanted nodes that are inside no other wanted node and no excluded one."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.mem_id in excluded:
            continue
        if node.mem_id not in wanted:
            pending += reversed(list(node.iter()))
        elif node.tag not in UNREADABLE or node.tag == "title":
            yield node


def _formula(math: LexborNode) -> str | None:
    """The TeX source of a formula. MathML's text alone would turn x squared into x2."""
    source = math.css_first('annotation[encoding="application/x-tex"]')
    return source.text() if source else math.attributes.get("alttext")


def _flattened(root: LexborNode, excluded: Set[int]) -> Iterator[Element | str]:
    pending: list[LexborNode | None] = [root]
    in_line = False
    while pending:
        node = pending.pop()
        if node is None or node.tag == "br":
            if in_line:
                yield Element("br", {}, [])
            in_line = False
        elif node.is_text_node:
            in_line = True
            yield node.text_content or ""
        elif node.tag not in UNREADABLE and node.mem_id not in excluded:
            edge = [None] if node.tag in BLOCKS else []
            pending += [*edge, *reversed(list(node.iter(include_text=True))), *edge]
