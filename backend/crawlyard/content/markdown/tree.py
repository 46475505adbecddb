"""The readable part of a parsed page, as a tree of bounded depth that is quick to walk."""

from collections.abc import Iterator, Set

from selectolax.lexbor import LexborNode

from crawlyard.content.markdown.addresses import Attributes
from crawlyard.content.markdown.tags import BLOCKS, UNREADABLE

MAX_DEPTH = 120
"""The walkers recurse, a few frames to a level. Anything deeper becomes lines of text."""


class Element:
    __slots__ = ("attributes", "children", "has_blocks", "linked", "prose", "size", "tag")

    def __init__(self, tag: str, attributes: Attributes, children: list["Element | str"]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.children = children
        self.has_blocks = tag in BLOCKS
        """It is a block, or holds one."""
        # Set by `main_content`, in characters.
        self.size = self.linked = 0
        self.prose = 0.0

    def get(self, name: str) -> str:
        return self.attributes.get(name) or ""

    def elements(self) -> list["Element"]:
        return [child for child in self.children if not isinstance(child, str)]

    def find(self, tags: Set[str]) -> Iterator["Element"]:
        """The outermost descendants with one of these tags, in order."""
        pending = self.children[::-1]
        while pending:
            child = pending.pop()
            if isinstance(child, str):
                continue
            if child.tag in tags:
                yield child
            else:
                pending += child.children[::-1]

    def holds(self, tags: Set[str]) -> bool:
        return self.tag in tags or any(self.find(tags))

    def text(self) -> str:
        return "".join([it if isinstance(it, str) else it.text() for it in self.children])


def build(node: LexborNode, excluded: Set[int], depth: int = 0) -> Element:
    """`excluded` holds the `mem_id` of each node to leave out."""
    children: list[Element | str] = []
    element = Element(node.tag or "", node.attributes, children)
    if depth == MAX_DEPTH:
        children += _flattened(node, excluded)
        return element
    for child in node.iter(include_text=True):
        tag = child.tag
        if tag == "-text":
            children.append(child.text_content or "")
        elif tag is None or tag in UNREADABLE or (excluded and child.mem_id in excluded):
            continue
        elif tag == "math" and (formula := _formula(child)):
            children.append(Element("code", {}, [formula]))
        else:
            built = build(child, excluded, depth + 1)
            children.append(built)
            if built.has_blocks:
                element.has_blocks = True
    return element


def outermost(root: LexborNode, wanted: Set[int], excluded: Set[int]) -> Iterator[LexborNode]:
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
    """MathML's text alone would turn x squared into x2."""
    source = math.css_first('annotation[encoding="application/x-tex"]')
    return source.text() if source else math.attributes.get("alttext")


def _flattened(root: LexborNode, excluded: Set[int]) -> Iterator[Element | str]:
    pending: list[LexborNode | None] = [root]
    while pending:
        node = pending.pop()
        if node is None or node.tag == "br":
            yield Element("br", {}, [])
        elif node.is_text_node:
            yield node.text_content or ""
        elif node.tag not in UNREADABLE and node.mem_id not in excluded:
            edge = [None] if node.tag in BLOCKS else []
            pending += [*edge, *reversed(list(node.iter(include_text=True))), *edge]
