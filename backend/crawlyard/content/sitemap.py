"""Reads sitemaps as sites serve them, which is often not as well-formed XML.

A bare `&`, text before the declaration or a cut-off end would stop an XML parser, and entity
expansion would be a risk. Only the locations matter, so they are picked out directly.
"""

import re
from dataclasses import dataclass, field
from html import unescape

from crawlyard.content.charset import decode
from crawlyard.content.compression import GZIP_MAGIC, decompress
from crawlyard.content.html import resolve_all

MAX_SITEMAP_BYTES = 52 * 2**20
"""The sitemap protocol allows 50 MB."""
_ROOT = re.compile(r"<(\w+:)?(urlset|sitemapindex|rss|feed|html)[\s>]", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_CONTENT = r"\s*+(?:<!\[CDATA\[([^<>]*?)\]\]>|([^<]*+))\s*+</"
_ATOM_LINK = re.compile(r"<link\s[^<>]*+>", re.I)
_HREF = re.compile(r"""href\s*=\s*["']([^"']+)""")
_OTHER_RELATION = re.compile(r"""rel\s*=\s*["'](?!alternate)""")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")


@dataclass
class Sitemap:
    """The pages that a sitemap lists, or the further sitemaps that an index lists."""

    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)


def read_sitemap(data: bytes, url: str) -> Sitemap | None:
    """Reads a sitemap, a feed or a plain list of URLs.

    It gives None for anything else, such as the HTML that some sites serve for every path.
    """
    if data.startswith(GZIP_MAGIC):
        data = decompress(data, "gzip", MAX_SITEMAP_BYTES)
    text = _COMMENT.sub("", decode(data).text)
    root = _ROOT.search(text)
    if root is None:
        lines = (line.strip() for line in text.splitlines())
        pages = resolve_all(url, (it for it in lines if it.startswith(("http://", "https://"))))
        return Sitemap(pages) if pages else None
    prefix, kind = root[1] or "", root[2].lower()
    if kind == "html":
        return None
    if kind == "feed":
        tags = (tag for tag in _ATOM_LINK.findall(text) if not _OTHER_RELATION.search(tag))
        found = [_unescape(href[1]) for tag in tags if (href := _HREF.search(tag))]
    else:
        # Using the root's own prefix leaves out <image:loc> and its kin.
        tag = "link" if kind == "rss" else f"{prefix}loc"
        contents = re.findall(rf"<{tag}(?:\s[^<>]*+)?>{_CONTENT}", text, re.I)
        found = [(literal or _unescape(escaped)).strip() for literal, escaped in contents]
    urls = resolve_all(url, filter(None, found))
    return Sitemap(sitemaps=urls) if kind == "sitemapindex" else Sitemap(pages=urls)


def _unescape(text: str) -> str:
    """Replaces only XML's entities: HTML's rules would turn a bare `&copy=1` into a symbol."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text
