"""Reads a feed or a sitemap that is crawled as a page, for the pages that it lists."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crawlyard.content.charset import decode
from crawlyard.content.feeds import read_feed
from crawlyard.content.sitemap import ListKind, read_sitemap
from crawlyard.urls.suffixes import registrable_domain


@dataclass
class Listing:
    """What a feed or a sitemap leads to."""

    kind: ListKind
    links: list[str] = field(default_factory=list)
    own: list[str] = field(default_factory=list)
    """Those of the links that it publishes, unlike the pages of other sites that it points to."""
    sitemaps: list[str] = field(default_factory=list)
    stylesheets: list[str] = field(default_factory=list)
    problem: str | None = None


def read_listing(kind: ListKind, data: bytes, url: str, content_type: str) -> Listing:
    if kind == "feed":
        feed = read_feed(decode(data, content_type).text, url)
        own = _on_sites(feed.items, [url, *feed.homes]) + feed.enclosures
        links = feed.items + feed.enclosures + feed.older
        return Listing(kind, links, own, stylesheets=feed.stylesheets)
    if sitemap := read_sitemap(data, url, content_type):
        own = _on_sites(sitemap.pages, [url])
        return Listing(kind, sitemap.pages, own, sitemap.sitemaps, problem=sitemap.problem)
    return Listing(kind)


def _on_sites(links: list[str], homes: list[str]) -> list[str]:
    sites = set(map(_site, homes))
    return [it for it in links if _site(it) in sites]


def _site(url: str) -> str:
    host = urlsplit(url).hostname or ""
    return registrable_domain(host) or host
