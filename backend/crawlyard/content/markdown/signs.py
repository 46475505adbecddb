"""Tells from an element's tag and attributes alone whether it may be no part of the content."""

import re
from enum import Enum
from functools import lru_cache

from crawlyard.content.markdown.tags import names
from crawlyard.content.markdown.url_resolver import Attributes

WANTED = "data-crawlyard-wanted"
"""Set on a tab's or a question's panel, which is content though it is not shown at first."""
DISPLAY = "data-crawlyard-display"
"""Set by the browser, which knows the page's styles: `none` or `block`."""


class Kind(Enum):
    """The sorts of element that are usually no part of the content."""

    FRAME = "the site's own menus, footer and dialogs, however much they say"
    OVERLAY = "named like a dialog, which it is if it has a button"
    ASIDE = "advertising, sharing, other articles and the like"
    MENU = "named like navigation, which it is if it has links or controls"
    CONTROL = "a button or a label"
    HIDDEN = "not shown at first"
    COMMENTS = "content on a forum, but not below an article"


_TAGS = {
    **dict.fromkeys(("nav", "footer", "dialog", "search"), Kind.FRAME),
    **dict.fromkeys(("aside", "noscript", "audio", "video", "object"), Kind.ASIDE),
    **dict.fromkeys(("button", "label"), Kind.CONTROL),
}
_ROLES = {
    **dict.fromkeys(names("navigation contentinfo search dialog alertdialog"), Kind.FRAME),
    **dict.fromkeys(names("banner complementary menu menubar toolbar tooltip"), Kind.ASIDE),
    "button": Kind.CONTROL,
}
SUSPECT_TAGS = frozenset(_TAGS) | {"header", "form"}
_WORDS = {
    Kind.OVERLAY: names(
        "cookie cookies consent gdpr ccpa onetrust cookiebot modal popup popover lightbox"
    ),
    Kind.ASIDE: names(
        "footer navheader navfooter masthead topbar sidebar breadcrumb breadcrumbs skip tooltip "
        "ads advert advertisement adsbygoogle sponsored newsletter subscribe signup "
        "login signin share sharing sharedaddy related recommended recommendations upsell upsells "
        "crosssell author byline bio signature feedback minicart copyright "
        "userstats postprofile reactions postfoot saboxplugin authorbox noprint yarpp outbrain taboola"
    ),
    Kind.COMMENTS: names("comment comments commentlist disqus respond reviews yotpo jdgm okendo"),
    Kind.MENU: names(
        "nav navbar navigation menu megamenu submenu toolbar pagination pager overlay drawer "
        "dropdown ad promo social popular trending carousel slider meta tags filter filters facet "
        "facets cart actions buttons controls wishlist sort sorting refinements"
    ),
}
_HIDING_CLASS = re.compile(r"hide|(?:is-|u-|js-|tw\w*-)?hidden|(?:\w+-)?d(?:isplay)?-none")
_FOR_SCREEN_READERS = re.compile(
    r"(?<!not-)\bsr-only|visually-?hidden|screen-?reader|\bmw-editsection\b|\beditsection\b", re.I
)
_RESPONSIVE = re.compile(
    r":(?:\w+-)?(?:block|flex|grid|inline|table)|\bd-(?:sm|md|lg|xl)-(?!none)"
    r"|(?:block|flex|grid|show|visible)[-@](?:sm|md|lg|xl|desktop)"
)
# Such a class describes a state or a topic, as in `has-sidebar` or `tag-social-media`.
_DESCRIPTIVE = re.compile(
    r"(?:^|[-_])(?:has|with|no|is|without)[-_]|^(?:tag|category|product_cat|product_tag)-|[\[:]"
)
_OF_CODE = re.compile(r"(?:member|type|method|function|class)[-_]?signature", re.I)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_LONGEST_NAME = 300


def kind_by_markup(tag: str, attributes: Attributes, is_box: bool) -> Kind | None:
    """What the markup suggests. Names count only on a box, which is a block that is no heading."""
    if WANTED in attributes:
        return None
    if kind := _TAGS.get(tag):
        return kind
    role, classes = attributes.get("role"), attributes.get("class")
    if role and (kind := _ROLES.get(role)):
        return kind
    if is_box and classes and (kind := _kind_of_names(classes[:_LONGEST_NAME])):
        return Kind.HIDDEN if kind is Kind.MENU and is_hidden(attributes) else kind
    if is_hidden(attributes):
        return None if role in ("tabpanel", "region") else Kind.HIDDEN
    if is_box and (name := attributes.get("id")):
        return _kind_of_names(name[:_LONGEST_NAME])
    return None


def is_named_by_id_alone(attributes: Attributes) -> bool:
    return bool(attributes.get("id")) and not _kind_of_names(
        (attributes.get("class") or "")[:_LONGEST_NAME]
    )


def is_hidden(attributes: Attributes) -> bool:
    if "hidden" in attributes:
        return attributes["hidden"] != "until-found"
    if (classes := attributes.get("class")) and _hides(classes[:_LONGEST_NAME]):
        return True
    style = attributes.get("style")
    return attributes.get(DISPLAY) == "none" or bool(style and _INVISIBLE.search(style))


@lru_cache(maxsize=4096)
def _kind_of_names(text: str) -> Kind | None:
    words = {
        word.lower()
        for name in text.split()
        if not (_DESCRIPTIVE.search(name) or _OF_CODE.search(name))
        for word in _WORD.findall(name)
    }
    return next((kind for kind, known in _WORDS.items() if not words.isdisjoint(known)), None)


@lru_cache(maxsize=4096)
def _hides(classes: str) -> bool:
    if _FOR_SCREEN_READERS.search(classes):
        return True
    # With a breakpoint, as in `hidden md:block`, it is shown on wider screens.
    hides = any(map(_HIDING_CLASS.fullmatch, classes.split()))
    return hides and not _RESPONSIVE.search(classes)
