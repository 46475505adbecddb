"""Finds in a page's markup the frames that a reader would see."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from crawlyard.content.composing import shadow_root
from crawlyard.content.marks import DISPLAY, FRAME_MARKUP

_HOLDERS = "iframe,frame,object[data],embed[src],template[shadowrootmode]"
_PAGE_NAME = re.compile(r"\.x?html?(?:[?#]|$)", re.I)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NO_ROOM = re.compile(r"\s*(?:0+(?:px|%)?|1(?:px)?)\s*")
_NO_ROOM_BY_STYLE = re.compile(r"(?<![\w-])(?:width|height)\s*:\s*[01](?:px)?\s*(?:[;!]|$)", re.I)


def visible_frames(root: LexborNode | None, excluded: set[int]) -> Iterator[LexborNode]:
    """The elements that show another page to a reader, in shadow roots too."""
    for node in root.css(_HOLDERS) if root is not None else ():
        if any(_hides(it) or it.mem_id in excluded for it in _lineage(node)):
            continue
        if node.tag == "template":
            yield from visible_frames(shadow_root(node), excluded)
        elif _holds_a_page(node) and not _has_no_room(node):
            yield node


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node is not None and node.is_element_node:
        yield node
        node = node.parent


def _holds_a_page(node: LexborNode) -> bool:
    if node.tag in ("iframe", "frame"):
        return True
    address = node.attrs.get("data") or node.attrs.get("src") or ""
    return "html" in (node.attrs.get("type") or "") or bool(_PAGE_NAME.search(address))


def _hides(node: LexborNode) -> bool:
    attributes = node.attributes
    if attributes.get("role") == "tabpanel":  # A reader can open it.
        return False
    return (
        node.tag == "noscript"
        or "hidden" in attributes
        or attributes.get(DISPLAY) == "none"
        or bool(_HIDING_STYLE.search(attributes.get("style") or ""))
    )


def _has_no_room(frame: LexborNode) -> bool:
    """Whether a frame is too small to be read, as those that only count visitors are."""
    attributes, parent = frame.attributes, frame.parent
    if attributes.get(FRAME_MARKUP):  # A browser has measured it.
        return False
    sizes = [attributes.get("width"), attributes.get("height")]
    if parent is not None and parent.tag == "frameset":
        cells = [it.mem_id for it in parent.iter() if it.tag in ("frame", "frameset")]
        rows, columns = ((parent.attrs.get(it) or "*").split(",") for it in ("rows", "cols"))
        row, column = divmod(
            cells.index(frame.mem_id) if frame.mem_id in cells else 0, len(columns)
        )
        sizes = [columns[column], *rows[row : row + 1]]
    is_tiny = any(it and _NO_ROOM.fullmatch(it) for it in sizes)
    return is_tiny or bool(_NO_ROOM_BY_STYLE.search(attributes.get("style") or ""))


def is_in_article(node: LexborNode) -> bool:
    return any(it.tag in ("main", "article") and it.text(strip=True) for it in _lineage(node))
