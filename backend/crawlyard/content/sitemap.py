"""Reads sitemaps as sites serve them, which is often not as well-formed XML.

A bare `&`, text before the declaration or a cut-off end would stop an XML parser, and entity
expansion would be a risk. Only the locations matter, so they are picked out directly.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from crawlyard.content.charset import decode
from crawlyard.content.compression import GZIP_MAGIC, Content, read_content
from crawlyard.content.feeds import read_feed
from crawlyard.content.file_formats import HEAD_BYTES
from crawlyard.content.xml_markup import unescape_xml
from crawlyard.urls.parse import resolve_all

ListKind = Literal["feed", "sitemap"]
MAX_SITEMAP_BYTES = 52 * 2**20
"""The sitemap protocol allows 50 MB."""
_ROOT = re.compile(r"<(\w+:)?(urlset|sitemapindex|rss|feed|html)[\s>]", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_CONTENT = r"\s*+(?:<!\[CDATA\[([^<>]*?)\]\]>|([^<]*+))\s*+</"
_HINT = re.compile(rb"<(?:\w+:)?(?:rss|feed|RDF|urlset|sitemapindex)[\s>]|jsonfeed")
_FIRST_TAG = re.compile(r"<(?:\w+:)?(\w+)([^<>]*)")
_JSON_FEED = re.compile(r"""\s*\{.*?"version"\s*:\s*"https?:[\\/]+jsonfeed\.org""", re.S)
_LIST_OF_URLS = re.compile(r"\s*https?://\S+\s*(?:https?://|\Z)")


@dataclass
class Sitemap:
    """The pages that a sitemap lists, or the further sitemaps that an index lists."""

    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    problem: str | None = None
    """What of it was not read, if anything."""


def kind_of_list(start: bytes) -> ListKind | None:
    """Tells a feed or a sitemap by its first bytes, since servers give them all sorts of types."""
    return _kind_of(decode(_unpacked(start, HEAD_BYTES).data).text)


def is_mislabelled_list(start: bytes) -> bool:
    """Whether what is served as HTML is a feed or a sitemap. It costs a real page very little."""
    return _HINT.search(start, 0, 1024) is not None and kind_of_list(start) is not None


def read_sitemap(data: bytes, url: str, content_type: str = "") -> Sitemap | None:
    """Reads a sitemap, a feed or a plain list of URLs.

    It gives None for anything else, such as the HTML that some sites serve for every path.
    """
    content = _unpacked(data, MAX_SITEMAP_BYTES)
    sitemap = _read(decode(content.data, content_type).text, url)
    if sitemap:
        sitemap.problem = content.problem(MAX_SITEMAP_BYTES)
    return sitemap


def _kind_of(start: str) -> ListKind | None:
    if _JSON_FEED.match(start):
        return "feed"
    if _LIST_OF_URLS.match(start):
        return "sitemap"
    start = _COMMENT.sub("", start)
    # A server's warning may come before the declaration.
    tag = _FIRST_TAG.search(start, max(0, start.find("<?xml ")))
    name = tag[1].lower() if tag else ""
    if name in ("rss", "feed") or (tag and name == "rdf" and "rss" in tag[2]):
        return "feed"
    return "sitemap" if name in ("urlset", "sitemapindex") else None


def _unpacked(data: bytes, limit: int) -> Content:
    return read_content([data], "gzip", limit) if data.startswith(GZIP_MAGIC) else Content(data)


def _read(text: str, url: str) -> Sitemap | None:
    if _kind_of(text[:HEAD_BYTES]) == "feed":
        return _of_feed(text, url)
    text = _COMMENT.sub("", text)
    root = _ROOT.search(text)
    if root is None:
        lines = (line.strip() for line in text.splitlines())
        pages = resolve_all(url, (it for it in lines if it.startswith(("http://", "https://"))))
        return Sitemap(pages) if pages else None
    prefix, kind = root[1] or "", root[2].lower()
    if kind == "html":
        return None
    if kind in ("rss", "feed"):  # After a long comment, say.
        return _of_feed(text, url)
    # Using the root's own prefix leaves out <image:loc> and its kin.
    contents = re.findall(rf"<{prefix}loc(?:\s[^<>]*+)?>{_CONTENT}", text, re.I)
    found = [(literal or unescape_xml(escaped)).strip() for literal, escaped in contents]
    urls = resolve_all(url, filter(None, found))
    return Sitemap(sitemaps=urls) if kind == "sitemapindex" else Sitemap(pages=urls)


def _of_feed(text: str, url: str) -> Sitemap:
    feed = read_feed(text, url)
    return Sitemap(feed.homes + feed.items)
