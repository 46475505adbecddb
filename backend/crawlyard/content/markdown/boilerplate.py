"""Decides which of the elements that look like boilerplate really are.

A name is only a hint. It must agree with what the element holds: a menu has links, a sign-up has a
form, and neither has the page's headline or its price.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.evidence import (
    LISTING,
    MENU_LINKS,
    SHORT_TEXT,
    TOO_BIG_TO_DROP,
    VERBATIM,
    Path,
    has_cards,
    has_controls,
    has_price,
    holds_title,
    is_anchor,
    is_plain,
    is_reference,
)
from crawlyard.content.markdown.signs import Kind
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS
from crawlyard.content.markdown.tree import SENTENCE, SUSPECT, Element

# Shares of the prose.
COMMENTS_ARE_CONTENT = 0.75
REPLIES_ARE_CONTENT = 0.25
# Characters of prose.
FOLDED_TEXT = 250
LONG_TEXT = 1000
_OF_A_RECORD = re.compile(r"author|byline|(?:card|item|product|panel|plan)[-_]*footer", re.I)
_FOLDS = re.compile(r"collaps|accordion|answer|spoiler|faq|expand|tab-?(?:content|pane)", re.I)


def boilerplate(root: Element, is_whole_page: bool, is_thread: bool) -> Iterator[Path]:
    """Finds the elements to drop.

    Those named alike are judged together, since each post of a thread is small.
    """
    title = next(root.find({"h1"}), None)
    pending: list[Path] = [(root,)]
    spared: set[Kind] = set()
    while pending:
        groups: dict[tuple[Kind, str, str], list[Path]] = defaultdict(list)
        for path, kind in _suspects(pending, is_whole_page):
            name = "" if kind is Kind.COMMENTS else "".join(path[-1].get("class").split()[:1])
            groups[kind, path[-1].tag, name].append(path)
        pending = []
        for (kind, _, _), paths in groups.items():
            is_comments = kind is Kind.COMMENTS
            if _is_the_bulk([it[-1] for it in paths], kind, root, is_thread):
                spared.add(kind)
                pending += paths
                continue
            for path in paths:
                is_post = is_comments and kind in spared
                if is_post or _is_worth_keeping(path, kind, title, len(paths)):
                    pending.append(path)
                else:
                    yield path


def _is_the_bulk(alike: list[Element], kind: Kind, root: Element, is_thread: bool) -> bool:
    """Whether elements are so much of the page that their name must be wrong."""
    prose = sum(it.prose for it in alike)
    if kind is Kind.COMMENTS:
        is_thread = is_thread or root.prose - prose < 2 * SENTENCE
        return prose > (REPLIES_ARE_CONTENT if is_thread else COMMENTS_ARE_CONTENT) * root.prose
    name = alike[0].get("class").lower()
    is_an_edge = kind is Kind.HEADER or "footer" in name
    if "signature" in name or (is_an_edge and _is_beside_the_page(alike[0], root)):
        return False
    if prose > TOO_BIG_TO_DROP * root.prose and kind is not Kind.CONTROL:
        return True
    is_much = sum(it.size for it in alike) > LISTING * root.size
    is_shown = kind in (Kind.MENU, Kind.ASIDE, Kind.INVITATION, Kind.CONTROL, Kind.FORM)
    return (
        is_much and is_shown and root.prose < SHORT_TEXT and has_cards(Element("div", {}, [*alike]))
    )


def _is_beside_the_page(element: Element, root: Element) -> bool:
    has_title_elsewhere = root.holds({"h1"}) and not element.holds({"h1"})
    return root.tag == "body" and has_title_elsewhere and element.linked > 0.1 * element.size


def _suspects(pending: list[Path], is_whole_page: bool) -> Iterator[tuple[Path, Kind]]:
    while pending:
        path = pending.pop()
        for child in path[-1].children:
            if isinstance(child, str) or child.tag in VERBATIM:
                continue
            kind = child.kind
            if kind is Kind.HEADER:
                kind = kind if is_whole_page and _heads_the_site(child, path) else None
            elif kind and kind is not Kind.HIDDEN and (is_anchor(child) or is_admonition(child)):
                kind = None
            if kind and not (kind is Kind.CONTROL and path[-1].tag in HEADINGS):
                yield (*path, child), kind
            elif child.inside & SUSPECT and (child.tag != "table" or not holds_data(child)):
                pending.append((*path, child))


def _heads_the_site(header: Element, ancestors: Path) -> bool:
    return not header.holds({"h1"}) and all(
        it.tag not in ("article", "section") for it in ancestors
    )


def _is_worth_keeping(path: Path, kind: Kind, title: Element | None, alike: int) -> bool:
    element = path[-1]
    if kind is Kind.HIDDEN:
        return _is_folded(path, alike)
    if kind is Kind.CONTROL:
        is_a_card = element.has_blocks and element.size > SENTENCE / 2
        return is_a_card or not element.size or _is_in_a_sentence(path)
    if kind is Kind.FRAME:  # `site_frame` has spared it.
        return True
    if title and element.size > title.size and holds_title(element, title):
        return is_plain(element) or element.prose > SENTENCE
    if kind is Kind.COMMENTS:
        return False
    if kind is Kind.HEADER:
        is_text = element.tag != "header" or element.prose > SENTENCE or has_price(element)
        return is_text and is_plain(element)
    return _belies_its_name(path, kind, alike)


def _belies_its_name(path: Path, kind: Kind, alike: int) -> bool:
    root, element = path[0], path[-1]
    is_long = element.prose > max(LONG_TEXT, 0.15 * root.prose)
    if is_long and element.linked < MENU_LINKS / 2 * element.size and element.tag != "aside":
        return True
    if kind is Kind.FORM:
        linked = sum(it.size for it in element.find({"a"}))
        is_text = is_plain(element) and (element.prose > 3 * SENTENCE or has_price(element))
        return is_text or linked > max(2 * SENTENCE, MENU_LINKS * element.size)
    if kind is Kind.MENU and (is_plain(element) or _is_a_display(element, root, alike)):
        return True
    if kind is Kind.INVITATION and not has_controls(element):
        return True
    if "signature" in element.get("class").lower() and element.holds({"code"}):  # Of a function.
        return True
    if _is_a_detail(path, alike) or _is_an_offer(element, kind) or _is_a_remark(path):
        return True
    # A name alone, such as `filters`, may be that of a chapter.
    is_chapter = element.tag in ("div", "section") and element.holds(HEADINGS)
    return is_reference(element) if is_chapter else element.holds({"pre"})


def _is_a_display(element: Element, root: Element, alike: int) -> bool:
    """Whether it shows what a listing offers: one of many teasers, or a row of pictured things."""
    if alike > 2 and root.linked > MENU_LINKS * root.size and element.holds(HEADINGS):
        return True
    pictures = sum(1 for _ in element.find({"img"}))
    return root.prose < SHORT_TEXT and pictures > 2 and element.size > 8 * pictures


def _is_a_detail(path: Path, alike: int) -> bool:
    """Whether it is a few words that each card or post has, such as its author or its footer."""
    element = path[-1]
    if element.size > SENTENCE / 2 or not _OF_A_RECORD.search(element.get("class")):
        return False
    return (alike > 2 and element.tag != "aside") or not element.linked


def _is_an_answer(path: Path) -> bool:
    """Whether a hidden block is one that a reader unfolds, by its name or by what is before it."""
    *_, parent, element = path
    if not element.has_blocks or element.linked >= 2 * MENU_LINKS * element.size:
        return False
    if parent.tag == "details" or element.tag == "dd" or _FOLDS.search(element.get("class")):
        return not element.holds({"form"})
    before = next((it for it, after in pairwise(parent.elements()) if after is element), None)
    return before is not None and before.size < 2 * SENTENCE and "?" in before.text().strip()[-3:]


def _is_folded(path: Path, alike: int) -> bool:
    """Whether something hidden is content: another example, an answer, or a fraction's bar."""
    element = path[-1]
    if element.size == 1 and element.text().strip() in "/+\u2212\u2044":
        return True
    if element.holds({"pre", "table"}) or _is_an_answer(path):
        return True
    # Several alike are slides. One alone may be a message for a case that is rare.
    least = FOLDED_TEXT / 4 if alike > 2 and element.has_blocks else FOLDED_TEXT
    return element.prose > least and is_plain(element) and not element.holds({"form"})


def _is_in_a_sentence(path: Path) -> bool:
    return path[-2].tag == "p" and path[-2].size > 2 * path[-1].size


def _is_an_offer(element: Element, kind: Kind) -> bool:
    """Whether it is the box with the price, rather than a teaser for other things with theirs."""
    if kind is not Kind.MENU and element.tag != "aside" and "sidebar" not in element.get("class"):
        return False
    linked = sum(it.size for it in element.find({"a"}))
    is_filter = sum(1 for _ in element.find({"label"})) > 8
    return linked < MENU_LINKS * element.size and not is_filter and has_price(element)


def _is_a_remark(path: Path) -> bool:
    """Whether it is an <aside> or a sidebar with the author's own words, within the content."""
    *above, element = path
    if element.tag != "aside" and "sidebar" not in element.get("class"):
        return False
    if "note" in f"{element.get('class')} {element.get('role')}":
        return True
    if not has_controls(element) and any(it.tag in ("main", "article") for it in above):
        return True
    among_text = above[-1].tag != "body" and any(it.tag == "p" for it in above[-1].elements())
    return among_text and is_plain(element) and not element.holds({"form"})
