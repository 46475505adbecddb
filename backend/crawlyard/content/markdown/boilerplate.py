"""Decides which of the elements that look like boilerplate really are.

A name is only a hint. It must agree with what the element holds: a menu has links, a sign-up has a
form, and neither has the page's headline or its price.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.evidence import (
    LISTING,
    MENU_LINKS,
    SHORT_TEXT,
    STATEMENT,
    TOO_BIG_TO_DROP,
    VERBATIM,
    Path,
    has_cards,
    has_controls,
    has_fields,
    has_price,
    holds_title,
    is_a_fact,
    is_a_statement,
    is_anchor,
    is_plain,
    is_reference,
)
from crawlyard.content.markdown.signs import QUESTION_MARKS, Kind
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS
from crawlyard.content.markdown.tree import SENTENCE, SUSPECT, Element

COMMENTS_ARE_CONTENT = 0.75
"""A share of the prose."""
# Characters of prose.
FOLDED_TEXT = 250
LONG_TEXT = 1000
FEW_LABELS = 8
"""More are the filters of a listing."""
_OF_A_RECORD = re.compile(r"author|byline|bio|(?:card|item|product|panel|plan)[-_]*footer", re.I)
_OF_THE_TEXT = re.compile(r"note|infobox|topic|fact")
_CALL = re.compile(r"[\w. ]*\w\(.*\)")
_OF_OTHERS = re.compile(r"footer|author|signature", re.I)
_FOLDS = re.compile(r"collaps|accordion|answer|spoiler|faq|expand|tab-?(?:content|pane)", re.I)


class _Suspect(NamedTuple):
    path: Path
    kind: Kind
    before: Element | None
    """Its previous sibling."""


def boilerplate(root: Element, *, is_thread: bool) -> Iterator[Path]:
    """Finds the elements to drop.

    Those named alike are judged together, since each post of a thread is small.
    """
    title = next(root.find({"h1"}), None)
    pending: list[Path] = [(root,)]
    spared: set[Kind] = set()
    while pending:
        groups: dict[tuple[Kind, str, str], list[_Suspect]] = defaultdict(list)
        for it in _suspects(pending):
            name = "" if it.kind is Kind.COMMENTS else "".join(it.path[-1].get("class").split()[:1])
            groups[it.kind, it.path[-1].tag, name].append(it)
        pending = []
        for (kind, _, _), alike in groups.items():
            is_bulk = _is_the_bulk([it.path[-1] for it in alike], kind, root, is_thread)
            if is_bulk:
                spared.add(kind)
            are_posts = kind is Kind.COMMENTS and kind in spared
            for it in alike:
                if is_bulk or are_posts or _is_worth_keeping(it, title, len(alike)):
                    pending.append(it.path)
                else:
                    yield it.path


def _is_the_bulk(alike: list[Element], kind: Kind, root: Element, is_thread: bool) -> bool:
    """Whether elements are so much of the page that their name must be wrong."""
    prose = sum(it.prose for it in alike)
    if kind is Kind.COMMENTS:
        is_all = root.prose - prose < 2 * SENTENCE and prose > root.prose / 4
        return is_thread or is_all or prose > COMMENTS_ARE_CONTENT * root.prose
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


def _suspects(pending: list[Path]) -> Iterator[_Suspect]:
    while pending:
        path = pending.pop()
        before = None
        for child in path[-1].elements():
            kind = child.kind
            if kind and kind is not Kind.HIDDEN and (is_anchor(child) or is_admonition(child)):
                kind = None
            if child.tag in VERBATIM:
                pass
            elif kind and not (kind is Kind.CONTROL and path[-1].tag in HEADINGS):
                yield _Suspect((*path, child), kind, before)
            elif child.inside & SUSPECT and (child.tag != "table" or not holds_data(child)):
                pending.append((*path, child))
            before = child


def _is_worth_keeping(suspect: _Suspect, title: Element | None, alike: int) -> bool:
    path, kind, element = suspect.path, suspect.kind, suspect.path[-1]
    if kind is Kind.HIDDEN:
        return _is_folded(suspect, alike)
    if kind is Kind.CONTROL:
        return _is_more_than_a_control(path, alike)
    if kind in (Kind.FRAME, Kind.CONSENT, Kind.OVERLAY):  # `site_frame` has spared it.
        return True
    if title and element.size > title.size and holds_title(element, title):
        return is_plain(element) or element.prose > SENTENCE
    if kind is Kind.COMMENTS:  # A few words alone are a rating, or a remark on an order.
        return alike == 1 and element.size < SENTENCE / 4 and not has_controls(element)
    if kind is Kind.HEADER:
        is_text = element.tag != "header" or element.prose > SENTENCE or has_price(element)
        return not _heads_the_site(path, title, alike) or (is_text and is_plain(element))
    return _belies_its_name(suspect, alike)


def _heads_the_site(path: Path, title: Element | None, alike: int) -> bool:
    """Whether a header is the site's, and not that of a card, a post or a section."""
    if path[0].tag != "body" or any(it.tag in ("article", "section", "li") for it in path):
        return False
    if len(path) == 2 and not path[-1].holds(HEADINGS):
        return True
    if title is None:
        above = (
            parent.children[: parent.children.index(child)] for parent, child in pairwise(path)
        )
        return alike == 1 and not any(
            isinstance(it, Element) and it.prose > 10 for part in above for it in part
        )
    for parent, child in pairwise(path):
        if not holds_title(child, title):
            later = parent.children[parent.children.index(child) :]
            return any(not isinstance(it, str) and holds_title(it, title) for it in later)
    return False


