"""Copies the readable part of a parsed page into a tree, and measures its text."""

import re
from collections.abc import Iterator, Mapping, Set
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache

from selectolax.lexbor import LexborNode

from crawlyard.content.formulas import Formula, split_at_formulas
from crawlyard.content.markdown.signs import (
    GUTTER,
    LABEL,
    LEFT_OUT,
    SUSPECT_TAGS,
    WANTED,
    kind_by_class,
    kind_by_markup,
)
from crawlyard.content.markdown.tags import BLOCKS, HEADINGS, PREFORMATTED, UNREADABLE, names
from crawlyard.content.markdown.tree import BITS, FIELD, SENTENCE, VALUED, Element
from crawlyard.content.marks import DISPLAY

MAX_DEPTH = 120
"""The walkers recurse, a few frames to a level. Anything deeper becomes lines of text."""

_CODE = PREFORMATTED | {"code"}
# Any tag but a span, or a span that may be a line or its number.
_MORE_THAN_COLOUR = re.compile(
    r"<(?:(?!/|span[ >])|span [^>]{0,99}?(?:line|gutter|\bln|select|padding|block))"
)
_SAY_ONLY_BY_CLASS = names("class href title alt src")
_CONTROLS = names("button label")
_RAISED = re.compile(r"vertical-align\s*:\s*super")
_LAID_OUT_AS_BLOCK = re.compile(r"display\s*:\s*(?:block|flex|grid|table|list-item)", re.I)
_VALUED_LINK = re.compile(r"tel:|mailto:[^?]")
_DOCUMENTS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".csv", ".zip")


@dataclass
class TreeBuilder:
    """Copies parsed nodes into `Element`s. Nodes are named by their `mem_id`."""

    excluded: Set[int] = frozenset()
    formulas: Mapping[int, Formula] = field(default_factory=dict)
    has_tex: bool = False
    """Whether the page has a script that typesets the TeX in its text."""

    def build(self, node: LexborNode) -> Element:
        if formula := self.formulas.get(node.mem_id):
            return _formula(formula)
        return self._build(node, node.tag or "", 0, False, False)[0]

    def _build(
        self, node: LexborNode, tag: str, depth: int, in_link: bool, in_code: bool
    ) -> tuple[Element, int]:
        """Builds an element, and counts the characters that no block has yet taken as its prose.

        It measures as it goes, because a second walk would cost as much again.
        """
        attributes = node.attributes
        element = Element(tag, attributes, [])
        element.inside = 0
        if tag == "a":
            in_link = in_link or "href" in attributes
            if (href := attributes.get("href")) and (
                href.endswith(_DOCUMENTS) or _VALUED_LINK.match(href)
            ):
                element.inside = VALUED
        elif tag in _CONTROLS:
            in_link = in_link or WANTED not in attributes
        first = node.first_child
        if first is None:
            loose = 0
        elif first.tag == "-text" and first.next is None and not self.has_tex:  # As most are.
            element.children.append(text := first.text_content or "")
            element.size = loose = len(text.strip())
        elif depth >= MAX_DEPTH:
            element.children += _flattened(node, self.excluded)
            element.size = loose = len(element.text().strip())
            element.inside = BITS["br"]
        elif tag not in _CODE:
            loose = self._fill(element, node, depth, in_link, in_code)
        elif self.excluded or self.formulas or _is_more_than_colour(node, first):
            loose = self._fill(element, node, depth, in_link, True)
        else:  # A highlighter's spans can be most of a manual.
            element.children.append(text := node.text())
            element.size = loose = len(text)
        if attributes or tag in SUSPECT_TAGS or "-" in tag:
            is_box = element.has_blocks and tag not in HEADINGS
            if _SAY_ONLY_BY_CLASS.issuperset(attributes):
                element.kind = kind_by_class(tag, attributes.get("class"), is_box)
            else:
                element.kind = kind_by_markup(tag, attributes, is_box)
                _obey_marks(element, in_code)
        if in_link:
            element.linked = element.size
        elif tag not in BLOCKS:
            return element, loose
        elif loose:
            element.prose += loose * min(1, loose / SENTENCE)
        return element, 0

    def _fill(
        self, element: Element, node: LexborNode, depth: int, in_link: bool, in_code: bool
    ) -> int:
        """Adds a node's children to an element. Returns the characters that are in no block."""
        children, excluded, formulas = element.children, self.excluded, self.formulas
        size = loose = 0
        child = node.first_child
        while child is not None:
            name = child.tag
            if name == "-text":
                text = child.text_content or ""
                if self.has_tex and not in_code and ("\\" in text or "$" in text):
                    parts = split_at_formulas(text)
                    children += (it if isinstance(it, str) else _formula(it) for it in parts)
                else:
                    children.append(text)
                length = len(text.strip())
                size += length
                loose += length
            elif name is None or (excluded and child.mem_id in excluded):
                pass
            elif formulas and (formula := formulas.get(child.mem_id)):
                children.append(built := _formula(formula))
                size += built.size
                loose += built.size
            elif name in UNREADABLE:
                children += _shown_of(child, name, excluded)
                element.inside |= BITS.get(name, 0) | FIELD * _is_typed_into(child, name)
            elif name == "span" and depth < MAX_DEPTH and _only_colours(child, in_code):
                loose += self._fill(element, child, depth + 1, in_link, in_code)
            else:
                built, uncounted = self._build(child, name, depth + 1, in_link, in_code)
                size += built.size
                loose += uncounted
                element.inside |= built.inside | BITS.get(name, 0) | (built.kind is not None)
                if built.linked:
                    element.linked += built.linked
                if built.has_blocks:
                    element.has_blocks = True
                    element.prose += built.prose
                children.append(built)
            child = child.next
        element.size += size
        return loose


