"""Tells whether a page's text needs a browser, which is rarer than its having a script."""

import re

from crawlyard.content.forwarding import script_targets
from crawlyard.content.handlers import without_handlers
from crawlyard.content.html import Document, Source, read_html
from crawlyard.urls.parse import is_route

ALMOST_EMPTY, THIN = 200, 1000
"""In characters of text."""
LARGEST_MENU = 10_000
MANY_SCRIPTS = 5
LOOKED_AT_BYTES = 500_000
_ASKS_FOR_SCRIPTS = re.compile(
    rb"<noscript\b[^>]{0,200}+>.{0,300}?(enable|need|require|turn on|activate)\b.{0,60}?javascript",
    re.I | re.S,
)
_NOTICE_FOR_A_WIDGET = re.compile(
    rb"<noscript\b[^>]{0,200}+>(?:(?!</noscript).){0,300}?\b(?:comments|chat|form|search)\b",
    re.I | re.S,
)
_EMPTY_MOUNT_POINT = re.compile(
    rb"""<(?:div|main)\s[^<>]{0,200}?\bid=["']?(?:root|app|__next|__nuxt|___gatsby)\b([\w-]*+)"""
    rb"[^<>]{0,200}+>\s*+</|<app-root\b[^<>]{0,200}+>\s*+</",
    re.I,
)
_NAMES_THE_WHOLE = re.compile(
    rb"(?:-(?:app|root|main|mount|point|container|wrapper|content|shell|view|page))*+", re.I
)
"""The rest of a mount point's name: `app-root` holds the whole page, and `app-modal` a part."""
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
_FINDS_MAIN = re.compile(rb"""\(["'](?:main|article|#?(?:content|main|app|root))["']\)""")
_WRITES_BODY = re.compile(
    rb"document\.(?:write(?:ln)?\(\s*+(?![\"']<scr|unescape|new Date)"
    rb"|body\.(?:inner\w+|textContent)\s*+\+?=[^=])"
)
_WRITES_BLOCKS = re.compile(
    rb"document\.(?:write(?:ln)?\([^;]{0,100}?<(?:p|h\d|li|tr|table|article)\b|body\.\w++\s*+=[^=])",
    re.I,
)
_WRITES_A_DATE = re.compile(rb"document\.write(?:ln)?\([^;\n]{0,80}?(?:lastModified|Date\()")
_PICTURE = re.compile(
    rb"<(noscript|header|nav|footer|script)\b.*?(?:</\1|\Z)|(<(?:img|video|audio)\b[^<>]*+)",
    re.I | re.S,
)
_IS_DECORATION = re.compile(rb"""logo|icon|spinner|load(?:er|ing\b(?!=))|width=["']?[01]\b""", re.I)
_LEAVES = re.compile(
    rb"\blocation(?:\.\w+)?\s*+=[^=]|\blocation\.(?:replace|assign|reload)\(|\.submit\(\)"
)
_SAYS_LOADING = re.compile(r"^(?:loading|please wait)\b.{0,30}$", re.I | re.M)
_SHOWS_SOMETHING = re.compile(
    rb"<(?:img|video|audio|iframe|frame|object|embed|svg|input|a)\b", re.I
)
_NOT_WORTH_IT = frozenset({404, 410, 429})


def source_needs_browser(source: Source, status: int = 200) -> bool:
    """Reads a page or a frame, and tells whether its text needs a browser."""
    document = read_html(source.data, source.url, source.content_type, weighs_main=True)
    return text_needs_browser(document, source.data, status, source.url)


def text_needs_browser(document: Document, data: bytes, status: int, url: str = "") -> bool:
    """Whether a page has so little text, and such scripts, that they probably write the rest.

    A route such as `#/guide` is not sent to the server, so only a script can show its page.
    """
    if not document.has_script or status in _NOT_WORTH_IT:
        return False
    start, main = data[:LOOKED_AT_BYTES], document.main
    size = len(document.core_text)
    if size < ALMOST_EMPTY or is_route(url) or (main and main.is_unfilled):
        return True
    if size < LARGEST_MENU and _UNFILLED_MAIN.search(start):
        return True
    if size < THIN and (
        start.lower().count(b"<script") >= MANY_SCRIPTS or _ASKS_FOR_SCRIPTS.search(start)
    ):
        return True
    own_size = min(size, main.size) if main else size
    return own_size < THIN and bool(
        _EMPTY_MOUNT_POINT.search(start)
        or _filled_blocks(start)
        or (_WRITES.search(start) and _FINDS_MAIN.search(start))
        or (b"location" in start and script_targets(start.decode(errors="replace"))[1])
    )


def is_shell(document: Document, data: bytes) -> bool:
    """Whether a page plainly leaves its content to scripts.

    A page that is rendered in vain costs only time, but one that is called incomplete in vain
    costs trust. So this asks for more evidence than `text_needs_browser`.
    """
    size = len(document.core_text)
    if not document.has_script or size >= LARGEST_MENU:
        return False
    if _UNFILLED_MAIN.search(data):
        return True
    if size >= THIN:
        return False
    return (
        any(map(_NAMES_THE_WHOLE.fullmatch, _EMPTY_MOUNT_POINT.findall(data)))
        or _fills_a_block_unasked(data)
        or (size < ALMOST_EMPTY and _waits_for_scripts(document, data))
    )


def _waits_for_scripts(document: Document, data: bytes) -> bool:
    """Whether an almost empty page is so because its scripts have not run."""
    if (
        _SAYS_LOADING.search(document.core_text)
        or (not document.links and _LEAVES.search(data) and _LEAVES.search(without_handlers(data)))
        or not (document.core_text or _SHOWS_SOMETHING.search(data))
    ):
        return True
    if _WRITES_BODY.search(data):
        code = _WRITES_A_DATE.sub(b"", without_handlers(data))
        if (_WRITES_BLOCKS if _shows_a_picture(data) else _WRITES_BODY).search(code):
            return True
    notices = _ASKS_FOR_SCRIPTS.finditer(data)
    asks = any(not _NOTICE_FOR_A_WIDGET.match(data, it.start()) for it in notices)
    return asks and not _shows_a_picture(data)


def _shows_a_picture(data: bytes) -> bool:
    """Whether a picture may be the page's content, which would explain why it has few words."""
    return any(tag and not _IS_DECORATION.search(tag) for _, tag in _PICTURE.findall(data))


def _fills_a_block_unasked(data: bytes) -> bool:
    """Whether a script fills a block with no click, form or search of the reader's."""
    names = _filled_blocks(data) and _filled_blocks(without_handlers(data))
    return any(b"search" not in it.lower() for it in names)


def _filled_blocks(data: bytes) -> list[bytes]:
    """The ids of the empty blocks that a script in the page names, if it also writes."""
    names = _UNFILLED_BLOCK.findall(data)[:20] if _WRITES.search(data) else []
    return [
        it
        for it in names
        if not _IS_FURNITURE.search(it)
        and re.search(rb"""\(["']#?%b["']\)|\b%b\.(?:inner|text|append)""" % (it, it), data)
    ]
