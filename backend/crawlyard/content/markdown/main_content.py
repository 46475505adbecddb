"""Picks a page's main content: drops what surrounds it, then narrows to where the prose is."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from crawlyard.content.markdown.boilerplate import Kind, kind_of
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS, LISTS, PREFORMATTED, names
from crawlyard.content.markdown.tree import SENTENCE, Element

# Shares of the prose.
TOO_BIG_TO_DROP = 0.4
"""Wrappers of whole pages have names such as `sidebar-layout` too."""
COMMENTS_ARE_CONTENT = 0.75
MARKED_MAIN = 0.3
NARROW_TO = 0.7
# Shares of all the text: in links, in links, and left after the boilerplate.
LINK_LIST = 0.7
INDEX_PAGE = 0.6
NEXT_TO_NOTHING = 0.1
# Characters of prose.
INTRODUCTION = 200
FOLDED_TEXT = 250

Path = tuple[Element, ...]
"""An element, after its ancestors."""

_VERBATIM = PREFORMATTED | {"code"}
_RUNNING_TEXT = (HEADINGS - {"h1"}) | LISTS | names("p dl pre table blockquote")
_WRAPPERS = names("div section article main form center table tbody tr td")


def main_content(body: Element) -> Element | None:
    """The element with the page's main content, or None if nothing stands out.

    It changes the tree.
    """
    root = _marked_main(body) or body
    size_before = root.size
    _remove(_boilerplate(root, root is body))
    if root.size < min(SENTENCE, size_before * NEXT_TO_NOTHING) and root.prose < SENTENCE / 4:
        return None
    title = next(root.find({"h1"}), None)
    if root.linked <= INDEX_PAGE * root.size:
        root = _narrowed(root)
        _remove(list(_link_lists((root,))))
    if root.size <= 0:
        return None
    _blank_repeated_alts(root)
    if root.tag in ("table", "tbody", "tr", "td"):
        root = Element("div", {}, root.children)
    if title and not root.holds({"h1"}):
        return Element("div", {}, [title, root])
    return root


def _remove(paths: Iterable[Path]) -> None:
    """Takes elements out of the tree, and corrects their ancestors' measures."""
    gone: dict[Element, set[Element]] = defaultdict(set)
    for *ancestors, element in paths:
        gone[ancestors[-1]].add(element)
        for ancestor in ancestors:
            ancestor.size -= element.size
            ancestor.linked -= element.linked
            ancestor.prose -= element.prose
    for parent, children in gone.items():
        parent.children = [it for it in parent.children if it not in children]


def _marked_main(body: Element) -> Element | None:
    """The element that the page itself marks as its main one, if that is believable."""
    marked = []
    pending = [body]
    while pending:
        element = pending.pop()
        if element.tag == "main" or element.attributes.get("role") == "main":
            marked.append(element)
        elif element.tag not in _RUNNING_TEXT or element.tag == "table":
            pending += (it for it in element.elements() if it.has_blocks)
    best = max(marked, key=lambda it: it.prose, default=None)
    if best and best.size and (best.prose >= MARKED_MAIN * body.prose or best.holds({"h1"})):
        return best
    return None


def _boilerplate(root: Element, is_whole_page: bool) -> Iterator[Path]:
    """Finds the elements to drop.

    Those named alike are judged together, since each post of a thread is small.
    """
    total = root.prose
    pending: list[Path] = [(root,)]
    spared: set[Kind] = set()
    while pending:
        groups: dict[tuple[Kind, str, str], list[Path]] = defaultdict(list)
        for path, kind in _suspects(pending, is_whole_page):
            groups[kind, path[-1].tag, "".join(path[-1].get("class").split()[:1])].append(path)
        pending = []
        for (kind, _, _), paths in groups.items():
            prose = sum(path[-1].prose for path in paths)
            is_comments = kind is Kind.COMMENTS
            if prose > (COMMENTS_ARE_CONTENT if is_comments else TOO_BIG_TO_DROP) * total:
                spared.add(kind)
                pending += paths
                continue
            for path in paths:
                if (is_comments and kind in spared) or _is_worth_keeping(path[-1], kind):
                    pending.append(path)
                else:
                    yield path


