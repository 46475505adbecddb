"""Copies the readable part of a parsed page into a tree of bounded depth that is quick to walk."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from crawlyard.content.formulas import Formula, split_at_formulas
from crawlyard.content.markdown.panels import LABEL, LEFT_OUT
from crawlyard.content.markdown.signs import DISPLAY, SUSPECT_TAGS, WANTED, Kind, kind_by_markup
from crawlyard.content.markdown.tags import BLOCKS, HEADINGS, PREFORMATTED, UNREADABLE, names
from crawlyard.content.markdown.url_resolver import Attributes

MAX_DEPTH = 120
"""The walkers recurse, a few frames to a level. Anything deeper becomes lines of text."""

SENTENCE = 120
_CODE = PREFORMATTED | {"code"}
# Any tag but a span, or a span that may be a line or its number.
_MORE_THAN_COLOUR = re.compile(
    r"<(?:(?!/|span[ >])|span [^>]{0,99}?(?:line|gutter|\bln|select|padding|block))"
)
_ONLY_STYLE = frozenset({"class", "href"})
_LAID_OUT_AS_BLOCK = re.compile(r"display\s*:\s*(?:block|flex|grid|table|list-item)", re.I)
_NOTED = HEADINGS | PREFORMATTED | names("a br button code form img input main table td th")
_BITS = {tag: 2 << n for n, tag in enumerate(sorted(_NOTED))}
SUSPECT = 1
"""In `Element.inside`: an element that may be boilerplate."""


class Element:
    """An HTML element, with measures of the text inside it."""

    __slots__ = (
        "attributes",
        "children",
        "has_blocks",
        "inside",
        "kind",
        "linked",
        "prose",
        "size",
        "tag",
    )

    def __init__(self, tag: str, attributes: Attributes, children: list["Element | str"]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children = children
        self.has_blocks = tag in BLOCKS
        """It is a block, or holds one."""
        self.kind: Kind | None = None
        """What its markup suggests that it is, if not content."""
        self.inside = -1
        """A bit for each noted tag that it may hold, so that most searches need no walk."""
        self.size = 0
        """Characters of text."""
        self.linked = 0
        """Those of them that are in links and controls."""
        self.prose = 0.0
        """The others, discounted where a block has too few to be a sentence."""

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def find(self, tags: Set[str]) -> Iterator["Element"]:
        """The outermost descendants with one of these tags, in order."""
        bits = sum(map(_BITS.__getitem__, tags)) if tags <= _NOTED else 0
        only_blocks = tags <= BLOCKS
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
        return bool(self.inside & _BITS[tag])

    def holds(self, tags: Set[str]) -> bool:
        """Whether it, or anything inside it, has one of these tags."""
        return self.tag in tags or any(self.find(tags))

    def text(self) -> str:
        if len(self.children) == 1 and isinstance(only := self.children[0], str):
            return only
        return "".join([it if isinstance(it, str) else it.text() for it in self.children])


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
        children: list[Element | str] = []
        attributes = node.attributes
        element = Element(tag, attributes, children)
        excluded, formulas = self.excluded, self.formulas
        if tag == "a":
            in_link = in_link or "href" in attributes
        elif tag in ("button", "label"):
            in_link = in_link or WANTED not in attributes
        size = loose = inside = 0
        child = None
        if depth == MAX_DEPTH:
            children += _flattened(node, excluded)
            size = loose = len(element.text().strip())
            inside = _BITS["br"]
        elif tag not in _CODE:
            child = node.first_child
        elif excluded or formulas or _MORE_THAN_COLOUR.search(node.inner_html or ""):
            child, in_code = node.first_child, True
        else:  # A highlighter's spans can be most of a manual.
            children.append(text := node.text())
            size = loose = len(text)
        while child is not None:
            name = child.tag
            if name == "-text":
                text = child.text_content or ""
                if self.has_tex and not in_code and ("\\" in text or "$$" in text):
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
                children += _shown_of(child, name)
            else:
                built, uncounted = self._build(child, name, depth + 1, in_link, in_code)
                size += built.size
                loose += uncounted
                inside |= built.inside | _BITS.get(name, 0)
                if built.linked:
                    element.linked += built.linked
                if built.has_blocks:
                    element.has_blocks = True
                    element.prose += built.prose
                if built.kind or name == "header" or name == "form":
                    inside |= SUSPECT
                children.append(built)
            child = child.next
        element.size, element.inside = size, inside
        if attributes or tag in SUSPECT_TAGS:
            is_box = element.has_blocks and tag not in HEADINGS
            element.kind = kind_by_markup(tag, attributes, is_box)
            if not attributes.keys() <= _ONLY_STYLE:
                _obey_marks(element, in_code)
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


def _formula(formula: Formula) -> Element:
    element = Element("math", {"display": "block"} if formula.is_block else {}, [formula.tex])
    element.size, element.inside = len(formula.tex), 0
    return element


def _obey_marks(element: Element, in_code: bool) -> None:
    attributes = element.attributes
    if LEFT_OUT in attributes:
        element.children.clear()
    elif label := attributes.get(LABEL):
        element.children.insert(0, Element("p", {}, [Element("strong", {}, [label])]))
        element.has_blocks = True
    elif not (element.has_blocks or in_code) and (
        attributes.get(DISPLAY) == "block" or _LAID_OUT_AS_BLOCK.search(element.get("style"))
    ):
        text = element.text()
        if not (len(text) == 1 and text.isupper()):  # A large first letter is part of its word.
            element.children = [" ", *element.children, " "]


def _shown_of(node: LexborNode, tag: str) -> list[Element | str]:
    """What a reader can read of an element that is mostly no text."""
    if tag == "svg":
        return [f" {it.text(separator=' ')} " for it in node.css("text,foreignObject")]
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
