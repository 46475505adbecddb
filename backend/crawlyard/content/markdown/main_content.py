"""Picks a page's main content. A part goes only if something tells against it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.boilerplate import boilerplate
from crawlyard.content.markdown.evidence import (
    LISTING,
    SHORT_TEXT,
    Path,
    has_cards,
    has_price,
    holds_title,
    is_a_fact,
    is_a_statement,
    is_reference,
)
from crawlyard.content.markdown.leftovers import leftovers
from crawlyard.content.markdown.pictures import blank_repeated_alts
from crawlyard.content.markdown.repeats import repeats
from crawlyard.content.markdown.signs import WANTED, Kind
from crawlyard.content.markdown.site_frame import site_frame
from crawlyard.content.markdown.subjects import Subject, other_products
from crawlyard.content.markdown.tags import HEADINGS, LISTS, names
from crawlyard.content.markdown.tree import SENTENCE, Element

# Shares of the prose.
MARKED_MAIN = 0.3
NARROW_TO = 0.7
# Shares of an element's text that are in links.
LINK_LIST = 0.7
INDEX_PAGE = 0.6
NEXT_TO_NOTHING = 0.1
"""A share of the page's text. If less is left, the boilerplate was the content."""
INTRODUCTION = 200
"""Characters of prose."""

_RUNNING_TEXT = (HEADINGS - {"h1"}) | LISTS | names("p dl pre table blockquote")


def main_content(body: Element, subject: Subject | None = None) -> Element | None:
    """The element with the page's main content, or None if nothing stands out.

    It changes the tree. In a forum's thread, comments are content.
    """
    _remove(list(site_frame(body)))
    root = _marked_main(body) or body
    size_before = root.size
    title = next(root.find({"h1"}), None)
    _remove(list(boilerplate(root, is_thread=subject == "thread")))
    if root.size < min(SENTENCE, size_before * NEXT_TO_NOTHING) and root.prose < SENTENCE / 4:
        return None
    title = next(root.find({"h1"}), title if root.tag != "body" else None)
    if root.linked <= INDEX_PAGE * root.size:
        _remove(list(_surroundings(root, title, is_thread=subject == "thread")))
        _remove(list(_link_lists((root,), root.size)))
    _remove(list(leftovers(root)))
    if subject == "product":
        _remove(other_products(root))
    _remove(list(repeats(root)))
    if root.size <= 0:
        return None
    blank_repeated_alts(root)
    if title and not root.holds({"h1"}):
        return Element("div", {}, [title, root])
    return root


def _remove(paths: Iterable[Path]) -> None:
    """Takes elements out of the tree, and corrects their ancestors' measures."""
    gone: dict[Element, set[Element]] = defaultdict(set)
    emptied: dict[Element, Path] = {}
    for path in sorted(set(paths), key=len):
        *ancestors, element = path
        if any(child in gone.get(parent, ()) for parent, child in pairwise(ancestors)):
            continue
        gone[ancestors[-1]].add(element)
        for depth, ancestor in enumerate(ancestors):
            ancestor.size -= element.size
            ancestor.linked -= element.linked
            ancestor.prose -= element.prose
            if depth and element.size > ancestor.size > 0 and element.kind is not Kind.HIDDEN:
                emptied[ancestor] = path[: depth + 1]
    for parent, children in gone.items():
        # A space keeps the words on either side apart.
        parent.children = [" " if it in children else it for it in parent.children]
    if headings := [path for box, path in emptied.items() if _is_only_a_heading(box)]:
        _remove(headings)


def _is_only_a_heading(box: Element) -> bool:
    """Whether it is the title of a menu or a form that has been removed."""
    heading = next(box.find(HEADINGS - {"h1"}), None)
    is_all = heading is not None and 0 < heading.size == box.size and not heading.linked
    return is_all and box.tag == "div" and not box.holds({"img", "h1"}) and box.size < SENTENCE / 4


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
    if best and best.size and best.prose >= MARKED_MAIN * body.prose:
        return best
    has_more_than_title = best and best.size > 1.5 * sum(it.size for it in best.find({"h1"})) > 0
    return best if has_more_than_title else None


def _surroundings(root: Element, title: Element | None, *, is_thread: bool) -> Iterator[Path]:
    """Goes down through wrappers while one has most of the prose, and judges what is beside it."""
    path: Path = (root,)
    least = NARROW_TO * root.prose
    while True:
        children = [it for it in path[-1].elements() if it.size]
        best = max(children, key=lambda it: it.prose, default=None)
        if best is None or best.prose <= least or not best.has_blocks:
            return
        if best.tag in _RUNNING_TEXT and (best.tag != "table" or is_reference(best)):
            return
        if any(it is not best and _is_running_text(it) for it in children):
            return
        position = children.index(best)
        has_title = [holds_title(it, title) for it in children]
        start = has_title.index(True) if any(has_title) else 0
        for number, sibling in enumerate(children):
            is_between = start <= number < position
            is_a_reply = is_thread and number > position and sibling.linked < 0.5 * sibling.size
            if not (sibling is best or is_a_reply) and not _belongs(
                sibling, best, is_between, number < start
            ):
                yield (*path, sibling)
        path = (*path, best)


def _is_running_text(element: Element) -> bool:
    is_menu = element.tag != "dl" and element.linked > LINK_LIST * element.size
    return element.tag in _RUNNING_TEXT - {"table"} and not is_menu


def _belongs(sibling: Element, best: Element, is_between: bool, is_above_title: bool) -> bool:
    """Whether something beside the bulk of the text is content too."""
    is_alike = (sibling.tag, sibling.get("class")) == (best.tag, best.get("class"))
    if is_alike and (sibling.get("class") or sibling.holds(HEADINGS)):
        return True
    if not _has_links(sibling) or _is_marked_as_content(sibling) or sibling.holds({"h1"}):
        return True
    if is_above_title and sibling.prose < INTRODUCTION:
        return False
    if is_a_statement(sibling) or (sibling.size > best.size / 2 and has_cards(sibling)):
        return True
    share = sibling.linked / sibling.size
    if has_price(sibling):
        return is_between or share < 0.5
    if is_between:
        return share < 0.5
    # Beside a long text, a few words with a link are a call to do something.
    return share < 0.15 and (best.prose < SHORT_TEXT or sibling.prose > 0.1 * best.prose)


def _has_links(element: Element) -> bool:
    """The labels and buttons that are still there have been judged worth keeping."""
    return element.linked > 0 and (element.tag == "a" or element.may_hold("a"))


def _is_marked_as_content(element: Element) -> bool:
    return (
        WANTED in element.attributes
        or is_a_fact(element)
        or is_reference(element)
        or is_admonition(element)
    )


def _link_lists(path: Path, total: int) -> Iterator[Path]:
    """Finds menus that have no telling name.

    Links among paragraphs and headings are the author's own.
    """
    children = path[-1].elements()
    if any(it.tag in _RUNNING_TEXT and it.size > 2 * it.linked for it in children):
        return
    for child in children:
        if not (child.has_blocks and _has_links(child)) or child.tag in ("table", "p", "dl", "li"):
            continue
        if child.tag not in ("div", "section", "header", "ul") or (
            child.linked <= LINK_LIST * child.size
        ):
            yield from _link_lists((*path, child), total)
        elif not _is_listed_content(child, total):
            yield (*path, child)


def _is_listed_content(links: Element, total: int) -> bool:
    """Whether links are what the page offers: much of it, or with headings, prices or code."""
    is_much = links.size > LISTING * total or is_a_statement(links)
    return is_much or links.holds(HEADINGS) or _is_marked_as_content(links) or has_price(links)
