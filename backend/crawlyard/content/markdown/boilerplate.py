"""Decides which of the elements that look like boilerplate really are.

A name is only a hint. It must agree with what the element holds: a menu has links, a dialog has a
button, and neither has the page's headline or its price.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.signs import Kind, is_hidden, is_named_by_id_alone
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS, PREFORMATTED, names
from crawlyard.content.markdown.tree import SENTENCE, SUSPECT, Element

Path = tuple[Element, ...]
"""An element, after its ancestors."""

# Shares of the prose.
TOO_BIG_TO_DROP = 0.4
"""Wrappers of whole pages have names such as `sidebar-layout` too."""
COMMENTS_ARE_CONTENT = 0.75
REPLIES_ARE_CONTENT = 0.25
MENU_LINKS = 0.3
"""The share of its text that a menu has in links and controls, at least."""
# Characters of prose.
FOLDED_TEXT = 250
LONG_TEXT = 1000
SHORT_TEXT = 2000
"""A page with less may be a listing with an introduction."""

PRICE = re.compile(
    r"[$€£¥₹₩₽]\s?\d|\d\s?(?:[$€£₽円元]|zł|kr\b|Kč)|\b(?:USD|EUR|GBP|CHF|Rs\.?)\s?\d"
    r"|\d\s?(?:USD|EUR|GBP|CHF)\b"
)
_VERBATIM = PREFORMATTED | {"code"}
_ANSWERS_A_DIALOG = re.compile(
    r"\W*(?:i |ich |j.|alle?s? |tout )?(?:accept|akzept|acept|aceit|accett|zustimm|reject|decline"
    r"|(?:agree|allow|ok|okay|got it|understand|einverstanden|akkoord)\b)",
    re.I,
)
_AUTHORS_OWN = _VERBATIM | names("dl blockquote math")
_OF_A_RECORD = re.compile(r"author|byline|(?:card|item|product|panel|plan)[-_]*footer", re.I)
_FOLDS = re.compile(r"collaps|accordion|answer|spoiler|faq|expand|tab-?(?:content|pane)", re.I)
_CONTROLS = names("button a")


def site_frame(root: Element) -> Iterator[Path]:
    """Finds what is never content, so that its length does not count against a short page."""
    pending: list[Path] = [(root,)]
    while pending:
        path = pending.pop()
        for child in path[-1].elements():
            if _is_frame(child, path) and not child.holds({"main"}) and not _has_article(child):
                yield (*path, child)
            elif child.inside & SUSPECT and child.tag not in _VERBATIM:
                if _asks_for_consent(child):
                    yield (*path, child)
                else:
                    pending.append((*path, child))


def _is_frame(element: Element, ancestors: Path) -> bool:
    if element.kind is Kind.OVERLAY:
        has_button = element.holds({"button"}) or _has_answer(element)
        if not has_button or element.holds({"h1"}) or _is_anchor(element):
            return False
        is_most = element.size > TOO_BIG_TO_DROP * ancestors[0].size
        return not is_most or _has_answer(element) or is_hidden(element.attributes)
    if element.tag == "footer" and element.kind:  # Of a quotation, a card or a post, it is theirs.
        if any(it.tag in ("blockquote", "figure", "li") for it in ancestors):
            return False
        is_inner = any(it.tag in ("article", "main") for it in ancestors)
        return not (is_inner and (_has_price(element) or element.linked < MENU_LINKS * element.size))
    return element.kind is Kind.FRAME


def _has_article(element: Element) -> bool:
    """Whether an end tag is missing, so that the whole page has ended up in a menu."""
    return element.tag == "nav" and element.holds({"h1"}) and element.prose > 2 * SENTENCE


def _has_answer(element: Element) -> bool:
    return any(it.size < 40 and _ANSWERS_A_DIALOG.match(it.text()) for it in element.find(_CONTROLS))


def _asks_for_consent(element: Element) -> bool:
    """Whether it is a notice about cookies with its buttons, whatever its name."""
    if element.tag not in ("div", "section") or element.holds({"h1", "main", "pre"}):
        return False
    parts = [it for it in element.elements() if it.size]
    answers = [it for it in parts if it.prose < 20 and it.holds({"button"})]
    if not any(_has_answer(Element("div", {}, [it])) for it in answers):
        return False
    said = [it.text().lower() for it in parts if it.prose >= 20] or [element.text().lower()]
    return 2 * sum("cookie" in it or "consent" in it for it in said) >= len(said)


def boilerplate(root: Element, is_whole_page: bool, is_thread: bool) -> Iterator[Path]:
    """Finds the other elements to drop.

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
    if "signature" in alike[0].get("class").lower():
        return False
    if prose > TOO_BIG_TO_DROP * root.prose and kind is not Kind.CONTROL:
        return True
    is_much = sum(it.size for it in alike) > TOO_BIG_TO_DROP * root.size
    is_shown = kind in (Kind.MENU, Kind.ASIDE, Kind.CONTROL)
    return is_much and is_shown and root.prose < SHORT_TEXT and has_cards(Element("div", {}, [*alike]))


