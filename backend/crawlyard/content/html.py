"""Reads a page as a browser without scripts would: title, text, links and resources."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from crawlyard.content.charset import html_as_utf8
from crawlyard.content.css import css_references
from crawlyard.content.forwarding import Refresh, first_due, parse_refresh
from crawlyard.urls.parse import resolve, without_fragment

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
RENDERED_TYPE = "text/html; charset=utf-8"
"""Of markup that a browser has written out, whatever its own <meta> says."""
MAX_HTML_BYTES = 16 * 2**20
"""Only this much of a document is read for links and text. All of it is archived."""
MAX_TITLE_LENGTH = 1000
MAX_TEXT_LENGTH = 4_000_000

_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|script|title|h1|div|p|a|!--)[\s>]",
    re.I,
)
_LOADERS = (
    "img,script,link[href],source,video,audio[src],track[src],embed[src],object[data],"
    "input[src],iframe,frame[src],image,use,style,[style],[background],meta[http-equiv],base,"
    "[onload],[onerror],[onscroll],[onpageshow]"
)
_URL_ATTRIBUTES = {
    "img": ("src", "data-src"),
    "video": ("src", "poster"),
    "object": ("data",),
    "image": ("href", "xlink:href"),
    "use": ("href", "xlink:href"),
    **dict.fromkeys(
        ("script", "source", "audio", "track", "embed", "input", "iframe", "frame"), ("src",)
    ),
}
_LOADED_RELATIONS = frozenset(
    {"stylesheet", "icon", "apple-touch-icon", "mask-icon", "preload", "modulepreload", "manifest"}
)
# These run by themselves. Handlers of clicks and keys do not, and nothing here clicks or types.
_HANDLERS = frozenset({"onload", "onerror", "onscroll", "onpageshow"})
_FRAMES = frozenset({"iframe", "frame", "object", "embed"})
_PIECE = re.compile(rb"(?:<?[^<]*+){1,300}+")
_NOT_TEXT = ["script", "style", "noscript", "template", "title", "header", "footer", "iframe"]
_SRCSET_CANDIDATE = re.compile(r"[\s,]*+(\S++)(?:(?<=,)|[^,]*+)")
_SELF_CLOSED_RAW_TEXT = re.compile(rb"<(script|title|style|textarea|iframe)\b([^<>]*)/>", re.I)


@dataclass(slots=True)
class Document:
    """What a crawl needs of a page's markup. Its URLs are absolute."""

    title: str | None
    text: str
    links: list[str]
    resources: list[str]
    frames: list[str]
    """Those of the resources that a browser would show as documents."""
    encoding: str
    has_script: bool
    """One that would run: not data such as JSON-LD, and not an empty element."""
    refresh: Refresh | None = None
    """The <meta> refresh that a browser would obey. Its URL is empty for the page itself."""


def is_html(mime: str, start: bytes) -> bool:
    """Whether a response is HTML, by its type, or by its first bytes if it has no type."""
    return mime in HTML_TYPES or (not mime and _LOOKS_LIKE_HTML.match(start) is not None)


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
    found = _Found()
    for tree in trees:
        found.add(tree, link_selectors)

    url_encoding = encoding_of_urls(encoding)
    base = (found.base and resolve(url, found.base, url_encoding)) or url
    links = found.links if keep_fragments else [href.partition("#")[0] for href in found.links]
    if (refresh := found.refresh) and refresh.url:
        target = resolve(base, refresh.url, url_encoding)
        refresh = Refresh(refresh.seconds, target) if target else None
    return Document(
        title=found.title,
        text="\n".join(filter(None, found.texts))[:MAX_TEXT_LENGTH],
        links=resolve_all(base, links, url_encoding),
        resources=resolve_all(base, _fetchable(found.resources), url_encoding),
        frames=resolve_all(base, _fetchable(found.frames), url_encoding),
        encoding=encoding,
        has_script=found.has_script,
        refresh=refresh,
    )


def parsed_pieces(
    data: bytes, content_type: str, *, in_pieces: bool
) -> tuple[Iterator[LexborHTMLParser], str]:
    """Parses a document into one tree or several, and names its encoding.

    Parsing can cost the square of a document's tags. `in_pieces` takes a few hundred at a time,
    which bounds the cost, but forgets the nesting from one piece to the next.
    """
    encoding, data = html_as_utf8(data, content_type)
    data = with_raw_text_closed(data, content_type)
    return map(LexborHTMLParser, _PIECE.findall(data) if in_pieces else [data]), encoding


