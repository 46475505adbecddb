"""Tells whether a page's text needs a browser, which is rarer than its having a script."""

import re

from crawlyard.content.html import Document

ALMOST_EMPTY, THIN = 200, 1000
"""In characters of text."""
LARGEST_MENU = 10_000
MANY_SCRIPTS = 5
LOOKED_AT_BYTES = 500_000
_ASKS_FOR_SCRIPTS = re.compile(
    rb"<noscript\b[^>]{0,200}+>.{0,300}?(enable|need|require|turn on|activate)\b.{0,60}?javascript",
    re.I | re.S,
)
_EMPTY_MOUNT_POINT = re.compile(
    rb"""<(?:div|main)\s[^<>]{0,200}?\bid=["']?(?:root|app|__next|__nuxt|___gatsby)\b[^<>]{0,200}+>\s*+</"""
    rb"|<app-root\b[^<>]{0,200}+>\s*+</",
    re.I,
)
_PLACEHOLDER = (
    rb"\s*+(?:<(?:div|p|span)\b[^<>]{0,200}+>\s*+){0,3}+(?:loading|please wait)[^<]{0,30}+</"
)
_UNFILLED_MAIN = re.compile(
    rb"<(?:main\b|(?:div|section)\s[^<>]{0,200}?\bid=[\"']?(?:root|app|content|main)(?![\w-]))"
    rb"[^<>]{0,200}+>(?:\s*+</main|%b)" % _PLACEHOLDER,
    re.I,
)
_UNFILLED_BLOCK = re.compile(
    rb"<(?:div|main|section|article|ul|ol|tbody|p|h1)\s[^<>]{0,200}?\bid=[\"']?([\w-]{1,60}+)"
    rb"[^<>]{0,200}+>(?:\s*+</|%b)" % _PLACEHOLDER,
    re.I,
)
_IS_FURNITURE = re.compile(
    rb"(?:^|[-_])ads?(?:$|[-_])|cookie|consent|banner|modal|year|comment|chat", re.I
)
_WRITES = re.compile(
    rb"\.(?:inner(?:HTML|Text)|textContent)\s*+\+?=[^=]|\.(?:append\w*|html|insertAdj\w+)\("
)
_WRITES_BODY = re.compile(
    rb"document\.(?:write(?:ln)?\(\s*+(?![\"']<scr|unescape|new Date)"
    rb"|body\.(?:inner\w+|textContent)\s*+\+?=[^=])"
)
_LEAVES = re.compile(
    rb"\blocation(?:\.\w+)?\s*+=[^=]|\blocation\.(?:replace|assign|reload)\(|\.submit\(\)"
)
_SAYS_LOADING = re.compile(r"^(?:loading|please wait)\b.{0,30}$", re.I | re.M)
_SHOWS_SOMETHING = re.compile(
    rb"<(?:img|video|audio|iframe|frame|object|embed|svg|input|a)\b", re.I
)
_NOT_WORTH_IT = frozenset({404, 410, 429})


def text_needs_browser(document: Document, data: bytes, status: int) -> bool:
    """Whether a page has so little text, and such scripts, that they probably write the rest."""
    if not document.has_script or status in _NOT_WORTH_IT:
        return False
    start = data[:LOOKED_AT_BYTES]
    if len(document.core_text) < ALMOST_EMPTY or is_shell(document, start):
        return True
    return len(document.core_text) < THIN and bool(
        start.lower().count(b"<script") >= MANY_SCRIPTS
        or _EMPTY_MOUNT_POINT.search(start)
        or _ASKS_FOR_SCRIPTS.search(start)
    )


def is_shell(document: Document, data: bytes) -> bool:
    """Whether a page plainly leaves its content to scripts.

    A page that is rendered in vain costs only time, but one that is called incomplete in vain
    costs trust. So this asks for more evidence than `text_needs_browser`.
    """
    size = len(document.core_text)
    if not document.has_script or size >= LARGEST_MENU:
        return False
    if _UNFILLED_MAIN.search(data) or (size < THIN and _EMPTY_MOUNT_POINT.search(data)):
        return True
    return (size < THIN and _fills_a_block(data)) or (
        size < ALMOST_EMPTY
        and bool(
            _ASKS_FOR_SCRIPTS.search(data)
            or _SAYS_LOADING.search(document.core_text)
            or _WRITES_BODY.search(data)
            or (not document.links and _LEAVES.search(data))
            or not (document.core_text or _SHOWS_SOMETHING.search(data))
        )
    )


def _fills_a_block(data: bytes) -> bool:
    """Whether a script in the page writes, and names a block that is empty."""
    names = _WRITES.search(data) and _UNFILLED_BLOCK.findall(data)[:20]
    return any(
        re.search(rb"""\(["']#?%b["']\)|\b%b\.(?:inner|text|append)""" % (it, it), data)
        for it in names or ()
        if not _IS_FURNITURE.search(it)
    )
