"""Finds the site's menus, footer and dialogs.

They go before anything is weighed, so that a long dialog does not outweigh a short page.
"""

import re
from collections.abc import Iterator

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.evidence import (
    TOO_BIG_TO_DROP,
    VERBATIM,
    Path,
    has_fields,
    has_price,
    is_a_statement,
    is_anchor,
    is_plain,
)
from crawlyard.content.markdown.signs import Kind, is_hidden
from crawlyard.content.markdown.tags import names
from crawlyard.content.markdown.tree import SENTENCE, SUSPECT, Element

_ANSWER = re.compile(
    r"\W*(?:i |ich |j.|alle?s? |tout )?"
    r"(?:accept(?!ed)|akzept|acept|aceit|accett|zustimm|reject|decline"
    r"|(?:agree|allow|ok|okay|got it|understand|einverstanden|akkoord)\b)",
    re.I,
)
_ABOUT_CONSENT = re.compile(r"cookie|consent|gdpr|privacy", re.I)
_ASKS_CONSENT = re.compile(
    r"\b(?:we|our|site|website|wir|nous)\b.{0,60}\b(?:us(?:es?|ing)|verwend|nutz|utilis).{0,80}cookie"
    r"|consent|\bpartners\b|privacy",
    re.I | re.S,
)
_CLOSES = re.compile(r"close|dismiss|\N{MULTIPLICATION SIGN}", re.I)
_CONTROLS = names("button a")
_FEW_WORDS = 40


def site_frame(root: Element) -> Iterator[Path]:
    pending: list[Path] = [(root,)]
    while pending:
        path = pending.pop()
        for child in path[-1].elements():
            if child.kind and _is_frame(child, path) and not _wraps_the_page(child):
                yield (*path, child)
            elif child.tag in VERBATIM or not child.has_blocks:
                continue
            elif child.inside & SUSPECT or path[-1].tag == "body":
                if _asks_for_consent(child):
                    yield (*path, child)
                else:
                    pending.append((*path, child))


def _is_frame(element: Element, ancestors: Path) -> bool:
    if element.kind in (Kind.CONSENT, Kind.OVERLAY):
        is_authors = (is_anchor(element) and element.kind is Kind.OVERLAY) or is_admonition(element)
        return not is_authors and _is_a_dialog(element, ancestors[0])
    if element.tag == "footer":
        return not _is_a_records_footer(element, ancestors)
    return element.kind is Kind.FRAME


def _is_a_records_footer(footer: Element, ancestors: Path) -> bool:
    """Whether it belongs to a quotation, a card, a section or a post."""
    if any(it.tag in ("blockquote", "figure", "li") for it in ancestors):
        return True
    is_inner = any(it.tag in ("article", "main", "section") for it in ancestors)
    if is_inner and (is_plain(footer) or has_price(footer)):
        return True
    is_of_a_card = ancestors[-1].size < ancestors[0].size / 2 or has_price(footer)
    return (
        len(ancestors) > 1 and is_of_a_card and is_a_statement(footer) and "©" not in footer.text()
    )


def _is_a_dialog(element: Element, root: Element) -> bool:
    """Whether something with a dialog's name is one, and not the page that is behind it."""
    is_all = root.size - element.size < _FEW_WORDS / 2
    if element.kind is Kind.CONSENT:
        return not is_all and not (element.holds({"h1"}) and _is_of_the_page(element))
    if element.holds({"h1"}) or is_all or element.tag == "figure":
        return False
    if _has_answer(element) or is_hidden(element.attributes):
        return True
    if _ABOUT_CONSENT.search(f"{element.get('class')} {element.get('id')}"):
        title = next(root.find({"h1"}), None)
        is_a_policy = title is not None and _ABOUT_CONSENT.search(title.text())
        return not is_a_policy and _ASKS_CONSENT.search(element.text()) is not None
    can_be_closed = any(
        _CLOSES.search(f"{it.text()} {it.attributes}") for it in element.find(_CONTROLS)
    )
    is_most = element.size > TOO_BIG_TO_DROP * root.size and not root.holds({"h1"})
    return not is_most and (can_be_closed or has_fields(element) or not is_a_statement(element))


def _is_of_the_page(element: Element) -> bool:
    """A page's wrapper may be named for the notice that it shows, but has a headline of its own."""
    return not _ABOUT_CONSENT.search(next(element.find({"h1"}), element).text())


def _wraps_the_page(element: Element) -> bool:
    """An end tag may be missing, so that the whole page has ended up in a menu."""
    has_article = element.tag == "nav" and element.holds({"h1"}) and element.prose > 2 * SENTENCE
    return has_article or element.holds({"main"})


def _has_answer(element: Element) -> bool:
    controls = [element] if element.tag in _CONTROLS else element.find(_CONTROLS)
    return any(it.size < _FEW_WORDS and _ANSWER.match(it.text()) for it in controls)


def _asks_for_consent(element: Element) -> bool:
    """Whether it is a notice about cookies with its buttons, whatever its name."""
    parts = [it for it in element.elements() if it.size]
    if not any(
        it.size - it.linked < _FEW_WORDS / 2 and _has_answer(it) for it in parts if it.linked
    ):
        return False
    if element.holds({"h1", "main", "pre"}):
        return False
    said = [it.text() for it in parts if it.size - it.linked > _FEW_WORDS] or [element.text()]
    return bool(_ABOUT_CONSENT.search(said[0])) and (
        3 * sum(bool(_ABOUT_CONSENT.search(it)) for it in said) >= len(said)
    )
