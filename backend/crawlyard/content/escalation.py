"""Tells whether a page's text needs a browser, which is rarer than its having a script."""

import re

from crawlyard.content.html import Document

ALMOST_EMPTY, THIN = 200, 1000
"""In characters of text."""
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
_NOT_WORTH_IT = frozenset({404, 410, 429})


def text_needs_browser(document: Document, data: bytes, status: int) -> bool:
    """Whether a page has so little text, and such scripts, that they probably write the rest."""
    if not document.has_script or status in _NOT_WORTH_IT:
        return False
    if len(document.core_text) < ALMOST_EMPTY:
        return True
    start = data[:LOOKED_AT_BYTES]
    return len(document.core_text) < THIN and bool(
        start.lower().count(b"<script") >= MANY_SCRIPTS
        or _EMPTY_MOUNT_POINT.search(start)
        or _ASKS_FOR_SCRIPTS.search(start)
    )
