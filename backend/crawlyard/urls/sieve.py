"""Chooses, of the URLs that a site names, those that belong on its map."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import unquote

from crawlyard.urls.parse import MAX_URL_LENGTH, site_relative, without_fragment
from crawlyard.urls.query_filter import QueryFilter
from crawlyard.urls.scope import PathFilter, Scope, Skip

_PAGE_NAME = re.compile(r"/[^/]*\.(?:[sx]?html?|php|aspx?|jsp|cfm|xml|txt|pdf)$", re.I)
_FILE = re.compile(
    r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|txt|csv|tsv|json|xml|rss|atom|ics|css|m?js|wasm"
    r"|png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|wav|og[gv]|flac|webm|mov|avi|mkv"
    r"|zip|t?gz|bz2|xz|zst|tar|7z|rar|exe|msi|dmg|iso|deb|rpm|apk|jar|whl|bin|woff2?|[ot]tf)$",
    re.I,
)


def _host_and_path(url: str) -> tuple[str, str]:
    host, _, path = site_relative(url).partition("?")[0].partition("/")
    return host, f"/{path}"


def looks_like_file(url: str) -> bool:
    return _FILE.search(_host_and_path(url)[1]) is not None


@dataclass(frozen=True)
class Area:
    """The part of a site that a map covers."""

    roots: frozenset[tuple[str, str]]
    """Hosts, each with a path that ends in a slash."""
    has_subdomains: bool

    @classmethod
    def below(cls, seed: str, landing: str, *, has_subdomains: bool) -> Self:
        """The area below a seed and the `landing` that it led to.

        A site stays whole if its front page leads to a part.
        """
        roots = []
        for host, path in map(_host_and_path, (seed, landing)):
            roots.append((host, _PAGE_NAME.sub("", path).rstrip("/") + "/"))
        if roots[0][1] == "/":
            roots[1] = (roots[1][0], "/")
        return cls(frozenset(roots), has_subdomains)

    def contains(self, url: str) -> bool:
        host, path = _host_and_path(url)
        return any(
            (host == domain or (self.has_subdomains and host.endswith(f".{domain}")))
            and f"{path}/".startswith(folder)
            for domain, folder in self.roots
        )


@dataclass
class Sifted:
    """URLs sorted into those that were kept, dropped as actions, and stripped of trackers."""

    kept: dict[str, bool] = field(default_factory=dict)
    """Each with whether it matches the search."""
    dropped: set[str] = field(default_factory=set)
    stripped: set[str] = field(default_factory=set)
    """As they were before."""
    slow_patterns: set[str] = field(default_factory=set)
    """A sentence on each regex that ran out of time."""


@dataclass(frozen=True)
class Sieve:
    """Keeps the URLs that are in a map's area and pass its path filter, cleans their queries, and
    matches them to its search.
    """

    area: Area
    queries: QueryFilter
    paths: PathFilter
    seeds: Sequence[str]
    """The first URL and where it led, which pass the path filter as a crawl's seed does."""
    words: tuple[str, ...] = ()
    """Of the search, case-folded."""

    @property
    def scope(self) -> Scope:
        """A crawl's own rules for this path filter. The area says which hosts count."""
        return Scope(self.seeds, "any", paths=self.paths)

    def sift(self, urls: Iterable[str]) -> Sifted:
        sifted = Sifted()
        scope = replace(self.scope, on_slow_pattern=lambda it: sifted.slow_patterns.add(str(it)))
        for url in map(without_fragment, urls):
            if len(url) > MAX_URL_LENGTH or not self.area.contains(url):
                continue
            clean = self.queries.apply(url)
            if clean is None:
                sifted.dropped.add(url)
                continue
            judged = clean if self.queries.strips_unprotected else url
            if isinstance(scope.judge(judged, depth=0, hops=0), Skip):
                continue
            if clean != url:
                sifted.stripped.add(url)
            sifted.kept[clean] = self.matches(clean)
        return sifted

    def matches(self, url: str, *texts: str) -> bool:
        if not self.words:
            return True
        text = " ".join([url, unquote(url), *texts]).casefold()
        return all(word in text for word in self.words)
