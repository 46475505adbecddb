"""Reads a page as a browser without scripts would: title, text, links and resources."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, SelectolaxError

from crawlyard.content.charset import html_as_utf8
from crawlyard.content.forwarding import Refresh, parse_refresh
from crawlyard.content.html_text import read_texts
from crawlyard.content.references import References
from crawlyard.content.streams.mentions import may_name_streams
from crawlyard.content.xml_markup import is_xhtml, xml_as_html
from crawlyard.urls.parse import resolve_all as resolve_all

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
RENDERED_TYPE = "text/html; charset=utf-8"
"""Of markup that a browser has written out, whatever its own <meta> says."""
MAX_HTML_BYTES = 16 * 2**20
"""Only this much of a document is read for links and text. All of it is archived."""
MAX_TITLE_LENGTH = 1000
MAX_TEXT_LENGTH = 4_000_000
TEXT_CUT = f"Archived, but only the first {MAX_TEXT_LENGTH:,} characters of its text were read"

_UNKNOWN_TYPES = frozenset({"", "unknown/unknown", "application/unknown"})
# Chromium's list, which is the standard's except that anything may follow these letters.
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*"
    rb"<(?:!doctype html|html|head|script|iframe|h1|div|font|table|style|title|[abp]|!--)",
    re.I,
)
_PIECE = re.compile(rb"(?:<?[^<]*+){1,300}+")


@dataclass(slots=True)
class Document:
    """What a crawl needs of a page's markup. Its URLs are absolute."""

    title: str | None
    text: str
    core_text: str
    """The text without headers and footers, which a site repeats around each of its pages."""
    links: list[str]
    resources: list[str]
    frames: list[str]
    """Those of the resources that a browser would show as documents."""
    encoding: str
    has_script: bool
    """One that would run: not data such as JSON-LD, and not an empty element."""
    refresh: Refresh | None = None
    """The <meta> refresh that a browser would obey. Its URL is empty for the page itself."""
    problem: str | None = None
    """What of it was not read, if anything."""
    has_controls: bool = False
    """Whether its markup has code that runs when a reader clicks or chooses."""
    streams: list[str] = field(default_factory=list)
    """What its attributes and scripts name that may be the manifest of a stream."""


def is_html(mime: str, start: bytes) -> bool:
    """Whether a response is HTML, by its type, or by its first bytes if the type leaves it open."""
    if mime in _UNKNOWN_TYPES:
        return _LOOKS_LIKE_HTML.match(start) is not None
    return mime in HTML_TYPES or (mime in ("application/xml", "text/xml") and is_xhtml(start))


def is_valid_selector(selector: str) -> bool:
    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        return False
    return True


def read_html(
    data: bytes,
    url: str,
    content_type: str,
    keep_fragments: bool = False,
    link_selectors: Sequence[tuple[str, str]] = (),
    *,
    in_pieces: bool = False,
) -> Document:
    """Reads a page's title, text, links and resources.

    `link_selectors` are CSS selectors, each with the attribute that holds the link.
    """
    trees, encoding = parsed_pieces(data, content_type, in_pieces=in_pieces)
    found = References(link_selectors, seeks_streams=may_name_streams(data))
    title, texts = None, []
    for tree in trees:
        found.add(tree.root)
        title = title or page_title(tree)
        if tree.body is not None:
            texts.append(read_texts(tree.body, tree.raw_html))

    found.make_absolute(url, encoding_of_urls(encoding), keep_fragments)
    text = "\n".join(it.whole for it in texts if it.whole)
    return Document(
        title=title,
        text=text[:MAX_TEXT_LENGTH],
        core_text="\n".join(it.core for it in texts if it.core)[:MAX_TEXT_LENGTH],
        links=found.links,
        resources=found.resources,
        frames=found.frames,
        encoding=encoding,
        has_script=found.has_script,
        has_controls=found.has_controls,
        streams=found.streams,
        refresh=found.refresh,
        problem=TEXT_CUT if len(text) > MAX_TEXT_LENGTH else found.problem,
    )


def parsed_pieces(
    data: bytes, content_type: str, *, in_pieces: bool
) -> tuple[Iterator[LexborHTMLParser], str]:
    """Parses a document into one tree or several, and names its encoding.

    Parsing can cost the square of a document's tags. `in_pieces` takes a few hundred at a time,
    which bounds the cost, but forgets the nesting from one piece to the next.
    """
    encoding, data = html_as_utf8(data, content_type)
    data = xml_as_html(data, content_type)
    return map(LexborHTMLParser, _PIECE.findall(data) if in_pieces else [data]), encoding


def encoding_of_urls(page_encoding: str) -> str:
    """The encoding in which a browser sends the query of a link on such a page."""
    return "utf-8" if page_encoding.startswith(("utf-16", "replacement")) else page_encoding


def refresh_target(content: str) -> list[str]:
    """The URL in a Refresh header or <meta> tag, as a list of one or none."""
    refresh = parse_refresh(content)
    return [refresh.url] if refresh and refresh.url else []


def page_title(tree: LexborHTMLParser) -> str | None:
    for node in tree.tags("title"):
        if node.parent is None or node.parent.tag in ("head", "body"):  # SVG has titles too.
            return " ".join(node.text().split())[:MAX_TITLE_LENGTH] or None
    return None