def has_cards(element: Element) -> bool:
    """Whether it lists things with a title or a price each, which a menu does not."""
    titles = sum(1 for it in element.find(HEADINGS) if it.linked)
    return titles > 2 or len(PRICE.findall(element.text())) > 2


def _suspects(pending: list[Path], is_whole_page: bool) -> Iterator[tuple[Path, Kind]]:
    while pending:
        path = pending.pop()
        for child in path[-1].children:
            if isinstance(child, str) or child.tag in _VERBATIM:
                continue
            kind = child.kind
            if child.tag == "header" and is_whole_page and _heads_the_site(child, path):
                kind = Kind.ASIDE
            elif child.tag == "form" and not kind:
                kind = Kind.MENU
            elif kind and kind is not Kind.HIDDEN and (_is_anchor(child) or is_admonition(child)):
                kind = None
            if kind and not (kind is Kind.CONTROL and path[-1].tag in HEADINGS):
                yield (*path, child), kind
            elif child.inside & SUSPECT and (child.tag != "table" or not holds_data(child)):
                pending.append((*path, child))


def _heads_the_site(header: Element, ancestors: Path) -> bool:
    return not header.holds({"h1"}) and all(
        it.tag not in ("article", "section") for it in ancestors
    )


def _is_anchor(element: Element) -> bool:
    """Whether an id only names a heading or an API: a section on cookies is no cookie banner."""
    if element.get("role") or not is_named_by_id_alone(element.attributes):
        return False
    if element.tag in ("dt", "dd", "li", "p", "tr", "td", "table"):
        return True
    is_section = element.tag == "section" or "sect" in element.get("class")
    is_name = "." in element.get("id") or element.get("id").isupper()
    return (is_section or is_name) and element.holds(HEADINGS | {"table"})


def _is_worth_keeping(path: Path, kind: Kind, title: Element | None, alike: int) -> bool:
    element = path[-1]
    if kind is Kind.HIDDEN:  # The other tabs of an example, a folded answer, or a fraction's bar.
        is_sign = element.size == 1 and element.text().strip() in "/+\u2212\u2044"
        return is_sign or element.holds({"pre", "table"}) or _is_an_answer(path) or _is_folded_text(element, alike)
    if kind is Kind.CONTROL:
        return not element.size or _is_in_a_sentence(path) or (element.has_blocks and element.size > SENTENCE / 2)
    if kind is Kind.FRAME:
        return True
    is_plain = element.linked < MENU_LINKS * element.size
    if title and element.size > title.size and any(it is title for it in element.find({"h1"})):
        return is_plain or element.prose > SENTENCE
    if kind is Kind.COMMENTS:
        return False
    if element.tag == "header":
        return is_plain and element.prose > SENTENCE
    is_long = element.prose > max(LONG_TEXT, 0.15 * path[0].prose)
    if is_long and element.linked < MENU_LINKS / 2 * element.size and element.tag != "aside":
        return True
    if element.tag == "form" and not element.kind:
        linked = sum(it.size for it in element.find({"a"}))
        is_text = is_plain and (element.prose > 3 * SENTENCE or _has_price(element))
        return is_text or linked > max(2 * SENTENCE, MENU_LINKS * element.size)
    if kind is Kind.MENU and (is_plain or _is_a_display(element, path[0])):
        return True
    if _is_a_detail(path, alike):
        return True
    if "signature" in element.get("class").lower() and element.holds({"code"}):  # Of a function.
        return True
    if _is_an_offer(element, kind) or _is_a_remark(path):
        return True
    # A name alone, such as `filters`, may be that of a chapter.
    is_chapter = element.tag in ("div", "section") and element.holds(HEADINGS)
    return is_reference(element) if is_chapter else element.holds({"pre"})