def _is_more_than_a_control(path: Path, alike: int) -> bool:
    *_, parent, element = path
    if (
        not element.size
        or has_price(element)
        or (parent.tag == "p" and parent.size > 2 * element.size)
    ):
        return True
    if element.tag == "label":  # It may be a field's name, a filter, an ingredient or a question.
        is_amount = element.text().lstrip()[:1].isnumeric() and parent.tag == "li"
        return is_amount or (alike <= FEW_LABELS and not has_fields(parent))
    return element.has_blocks and (element.size > SENTENCE / 2 or len(element.elements()) > 2)


def _belies_its_name(suspect: _Suspect, alike: int) -> bool:
    path, kind = suspect.path, suspect.kind
    root, element = path[0], path[-1]
    is_long = element.prose > max(LONG_TEXT, 0.15 * root.prose)
    if is_long and element.linked < MENU_LINKS / 2 * element.size and element.tag != "aside":
        return True
    is_of_others = (
        kind is Kind.ASIDE and _OF_OTHERS.search(element.get("class")) and not has_price(element)
    )
    if is_a_fact(element) and not is_of_others:
        return True
    if kind is Kind.FORM:
        linked = sum(it.size for it in element.find({"a"}))
        is_text = is_plain(element) and (element.prose > 3 * SENTENCE or has_price(element))
        return (
            is_text
            or is_a_statement(element)
            or linked > max(2 * SENTENCE, MENU_LINKS * element.size)
        )
    if kind is Kind.MENU and (
        is_plain(element) or is_a_statement(element) or _is_a_display(element, root, alike)
    ):
        return True
    if kind is Kind.INVITATION and not has_controls(element):
        return True
    if "signature" in element.get("class").lower():  # Of a function.
        return element.holds({"code", "pre"}) or bool(_CALL.match(element.text().strip()))
    if (
        _is_a_detail(path, alike)
        or _is_an_offer(element, kind)
        or (not is_of_others and _is_a_remark(suspect))
    ):
        return True
    # A name alone, such as `filters`, may be that of a chapter.
    is_chapter = element.tag in ("div", "section", "aside") and element.holds(HEADINGS)
    return is_reference(element) if is_chapter else element.holds({"pre"})


def _is_a_display(element: Element, root: Element, alike: int) -> bool:
    """Whether it shows what a listing offers: one of many teasers, or a row of pictured things."""
    if alike > 2 and root.linked > MENU_LINKS * root.size and element.holds(HEADINGS):
        return True
    pictures = sum(1 for _ in element.find({"img"}))
    return root.prose < SHORT_TEXT and pictures > 2 and element.size > 8 * pictures


def _is_a_detail(path: Path, alike: int) -> bool:
    """Whether it is a few words that a card, a post or a short page has, such as its author."""
    element = path[-1]
    if not _OF_A_RECORD.search(element.get("class")) or element.tag == "aside":
        return False
    if element.size <= SENTENCE / 2:
        return alike > 2 or not element.linked or is_a_statement(element)
    return path[0].prose < SHORT_TEXT and not has_controls(element)


def _is_folded(suspect: _Suspect, alike: int) -> bool:
    """Whether something hidden is content: another example, an answer, or a fraction's bar."""
    element = suspect.path[-1]
    if element.size == 1 and element.text().strip() in "/+\u2212\u2044":
        return True
    if element.holds({"pre", "table"}) or _is_an_answer(suspect):
        return True
    # Several alike are slides. One alone may be a message for a case that is rare.
    least = FOLDED_TEXT / 4 if alike > 2 and element.has_blocks else FOLDED_TEXT
    return element.prose > least and is_plain(element) and not element.holds({"form"})


def _is_an_answer(suspect: _Suspect) -> bool:
    """Whether a hidden block is one that a reader unfolds, by its name or by what is before it."""
    (*_, parent, element), _, before = suspect
    is_text = element.linked < 2 * MENU_LINKS * element.size or is_a_statement(element)
    if not (element.has_blocks and is_text):
        return False
    if parent.tag == "details" or element.tag == "dd" or _FOLDS.search(element.get("class")):
        return not element.holds({"form"})
    is_short = before is not None and before.size < 2 * SENTENCE
    return bool(before and is_short and before.text().rstrip("+- \n").endswith(QUESTION_MARKS))


def _is_an_offer(element: Element, kind: Kind) -> bool:
    """Whether it is the box with the price, rather than a teaser for other things with theirs."""
    if kind is not Kind.MENU and element.tag != "aside" and "sidebar" not in element.get("class"):
        return False
    linked = sum(it.size for it in element.find({"a"}))
    is_filter = sum(1 for _ in element.find({"label"})) > FEW_LABELS
    return linked < MENU_LINKS * element.size and not is_filter and has_price(element)


def _is_a_remark(suspect: _Suspect) -> bool:
    """Whether it is an <aside> or a sidebar with the author's own words, within the content."""
    (*above, element), _, before = suspect
    if element.tag != "aside" and "sidebar" not in element.get("class"):
        return False
    if _OF_THE_TEXT.search(f"{element.get('class')} {element.get('role')}"):
        return True
    lists_facts = element.holds({"dl"}) or ": " in element.text()[:STATEMENT]
    is_within = lists_facts or any(it.tag in ("main", "article") for it in above)
    if is_within and (is_a_statement(element) or not has_controls(element)):
        return True
    among_text = above[-1].tag != "body" and before is not None and before.tag in ("p", "aside")
    return among_text and is_plain(element) and not element.holds({"form"})
