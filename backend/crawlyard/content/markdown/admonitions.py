"""Recognises the notes and warnings that manuals set in a box, which markdown writes as quotes."""

import re
from functools import lru_cache

from crawlyard.content.markdown.tags import HEADINGS, names
from crawlyard.content.markdown.tree import Element

_BOXES = names("div aside details section")
_CLASSES = names(
    "admonition admonitionblock theme-admonition callout markdown-alert notecard custom-block "
    "starlight-aside book-hint note tip warning caution important danger"
)
# On a <details> these are MkDocs's kinds of admonition. Elsewhere they are too common.
_FOLDED_CLASSES = names("abstract info success question failure bug example quote")
_TITLE = re.compile(r"title|heading|header", re.I)


def is_admonition(element: Element) -> bool:
    classes = element.attributes.get("class")
    return bool(classes) and element.tag in _BOXES and _names_one(element.tag, classes)


def with_plain_title(box: Element) -> list[Element | str]:
    """The box's content, with its title in bold: as a heading it would begin a section."""
    if box.holds({"table"}) and "admonitionblock" in box.get("class"):  # Asciidoctor's layout.
        cells = list(next(box.find({"tr"}), box).find({"td"}))
        box = Element("div", {}, [Element("div", it.attributes, it.children) for it in cells])
    first = next((it for it in box.children if not isinstance(it, str) or it.strip()), None)
    if first is None or isinstance(first, str) or first.size > box.size > 0:
        return box.children
    is_title = first.tag in HEADINGS or first.tag == "summary" or _TITLE.search(first.get("class"))
    if not is_title or not first.text().strip():
        return box.children
    title = Element("p", {}, [Element("strong", {}, _without_blocks(first))])
    return [title if it is first else it for it in box.children]


def _without_blocks(element: Element) -> list[Element | str]:
    parts: list[Element | str] = []
    for child in element.children:
        is_inline = isinstance(child, str) or not child.has_blocks
        parts += [child] if isinstance(child, str) or is_inline else [*_without_blocks(child), " "]
    return parts


@lru_cache(maxsize=4096)
def _names_one(tag: str, classes: str) -> bool:
    given = classes.split()
    if tag == "details" and not _FOLDED_CLASSES.isdisjoint(given):
        return True
    is_alert = "alert" in given and any(it.startswith("alert-") for it in given)
    return is_alert or not _CLASSES.isdisjoint(given)