def _is_more_than_colour(code: LexborNode, first: LexborNode) -> bool:
    word = first.first_child if first.next is None and first.tag == "span" else None
    if word and word.is_text_node and word.next is None:  # Docutils wraps each word of code so.
        return False
    return _MORE_THAN_COLOUR.search(code.inner_html or "") is not None


def _only_colours(span: LexborNode, in_code: bool) -> bool:
    """Whether a span says nothing about its text, so that it needs no element of its own."""
    attributes = span.attributes
    if not attributes:
        return True
    classes = attributes.get("class")
    return len(attributes) == 1 and classes is not None and _is_plain_class(classes, in_code)


@lru_cache(maxsize=4096)
def _is_plain_class(classes: str, in_code: bool) -> bool:
    is_marked = GUTTER.search(classes) or (not in_code and "title" in classes.lower())
    return not is_marked and kind_by_class("span", classes, False) is None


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


def _formula(formula: Formula) -> Element:
    element = Element("math", {"display": "block"} if formula.is_block else {}, [formula.tex])
    element.size, element.inside = len(formula.tex), 0
    return element


def _obey_marks(element: Element, in_code: bool) -> None:
    attributes = element.attributes
    if WANTED in attributes:
        element.inside |= VALUED
    if LEFT_OUT in attributes:
        element.children, element.size, element.prose = [], 0, 0
    elif label := attributes.get(LABEL):
        panel = copy(element)  # The label goes above it, since it may be a list or code.
        element.tag, element.attributes, element.has_blocks = "div", {WANTED: ""}, True
        element.children = [Element("p", {}, [Element("strong", {}, [label])]), panel]
        element.inside |= BITS.get(panel.tag, 0)
    elif in_code:
        if "data-line" in attributes and element.size:
            element.tag = "div"
    elif _RAISED.search(element.get("style")) and element.tag == "span":
        element.tag = "sup"
    elif not element.has_blocks and (
        attributes.get(DISPLAY) == "block" or _LAID_OUT_AS_BLOCK.search(element.get("style"))
    ):
        text = element.text()
        if not (len(text) == 1 and text.isupper()):  # A large first letter is part of its word.
            element.children = [" ", *element.children, " "]


def _is_typed_into(node: LexborNode, tag: str) -> bool:
    kind = (node.attrs.get("type") or "text").lower() if tag == "input" else tag
    return kind in ("text", "email", "password", "search", "tel", "textarea")


def _shown_of(node: LexborNode, tag: str, excluded: Set[int]) -> list[Element | str]:
    """What a reader can read of an element that is mostly no text."""
    if tag == "svg":
        words = (it for it in node.css("text,foreignObject") if it.mem_id not in excluded)
        return [f" {it.text(separator=' ')} " for it in words]
    if tag == "input" and node.attrs.get("type") == "checkbox" and "disabled" in node.attrs:
        return [Element("input", node.attributes, [])]
    return []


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
