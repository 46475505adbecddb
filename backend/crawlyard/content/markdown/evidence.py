"""What an element holds, as far as that tells content from boilerplate."""

import re
from itertools import islice

from crawlyard.content.markdown.admonitions import is_admonition
from crawlyard.content.markdown.signs import is_named_by_id_alone
from crawlyard.content.markdown.tables import holds_data
from crawlyard.content.markdown.tags import HEADINGS, PREFORMATTED, names
from crawlyard.content.markdown.tree import FIELD, VALUED, Element

Path = tuple[Element, ...]
"""An element, after its ancestors."""

TOO_BIG_TO_DROP = 0.4
"""A share of the prose. Wrappers of whole pages have names such as `sidebar-layout` too."""
LISTING = 0.25
"""Cards or links with this share of the page's text are what it offers."""
MENU_LINKS = 0.3
"""The share of its text that a menu has in links and controls, at least."""
SHORT_TEXT = 2000
"""A page with fewer characters of prose may be a listing with an introduction."""
STATEMENT = 300
"""Characters in a few words with a link or two, at most."""
PRICE = re.compile(
    r"[$€£¥₹₩₽]\s?\d|\d\s?(?:[$€£₽円元]|zł|kr\b|Kč)|\b(?:USD|EUR|GBP|CHF|Rs\.?)\s?\d"
    r"|\d\s?(?:USD|EUR|GBP|GBX|CHF)\b"
)
VERBATIM = PREFORMATTED | {"code"}
_AUTHORS_OWN = VERBATIM | names("dl blockquote math")
_CONTROLS = names("a button form input")


def is_plain(element: Element) -> bool:
    """Whether it has too few links to be a menu."""
    return element.linked < MENU_LINKS * element.size


def is_a_statement(element: Element) -> bool:
    """Whether it is a few words of its own with a link or two. A menu has more, and only links."""
    has_words = element.size - element.linked > 1
    return (
        has_words
        and element.size < STATEMENT
        and _has_few_links(element)
        and not has_fields(element)
    )


def is_a_fact(element: Element) -> bool:
    """Whether it has what a reader comes for: a price, a way to get in touch, or an answer."""
    if element.inside & VALUED and (element.size < 2 * STATEMENT or is_plain(element)):
        return True
    return element.size - element.linked > 1 and _has_few_links(element) and has_price(element)


def _has_few_links(element: Element) -> bool:
    return len(list(islice((it for it in element.find({"a"}) if it.size), 3))) < 3


def has_fields(element: Element) -> bool:
    return bool(element.inside & FIELD)


def has_controls(element: Element) -> bool:
    return element.tag in _CONTROLS or any(map(element.may_hold, _CONTROLS))


def has_price(element: Element) -> bool:
    return PRICE.search(element.text()) is not None


def has_cards(element: Element) -> bool:
    """Whether it lists things with a title or a price each, which a menu does not."""
    titles = sum(1 for it in element.find(HEADINGS) if it.linked)
    return titles > 2 or len(PRICE.findall(element.text())) > 2


def holds_title(element: Element, title: Element | None) -> bool:
    return element is title or any(it is title for it in element.find({"h1"}))


def is_authors_own(element: Element) -> bool:
    """Whether it is code, a quotation, a note or data, in which every word is meant."""
    if element.tag == "table":
        return holds_data(element)
    return element.tag in _AUTHORS_OWN or is_admonition(element)


def is_reference(element: Element) -> bool:
    """Whether it has code or a table of data, which are hardly ever boilerplate."""
    tables = [element] if element.tag == "table" else element.find({"table"})
    return element.holds(PREFORMATTED) or any(map(holds_data, tables))


def is_anchor(element: Element) -> bool:
    """Whether an id only names a heading or an API: a section on cookies is no cookie banner."""
    if element.get("role") or not is_named_by_id_alone(element.attributes):
        return False
    name = element.get("id")
    is_section = element.tag == "section" or "sect" in element.get("class")
    if (is_section or "." in name or name.isupper()) and element.holds(HEADINGS | {"table"}):
        return True
    heading = next(element.find(HEADINGS), None)
    is_its_slug = heading is not None and name.lower().rpartition("-")[2] in heading.text().lower()
    return (
        is_its_slug
        and not has_fields(element)
        and (is_a_statement(element) or not has_controls(element) or element.may_hold("code"))
    )
