"""Tells from an element's tag and attributes alone whether it may be no part of the content."""

import re
from enum import Enum
from functools import lru_cache
from itertools import pairwise

from crawlyard.content.markdown.tags import names
from crawlyard.content.markdown.url_resolver import Attributes
from crawlyard.content.marks import DISPLAY

WANTED = "data-crawlyard-wanted"
"""Set on a tab's or a question's panel, which is content though it is not shown at first."""
LABEL = "data-crawlyard-label"
"""On a tab's panel: the words on the tab."""
LEFT_OUT = "data-crawlyard-left-out"
"""On a tab whose words have moved to its panel."""
QUESTION_MARKS = ("?", "\uff1f", "\u061f")


class Kind(Enum):
    """The sorts of element that are usually no part of the content."""

    FRAME = "the site's own menus, footer and dialogs, however much they say"
    CONSENT = "named as only a notice about cookies is"
    OVERLAY = "named like a dialog, which it is if it has a button"
    ASIDE = "advertising, a sidebar, a note on the author and the like"
    INVITATION = "named like a call to share, sign up or read on, which it is if it has a control"
    MENU = "named like navigation, which it is if it has links or controls"
    HEADER = "the site's, or an article's"
    FORM = "a search or a sign-up, or a wrapper of anything"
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
_UNNAMED = {"header": Kind.HEADER, "form": Kind.FORM}
SUSPECT_TAGS = frozenset(_TAGS | _UNNAMED)
GUTTER = re.compile(
    r"(?<![a-z])lines?[-_]?n(?:o|um)|gutter|\blnt?\b|(?:blob|ln|crayon)-num|select-none", re.I
)
"""Matches the class of a listing's line numbers."""
_WORDS = {
    Kind.OVERLAY: names("cookie cookies consent gdpr ccpa modal popup popover lightbox"),
    Kind.ASIDE: names(
        "footer navheader navfooter masthead topbar sidebar breadcrumb breadcrumbs tooltip "
        "ads advert advertisement adsbygoogle sponsored outbrain taboola copyright sitesub "
        "printfooter author authorbox saboxplugin byline bio signature "
        "userstats userextras usertitle userbanner postprofile postfoot reactions"
    ),
    Kind.INVITATION: names(
        "newsletter subscribe signup login signin share sharing sharedaddy feedback skip minicart "
        "related recommended recommendations upsell upsells crosssell yarpp"
    ),
    Kind.COMMENTS: names("comment comments commentlist disqus respond reviews yotpo jdgm okendo"),
    Kind.MENU: names(
        "nav navbar navigation menu megamenu submenu toolbar pagination pager overlay drawer "
        "dropdown ad promo social popular trending carousel slider meta tags filter filters facet "
        "facets cart actions buttons controls wishlist sort sorting refinements"
    ),
}
_HIDING_CLASS = re.compile(r"hide|(?:is-|u-|js-|tw\w*-)?hidden|(?:\w+-)?d(?:isplay)?-none")
_NOT_ON_A_DESKTOP = re.compile(
    r"(?<!not-)\bsr-only|visually-?hidden|screen-?reader|\ba-offscreen|\b(?:sm|md|lg):hidden", re.I
)
_RESPONSIVE = re.compile(
    r":(?:\w+-)?(?:block|flex|grid|inline|table)|\bd-(?:sm|md|lg|xl)-(?!none)"
    r"|(?:block|flex|grid|show|visible)[-@](?:sm|md|lg|xl|desktop)"
)
# Such a class describes a state or a topic, as in `has-sidebar` or `tag-social-media`.
_DESCRIPTIVE = re.compile(
    r"(?:^|[-_])(?:has|with|no|is|without)[-_]|^(?:tag|category|product_cat|product_tag)-|[\[:]"
)
_SITE_HEADER = re.compile(
    r"(?:site|global|main|top)?[-_]?header(?:[-_]?(?:container|wrap\w*))?", re.I
)
_CONSENT = re.compile(
    r"^(?!has|with|no-).*?(?:(?:cookies?|consent|gdpr|privacy)[-_]?"
    r"(?:banner|bar|notice|consent|box|law|wall|popup|dialog|modal|overlay|root|message|notif)"
    r"|onetrust|cookiebot|osano-cm|usercentrics|cmpbox|axeptio|didomi|^cc-window|truste[-_]|qc-cmp"
    r"|iubenda-cs|^klaro|^cky-|cmplz|sp_message|tarteaucitron)",
    re.I,
)
_OF_CODE = re.compile(r"(?:member|type|method|function|class)[-_]?signature", re.I)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_INVISIBLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NAMED_FOR_LINKS = names("dt dd li p tr td table")
"""Their ids are there to be linked to, and say nothing of what they are."""
_LONGEST_NAME = 300


def kind_by_markup(tag: str, attributes: Attributes, is_box: bool) -> Kind | None:
    """What the markup suggests. Names count only on a box, which is a block that is no heading."""
    if WANTED in attributes:
        return None
    if kind := _TAGS.get(tag):
        return kind
    if attributes.get("aria-modal") == "true":
        return Kind.FRAME
    role, classes = attributes.get("role"), attributes.get("class")
    if role and tag != "summary" and (kind := _ROLES.get(role)):
        return kind
    by_class = _kind_of_names(classes[:_LONGEST_NAME]) if is_box and classes else None
    name = attributes.get("id") if is_box and tag not in _NAMED_FOR_LINKS else None
    if is_box and "-" in tag and _CONSENT.search(tag):
        return Kind.CONSENT
    kind = by_class or (_kind_of_names(name[:_LONGEST_NAME]) if name else None)
    if kind in (None, Kind.MENU, Kind.HEADER) and is_hidden(attributes):
        return None if role in ("tabpanel", "region") else Kind.HIDDEN
    return kind or _UNNAMED.get(tag)


@lru_cache(maxsize=8192)
def kind_by_class(tag: str, classes: str | None, is_box: bool) -> Kind | None:
    """The same for an element with no other telling attribute, as most are."""
    return kind_by_markup(tag, {"class": classes}, is_box)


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
    if any(map(_CONSENT.search, text.split())):
        return Kind.CONSENT
    if any(map(_SITE_HEADER.fullmatch, text.split())):
        return Kind.HEADER
    words: set[str] = set()
    for name in text.split():
        if not (_DESCRIPTIVE.search(name) or _OF_CODE.search(name)):
            parts = [it.lower() for it in _WORD.findall(name)]
            words.update(parts, map("".join, pairwise(parts)))  # As in `side-bar` or `signUp`.
    return next((kind for kind, known in _WORDS.items() if not words.isdisjoint(known)), None)


@lru_cache(maxsize=4096)
def _hides(classes: str) -> bool:
    if _NOT_ON_A_DESKTOP.search(classes):
        return True
    # With a breakpoint, as in `hidden md:block`, it is shown on wider screens.
    hides = any(map(_HIDING_CLASS.fullmatch, classes.split()))
    return hides and not _RESPONSIVE.search(classes)
