"""Recognises what surrounds a page's content, by the names that the web commonly gives it."""

import re
from enum import Enum
from functools import lru_cache

from crawlyard.content.markdown.tags import HEADINGS, names
from crawlyard.content.markdown.tree import Element


class Kind(Enum):
    """The sorts of element that are usually no part of the content."""

    FURNITURE = "navigation, dialogs, advertising and the like"
    HIDDEN = "not shown at first"
    COMMENTS = "content on a forum, but not below an article"


_TAGS = names("nav footer aside dialog button label noscript audio video object search")
_ROLES = names(
    "navigation banner contentinfo complementary search dialog alertdialog menu menubar toolbar "
    "tooltip"
)
_WORDS = names(
    "nav navbar navigation navheader navfooter menu megamenu submenu breadcrumb breadcrumbs "
    "footer masthead topbar sidebar toolbar pagination pager skip "
    "cookie cookies consent gdpr modal popup overlay drawer dropdown tooltip "
    "ad ads advert advertisement adsbygoogle promo newsletter subscribe signup login "
    "share sharing social related recommended recommendations popular trending carousel slider "
    "author byline bio meta tags signature feedback filter filters facet facets cart minicart"
)
_COMMENTS = names("comment comments commentlist disqus respond reviews")
_HIDING_CLASSES = names("hidden hide d-none")
_FOR_SCREEN_READERS = re.compile(r"(?<!not-)\bsr-only|visually-?hidden|screen-?reader", re.I)
# Such a class describes a state or a topic, as in `has-sidebar` or `tag-social-media`.
_DESCRIPTIVE = re.compile(r"(?:^|[-_])(?:has|with|no|is|without)[-_]|^(?:tag|category)-|[\[:]")
_OF_CODE = re.compile(r"(?:member|type|method|function|class)[-_]?signature", re.I)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_LONGEST_NAME = 300


def kind_of(element: Element) -> Kind | None:
    """Which sort of boilerplate an element seems to be, or None if it seems to be content."""
    attributes = element.attributes
    if element.tag in _TAGS and not _is_content_after_all(element):
        return Kind.FURNITURE
    if not attributes:
        return None
    if attributes.get("role") in _ROLES:
        return Kind.FURNITURE
    classes = attributes.get("class") or ""
    if element.has_blocks and element.tag not in HEADINGS:
        if kind := _kind_of_names(classes[:_LONGEST_NAME]):
            return kind
        name = attributes.get("id")
        if name and (kind := _kind_of_names(name[:_LONGEST_NAME])) and not _is_anchor(element):
            return kind
    if (
        "hidden" in attributes
        or (classes and _hides(classes[:_LONGEST_NAME]))
        or ((style := attributes.get("style")) and _INVISIBLE.search(style))
    ):
        return None if attributes.get("role") in ("tabpanel", "region") else Kind.HIDDEN
    return None


def _is_content_after_all(element: Element) -> bool:
    if element.tag == "button":  # The question of an accordion.
        return "aria-expanded" in element.attributes and element.size > 20
    described = f"{element.get('class')} {element.get('role')}"
    return element.tag == "aside" and any(
        word in described for word in ("note", "admonition", "callout", "topic", "warning")
    )


def _is_anchor(element: Element) -> bool:
    """Whether an id only names a heading or an API: a section on cookies is no cookie banner."""
    if element.tag in ("dt", "dd", "li", "p", "tr", "td", "table"):
        return True
    is_section = element.tag == "section" or "sect" in element.get("class")
    return (is_section or "." in element.get("id") or element.get("id").isupper()) and (
        element.holds(HEADINGS) or element.holds({"table"})
    )


@lru_cache(maxsize=4096)
def _kind_of_names(text: str) -> Kind | None:
    words = {
        word.lower()
        for name in text.split()
        if not (_DESCRIPTIVE.search(name) or _OF_CODE.search(name))
        for word in _WORD.findall(name)
    }
    if not words.isdisjoint(_WORDS):
        return Kind.FURNITURE
    return None if words.isdisjoint(_COMMENTS) else Kind.COMMENTS


@lru_cache(maxsize=4096)
def _hides(classes: str) -> bool:
    # With a breakpoint, as in `hidden md:block`, it is shown on wider screens.
    is_responsive = re.search(r":(?:block|flex|grid|inline)|\bd-(?:sm|md|lg|xl)-", classes)
    if _FOR_SCREEN_READERS.search(classes):
        return True
    return not is_responsive and not _HIDING_CLASSES.isdisjoint(classes.split())