def encoding_of_urls(page_encoding: str) -> str:
    """The encoding in which a browser sends the query of a link on such a page."""
    return "utf-8" if page_encoding.startswith("utf-16") else page_encoding


def with_raw_text_closed(data: bytes, content_type: str) -> bytes:
    """Spells out XHTML's <script/> and its kin, which an HTML parser would never see closed."""
    if "xhtml" not in content_type.lower():
        return data
    return _SELF_CLOSED_RAW_TEXT.sub(rb"<\1\2></\1>", data)


def refresh_target(content: str) -> list[str]:
    """The URL in a Refresh header or <meta> tag, as a list of one or none."""
    refresh = parse_refresh(content)
    return [refresh.url] if refresh and refresh.url else []


def resolve_all(base: str, references: Iterable[str], encoding: str = "utf-8") -> list[str]:
    """Makes references absolute, in order and each once, and drops what cannot be fetched."""
    resolved = (resolve(base, reference, encoding) for reference in dict.fromkeys(references))
    return [url for url in dict.fromkeys(resolved) if url]


@dataclass(slots=True)
class _Found:
    """Collects what the pieces of a document hold, with references as they are written."""

    title: str | None = None
    base: str | None = None
    has_script: bool = False
    refresh: Refresh | None = None
    texts: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    resources: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)

    def add(self, tree: LexborHTMLParser, link_selectors: Sequence[tuple[str, str]]) -> None:
        sources = [(tree.css(selector), name) for selector, name in link_selectors]
        self.links += [
            link
            for nodes, name in sources or [(tree.tags("a"), "href")]
            for node in nodes
            if (link := node.attrs.get(name)) is not None
        ]
        for node in tree.css(_LOADERS):
            tag, attributes = node.tag, node.attributes
            if tag == "base":
                self.base = self.base or attributes.get("href")
            elif tag != "meta":
                self.resources += _loaded_by(node, attributes)
            elif (attributes.get("http-equiv") or "").lower() == "refresh":
                self.links += refresh_target(content := attributes.get("content") or "")
                if not (node.parent and node.parent.tag == "noscript"):
                    self.refresh = first_due([self.refresh, parse_refresh(content)])
            self.has_script = self.has_script or _runs_script(node, attributes)
            if tag in _FRAMES:
                self.frames += filter(None, map(attributes.get, _URL_ATTRIBUTES[tag]))
        self.title = self.title or page_title(tree)
        self.texts.append(_text(tree))


def _runs_script(node: LexborNode, attributes: dict[str, str | None]) -> bool:
    if node.tag != "script":
        is_inline = "<script" in (attributes.get("srcdoc") or "")
        return is_inline or not _HANDLERS.isdisjoint(attributes)
    kind = (attributes.get("type") or "module").strip().lower()
    is_code = kind == "module" or kind.partition(";")[0].endswith(
        ("javascript", "ecmascript", "jscript")
    )
    return is_code and bool(attributes.get("src") or node.text().strip())


def _fetchable(references: Iterable[str]) -> Iterator[str]:
    for reference in map(str.strip, references):
        if reference and not reference.startswith(("#", "data:")):
            yield without_fragment(reference)


def _loaded_by(node: LexborNode, attributes: dict[str, str | None]) -> Iterator[str]:
    tag = node.tag or ""
    names: tuple[str, ...] = (*_URL_ATTRIBUTES.get(tag, ()), "background")
    if tag == "link":
        if _LOADED_RELATIONS.isdisjoint((attributes.get("rel") or "").lower().split()):
            return
        names = ("href",)
    yield from filter(None, map(attributes.get, names))
    for name in ("srcset", "data-srcset", "imagesrcset"):
        if candidates := attributes.get(name):
            yield from (url.rstrip(",") for url in _SRCSET_CANDIDATE.findall(candidates))
    if (style := attributes.get("style")) and "(" in style:
        yield from css_references(style)
    if tag == "style":
        yield from css_references(node.text())


def page_title(tree: LexborHTMLParser) -> str | None:
    for node in tree.tags("title"):
        if node.parent is None or node.parent.tag in ("head", "body"):  # SVG has titles too.
            return " ".join(node.text().split())[:MAX_TITLE_LENGTH] or None
    return None


def _text(tree: LexborHTMLParser) -> str:
    """The text that a reader sees. It changes the tree, so it must be the last thing read."""
    body = tree.body
    if body is None:
        return ""
    for node in reversed(body.css(",".join(_NOT_TEXT))):
        node.decompose(recursive=False)
    return body.text(separator="\n", strip=True, skip_empty=True)[:MAX_TEXT_LENGTH]