def _is_a_display(element: Element, root: Element) -> bool:
    """Whether it is a row of pictured things, on a page that has little else to say."""
    pictures = sum(1 for _ in element.find({"img"}))
    return root.prose < SHORT_TEXT and pictures > 2 and element.size > 8 * pictures


def _is_a_detail(path: Path, alike: int) -> bool:
    """Whether it is a few words that each card or post has, such as its author or its footer."""
    element = path[-1]
    if element.size > SENTENCE / 2 or not _OF_A_RECORD.search(element.get("class")):
        return False
    return alike > 2 or not element.linked


def _is_an_answer(path: Path) -> bool:
    """Whether a hidden block is one that a reader unfolds, by its name or by what is before it."""
    *_, parent, element = path
    if not element.has_blocks or element.linked >= 2 * MENU_LINKS * element.size:
        return False
    if parent.tag == "details" or element.tag == "dd" or _FOLDS.search(element.get("class")):
        return not element.holds({"form"})
    before = next((it for it, after in pairwise(parent.elements()) if after is element), None)
    return before is not None and before.size < 2 * SENTENCE and "?" in before.text().strip()[-3:]


def _is_folded_text(element: Element, alike: int) -> bool:
    """Several alike are slides or answers. One alone may be a message for a case that is rare."""
    least = FOLDED_TEXT / 4 if alike > 2 and element.has_blocks else FOLDED_TEXT
    is_plain = element.linked < MENU_LINKS * element.size
    return element.prose > least and is_plain and not element.holds({"form"})


def _is_in_a_sentence(path: Path) -> bool:
    return path[-2].tag == "p" and path[-2].size > 2 * path[-1].size


def _is_an_offer(element: Element, kind: Kind) -> bool:
    """Whether it is the box with the price, rather than a teaser for other things with theirs."""
    if kind is not Kind.MENU and element.tag != "aside" and "sidebar" not in element.get("class"):
        return False
    linked = sum(it.size for it in element.find({"a"}))
    is_filter = sum(1 for _ in element.find({"label"})) > 8
    return linked < MENU_LINKS * element.size and not is_filter and _has_price(element)


def _is_a_remark(path: Path) -> bool:
    """Whether it is an <aside> or a sidebar that the author set between paragraphs."""
    element = path[-1]
    if element.tag != "aside" and element.get("class") != "sidebar":
        return False
    if "note" in f"{element.get('class')} {element.get('role')}":
        return True
    among_text = any(it.tag == "p" and it.prose for it in path[-2].elements())
    is_plain = element.linked < MENU_LINKS * element.size and not element.holds({"form"})
    return among_text and is_plain and path[-2].tag != "body"


def _has_price(element: Element) -> bool:
    return PRICE.search(element.text()) is not None


def is_authors_own(element: Element) -> bool:
    """Whether it is code, a quotation, a note or data, in which every word is meant."""
    if element.tag == "table":
        return holds_data(element)
    return element.tag in _AUTHORS_OWN or is_admonition(element)


def is_reference(element: Element) -> bool:
    """Whether it has code or a table of data, which are hardly ever boilerplate."""
    tables = [element] if element.tag == "table" else element.find({"table"})
    return element.holds(PREFORMATTED) or any(map(holds_data, tables))
