"""Picks a page's main content: drops what surrounds it, then narrows to where the prose is."""

from crawlyard.content.markdown.boilerplate import Kind, kind_of
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import BLOCKS, HEADINGS, LISTS, PREFORMATTED, names
from crawlyard.content.markdown.tree import Element

SENTENCE = 80
"""Characters from which a block's text counts in full as prose."""
TOO_BIG_TO_DROP = 0.5
"""A share of the prose. Wrappers of whole pages have names such as `sidebar-layout` too."""
COMMENTS_ARE_CONTENT = 0.75
MARKED_MAIN = 0.3
NARROW_TO = 0.8
LINK_LIST = 0.7
INDEX_PAGE = 0.4

_VERBATIM = PREFORMATTED | {"code"}
_RUNNING_TEXT = (HEADINGS - {"h1"}) | LISTS | names("p dl pre table blockquote")
_WRAPPERS = names("div section article main form center table tbody tr td")


def main_content(body: Element) -> Element | None:
    """Changes the tree. None if nothing stands out, when the whole page is the best answer."""
    _measure(body)
    root = _marked_main(body) or body
    _drop_boilerplate(root, root.prose, root is body)
    _measure(root)
    title = next(root.find({"h1"}), None)
    is_index = root.linked > INDEX_PAGE * root.size
    if not is_index:
        root = _narrowed(root)
        _drop_link_lists(root)
    if not root.text().strip():
        return None
    if root.tag in ("table", "tbody", "tr", "td"):
        root = Element("div", {}, root.children)
    if title and not root.holds({"h1"}):
        return Element("div", {}, [title, root])
    return root


def _measure(element: Element, in_link: bool = False) -> int:
    """Returns the characters outside links that no block has yet counted as its own."""
    if element.tag in _VERBATIM:
        size = loose = len(element.text())
        linked, prose = 0, 0.0
    else:
        in_link = in_link or (element.tag == "a" and "href" in element.attributes)
        size = linked = loose = 0
        prose = 0.0
        for child in element.children:
            if isinstance(child, str):
                length = len(child.strip())
                size += length
                loose += length
            else:
                loose += _measure(child, in_link)
                size += child.size
                linked += child.linked
                prose += child.prose
    if in_link:
        linked, loose = size, 0
    elif element.tag in BLOCKS:
        prose += loose * min(1, loose / SENTENCE)
        loose = 0
    element.size, element.linked, element.prose = size, linked, prose
    return loose


def _marked_main(body: Element) -> Element | None:
    marked = []
    pending = [body]
    while pending:
        element = pending.pop()
        if element.tag == "main" or element.attributes.get("role") == "main":
            marked.append(element)
        else:
            pending += (it for it in element.elements() if it.has_blocks)
    best = max(marked, key=lambda it: it.prose, default=None)
    if best and best.size and (best.prose >= MARKED_MAIN * body.prose or best.holds({"h1"})):
        return best
    return None


def _drop_boilerplate(element: Element, total: float, outside_content: bool) -> None:
    kept: list[Element | str] = []
    for child in element.children:
        if not isinstance(child, str) and child.tag not in _VERBATIM:
            if child.tag == "header" and outside_content and not child.holds({"h1"}):
                kind: Kind | None = Kind.FURNITURE
            else:
                kind = kind_of(child)
            if kind and _can_go(child, kind, total) and element.tag not in HEADINGS:
                continue
            if kind is Kind.COMMENTS:
                _drop_boilerplate(child, 0, False)
            elif child.tag != "table" or not holds_data(child):
                _drop_boilerplate(child, total, outside_content and child.tag != "article")
        kept.append(child)
    element.children = kept


def _can_go(element: Element, kind: Kind, total: float) -> bool:
    if kind is Kind.COMMENTS:
        return element.prose < COMMENTS_ARE_CONTENT * total
    if kind is Kind.HIDDEN and element.holds({"pre", "table"}):  # The other tabs of an example.
        return False
    return not total or element.prose <= TOO_BIG_TO_DROP * total


def _narrowed(root: Element) -> Element:
    element, least = root, NARROW_TO * root.prose
    while True:
        children = element.elements()
        best = max(children, key=lambda it: it.prose, default=None)
        if best is None or best.prose <= least or best.tag not in _WRAPPERS:
            return element
        if _is_reference(best) and best.tag == "table":
            return element
        # Text beside the largest part belongs with it, as an introduction does.
        for other in children:
            if (
                other is not best
                and other.size
                and (other.tag in _RUNNING_TEXT or _is_reference(other))
            ):
                return element
        element = best


def _is_reference(element: Element) -> bool:
    """It has code or a table of data, which are hardly ever boilerplate."""
    tables = [element] if element.tag == "table" else element.find({"table"})
    return element.holds(PREFORMATTED) or any(map(holds_data, tables))


def _drop_link_lists(element: Element) -> None:
    kept: list[Element | str] = []
    for child in element.children:
        if (
            not isinstance(child, str)
            and child.linked
            and child.has_blocks
            and child.tag != "table"
        ):
            if (
                child.tag in ("div", "section", "header", "ul")
                and child.linked > LINK_LIST * child.size
                and not child.holds({"h1"})
                and not _is_reference(child)
            ):
                continue
            _drop_link_lists(child)
        kept.append(child)
    element.children = kept
