"""Reads pages and sitemaps for a map, in a converter process.

It sifts their many URLs there too.
"""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from crawlyard.content.charset import decode
from crawlyard.content.html import read_html
from crawlyard.content.sitemap import read_sitemap
from crawlyard.urls.sieve import Sieve, Sifted

MAX_URLS_IN_FILE = 100_000
HEAD_BYTES = 256 * 1024
MAX_DESCRIPTION_LENGTH = 2000


@dataclass
class PageRead:
    """What a map takes from one page."""

    about: dict[str, str]
    """Its title and description, if it has them."""
    links: Sifted


@dataclass
class SitemapRead:
    """What a map takes from one sitemap."""

    pages: Sifted
    sitemaps: list[str]
    is_whole: bool


def sift_page(data: bytes, url: str, content_type: str, sieve: Sieve) -> PageRead:
    page = read_html(data, url, content_type)
    about = {"title": page.title, "description": _description(data, content_type)}
    links = sieve.sift(page.links[:MAX_URLS_IN_FILE])
    return PageRead({name: it for name, it in about.items() if it}, links)


def sift_sitemap(data: bytes, url: str, sieve: Sieve) -> SitemapRead | None:
    sitemap = read_sitemap(data, url)
    if sitemap is None:
        return None
    pages, nested = sitemap.pages[:MAX_URLS_IN_FILE], sitemap.sitemaps[:MAX_URLS_IN_FILE]
    return SitemapRead(sieve.sift(pages), nested, len(pages) == len(sitemap.pages))


def _description(data: bytes, content_type: str) -> str | None:
    head = LexborHTMLParser(decode(data, content_type).text.encode()[:HEAD_BYTES])
    for selector in ('meta[name="description" i]', 'meta[property="og:description" i]'):
        for node in head.css(selector):
            if words := (node.attrs.get("content") or "").split():
                return " ".join(words)[:MAX_DESCRIPTION_LENGTH]
    return None