def _suspects(pending: list[Path], is_whole_page: bool) -> Iterator[tuple[Path, Kind]]:
    while pending:
        path = pending.pop()
        for child in path[-1].children:
            if isinstance(child, str) or child.tag in _VERBATIM:
                continue
            kind = kind_of(child)
            if child.tag == "header" and is_whole_page and _heads_the_site(child, path):
                kind = Kind.FURNITURE
            if kind and not (child.tag == "button" and path[-1].tag in HEADINGS):
                yield (*path, child), kind
            elif len(child.children) == 1 and isinstance(child.children[0], str):
                continue
            elif child.tag != "table" or not holds_data(child):
                pending.append((*path, child))


def _heads_the_site(header: Element, ancestors: Path) -> bool:
    return not header.holds({"h1"}) and all(
        it.tag not in ("article", "section") for it in ancestors
    )


def _is_worth_keeping(element: Element, kind: Kind) -> bool:
    if kind is Kind.HIDDEN:  # The other tabs of an example, or a folded answer.
        return element.holds({"pre", "table"}) or element.prose > FOLDED_TEXT
    if kind is not Kind.FURNITURE:
        return False
    if "signature" in element.get("class").lower() and element.holds({"code"}):  # Of a function.
        return True
    # A name alone, such as `filters`, may be that of a chapter.
    is_chapter = element.tag in ("div", "section") and element.holds(HEADINGS)
    return _is_reference(element) if is_chapter else element.holds({"pre"})


def _narrowed(root: Element) -> Element:
    """Goes down through wrappers for as long as one of them has most of the prose."""
    element, least = root, NARROW_TO * root.prose
    while True:
        children = element.elements()
        best = max(children, key=lambda it: it.prose, default=None)
        if best is None or best.prose <= least or best.tag not in _WRAPPERS:
            return element
        if _is_reference(best) and best.tag == "table":
            return element
        position = children.index(best)
        if any(it.prose > INTRODUCTION for it in children[:position]):
            return element
        if any(it is not best and it.size and _belongs_with(it, best) for it in children):
            return element
        element = best


def _belongs_with(sibling: Element, best: Element) -> bool:
    if sibling.tag in _RUNNING_TEXT or sibling.tag == "aside" or _is_reference(sibling):
        return True
    is_alike = sibling.tag == best.tag and sibling.get("class") == best.get("class")
    return is_alike and sibling.holds(HEADINGS)


def _blank_repeated_alts(root: Element) -> None:
    """Empties the descriptions of pictures that only repeat the text, as in a card or a gallery."""
    images = [it for it in islice(root.find({"img"}), 500) if len(it.get("alt")) >= 20]
    said = root.text()[:200_000] if images else ""
    for image in images:
        alt = image.get("alt").strip()[:1000]
        if alt in said:
            image.attributes = {**image.attributes, "alt": ""}
        else:
            said += alt


def _is_reference(element: Element) -> bool:
    """Whether it has code or a table of data, which are hardly ever boilerplate."""
    tables = [element] if element.tag == "table" else element.find({"table"})
    return element.holds(PREFORMATTED) or any(map(holds_data, tables))


def _link_lists(path: Path) -> Iterator[Path]:
    """Finds menus that have no telling name.

    Links among paragraphs and headings are the author's own.
    """
    children = path[-1].elements()
    if any(it.tag in _RUNNING_TEXT and it.size > 2 * it.linked for it in children):
        return
    for child in children:
        if not (child.linked and child.has_blocks) or child.tag in ("table", "p", "dl", "li"):
            continue
        if (
            child.tag in ("div", "section", "header", "ul")
            and child.linked > LINK_LIST * child.size
            and not child.holds({"h1"})
            and not _is_reference(child)
        ):
            yield (*path, child)
        else:
            yield from _link_lists((*path, child))
