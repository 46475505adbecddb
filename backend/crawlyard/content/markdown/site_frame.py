"""Finds the site's menus, footer and dialogs.

They go before anything is weighed, so that a long dialog does not outweigh a short page.
"""

import re
from collections.abc import Iterator

from crawlyard.content.markdown.evidence import (
    TOO_BIG_TO_DROP,
    VERBATIM,
    Path,
    has_price,
    is_anchor,
    is_plain,
)
from crawlyard.content.markdown.signs import Kind, is_hidden
from crawlyard.content.markdown.tags import names
from crawlyard.content.markdown.tree import SENTENCE, SUSPECT, Element

_ANSWER = re.compile(
    r"\W*(?:i |ich |j.|alle?s? |tout )?(?:accept|akzept|acept|aceit|accett|zustimm|reject|decline"
    r"|(?:agree|allow|ok|okay|got it|understand|einverstanden|akkoord)\b)",
    re.I,
)
_ABOUT_CONSENT = re.compile(r"cookie|consent|gdpr", re.I)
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
    if element.kind is Kind.OVERLAY:
        return not is_anchor(element) and _is_a_dialog(element, ancestors[0])
    if element.tag == "footer":  # Of a quotation, a card or a post, it is theirs.
        if any(it.tag in ("blockquote", "figure", "li") for it in ancestors):
            return False
        is_inner = any(it.tag in ("article", "main") for it in ancestors)
        return not (is_inner and (is_plain(element) or has_price(element)))
    return element.kind is Kind.FRAME


def _is_a_dialog(element: Element, root: Element) -> bool:
    """Whether something with a dialog's name is one, and not the page that is behind it."""
    own = set(element.find({"h1"}))
    title = next((it for it in root.find({"h1"}) if it not in own), None)
    if _has_answer(element) and not own:
        return True
    if title is None and (own or element.size > TOO_BIG_TO_DROP * root.size):
        is_beside_text = root.prose - element.prose > 0 and not own
        return is_beside_text and _is_about_consent(element)
    if title and _ABOUT_CONSENT.search(title.text()):  # A policy, or a recipe.
        return False
    return element.holds({"button"}) or is_hidden(element.attributes) or _is_about_consent(element)


def _is_about_consent(element: Element) -> bool:
    name = f"{element.get('class')} {element.get('id')}"
    return bool(_ABOUT_CONSENT.search(name) and _ABOUT_CONSENT.search(element.text()))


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
