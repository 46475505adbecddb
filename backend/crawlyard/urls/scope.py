"""Decides whether a link belongs to the crawl of one seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Literal
from urllib.parse import urlsplit

from crawlyard.urls.parse import directory_of, site_relative, without_fragment
from crawlyard.urls.patterns import Pattern, PatternTooSlow

ScopeType = Literal["page", "page-spa", "path", "prefix", "host", "domain", "any", "custom"]


@dataclass(frozen=True)
class PathFilter:
    """Narrows a scope by the paths of URLs, as Firecrawl's crawls do."""

    include: Sequence[Pattern]
    exclude: Sequence[Pattern]
    on_full_url: bool
    below_seed: bool
    max_segments: int | None

    def subject(self, url: str) -> str:
        """What the patterns are matched against."""
        return url if self.on_full_url else urlsplit(url).path

    def is_placed_well(self, url: str, anchors: Sequence[str]) -> bool:
        """Whether the URL's path is short enough and, if that is asked for, below a seed's."""
        path = urlsplit(url).path
        if (
            self.max_segments is not None
            and len(list(filter(None, path.split("/")))) > self.max_segments
        ):
            return False
        return not self.below_seed or any(f"{path}/".startswith(_folder(it)) for it in anchors)


def _folder(seed: str) -> str:
    """The folder of a seed: `/docs` is taken for one, and `/docs/index.html` for a file in one."""
    parent, _, last = urlsplit(seed).path.rpartition("/")
    is_file = "." in last and last.rpartition(".")[2].isalpha()
    return f"{parent}/" if is_file or not last else f"{parent}/{last}/"


class Skip(StrEnum):
    """Why a discovered URL was not fetched."""

    OUT_OF_SCOPE = "out_of_scope"
    EXCLUDED = "excluded"
    ROBOTS = "robots"
    DEPTH = "depth"
    LIMIT = "limit"
    TRAP = "trap"
    ACTION = "action"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Scope:
    """The rules that say which URLs belong to the crawl of one seed."""

    anchors: Sequence[str]
    """The seed, and where it redirected to if that is on the same site."""
    type: ScopeType
    include: Sequence[Pattern] = ()
    exclude: Sequence[Pattern] = ()
    max_depth: int = -1
    extra_hops: int = 0
    allow_hash: bool = False
    on_slow_pattern: Callable[[PatternTooSlow], None] = lambda _: None
    paths: PathFilter | None = None
    listed: frozenset[str] = frozenset()
    """What a seed that is a feed or a sitemap lists as its own."""

    @property
    def keeps_fragments(self) -> bool:
        return self.type == "page-spa" or (self.type == "custom" and self.allow_hash)

    @cached_property
    def _roots(self) -> Sequence[str]:
        """The anchors that set the scope. A redirect upwards does not widen that of a path."""
        if self.type != "path":
            return self.anchors
        seed, *landings = self.anchors
        return [seed, *(it for it in landings if not _in_path(site_relative(seed), it))]

    def judge(self, url: str, depth: int, hops: int, may_hop: bool = True) -> int | Skip:
        """Judges a link that would be at `depth`, and gives the extra hops then used or why it is
        skipped.
        """
        if url in self.anchors:
            return hops
        if not self.contains(url):
            hops += 1
            if not may_hop or hops > self.extra_hops:
                return Skip.OUT_OF_SCOPE
        elif self.paths and not self._admits(self.paths, url):
            return Skip.OUT_OF_SCOPE
        if self.excludes(url):
            return Skip.EXCLUDED
        max_depth = self.extra_hops if self.type == "page" else self.max_depth
        return Skip.DEPTH if 0 <= max_depth < depth else hops

    def contains(self, url: str) -> bool:
        """Whether the URL is in scope by the scope's type or `include`, whatever is excluded."""
        address = site_relative(url if self.keeps_fragments else without_fragment(url))
        by_type = any(_RULES[self.type](address, anchor) for anchor in self._roots)
        # A feed's folder says nothing of where its items are.
        is_listed = url in self.listed and self.type in ("path", "prefix")
        return by_type or is_listed or self._any_match(self.include, url)

    def excludes(self, url: str) -> bool:
        if self.paths and self._any_match(self.paths.exclude, self.paths.subject(url)):
            return True
        return self._any_match(self.exclude, url)

    def _admits(self, paths: PathFilter, url: str) -> bool:
        included = not paths.include or self._any_match(paths.include, paths.subject(url))
        return included and paths.is_placed_well(url, self.anchors)

    def _any_match(self, patterns: Sequence[Pattern], url: str) -> bool:
        for pattern in patterns:
            try:
                if pattern.matches(url):
                    return True
            except PatternTooSlow as slow:
                self.on_slow_pattern(slow)
        return False


def same_site(seed: str, other: str) -> bool:
    """Whether `other` is on the seed's host or a subdomain of it."""
    return _in_domain(site_relative(other), seed)


def _host(address: str) -> str:
    return address.partition("/")[0]


def _in_domain(address: str, anchor: str) -> bool:
    host, domain = _host(address), _host(site_relative(anchor))
    return host == domain or host.endswith("." + domain)


@lru_cache(maxsize=1024)
def _site_folder(anchor: str) -> str:
    return _host(site_relative(anchor)) + _folder(anchor)


def _in_path(address: str, anchor: str) -> bool:
    folder = _site_folder(anchor)
    return address.startswith(folder) or address.partition("?")[0] == folder[:-1]


def _in_spa(address: str, anchor: str) -> bool:
    page, _, fragment = address.partition("#")
    return bool(fragment) and page == site_relative(without_fragment(anchor))


_RULES: dict[ScopeType, Callable[[str, str], bool]] = {
    "page": lambda _address, _anchor: False,
    "page-spa": _in_spa,
    "path": _in_path,
    "prefix": lambda address, anchor: address.startswith(site_relative(directory_of(anchor))),
    "host": lambda address, anchor: _host(address) == _host(site_relative(anchor)),
    "domain": _in_domain,
    "any": lambda _address, _anchor: True,
    "custom": lambda _address, _anchor: False,
}
