"""Keeps a page under the right seed when a redirect, a refresh or a script takes it elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from crawlyard.capture.navigator import MAX_REDIRECTS
from crawlyard.capture.recent import Recent
from crawlyard.protocol.entries import Entry, Sighting
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.seeds import seed_url, with_landing
from crawlyard.urls.parse import MAX_URL_LENGTH, without_fragment
from crawlyard.urls.scope import Skip, same_site
from crawlyard.worker.rules import Rules

_NO_BAR_TO_A_REDIRECT = (None, Skip.OUT_OF_SCOPE, Skip.DEPTH)


@dataclass(frozen=True, slots=True)
class _Way:
    """The page that a reader asked for, and how often they have been sent on since."""

    start: str
    moves: int = 0


class Landings:
    """Applies the scope's rules for redirects, also to pages that send their readers on."""

    def __init__(self, rules: Rules, log: Callable[[LogLine], None]) -> None:
        self._rules = rules
        self._log = log
        self._ways: Recent[_Way] = Recent(5000)

    def asked_for(self, url: str) -> str:
        """The page that sent its reader on to `url`, or else `url` itself."""
        return way.start if (way := self._ways.get(url)) else url

    def at(self, entry: Entry, url: str) -> Entry:
        """Moves an entry to where its redirects ended, under the seed whose scope that is."""
        if entry.is_seed and same_site(seed_url(entry.seed), url):
            return replace(entry, url=url, seed=with_landing(entry.seed, url))
        # The page gets no second visit, so its links are judged for whichever seed owns it.
        seed = self._rules.seed_covering(url, entry.seed)
        if seed is None and entry.is_seed:
            message = f"The seed left its scope: it redirects to another site, {url}"
            self._log(LogLine("warn", "general", message, {"url": entry.url}))
        if seed in (None, entry.seed):
            return replace(entry, url=url)
        depth = 0 if url in self._rules.scope(seed).anchors else entry.depth
        return replace(entry, url=url, seed=seed, depth=depth, hops=0)

    def follow(self, page: Entry, target: str, links: list[Sighting]) -> list[Sighting]:
        """Gives the page's links, with the one that it sends its reader to queued as a redirect.

        That one costs no depth and may leave the scope. Only a seed's may leave the site.
        """
        scope = self._rules.scope(page.seed)
        url = target if scope.keeps_fragments else without_fragment(target)
        way = self._ways.get(page.url) or _Way(page.url)
        judged = next((it for it in links if it.entry.url == url), None)
        if (
            url in (page.url, way.start)
            or len(url) > MAX_URL_LENGTH
            or way.moves >= MAX_REDIRECTS
            or not (page.is_seed or same_site(page.url, url) or same_site(url, page.url))
            or (judged and judged.skip not in _NO_BAR_TO_A_REDIRECT)
            or scope.excludes(url)
        ):
            return links
        self._ways.put(url, _Way(way.start, way.moves + 1))
        lineage = judged.entry.lineage if judged else ""
        moved = replace(self.at(page, url), via=page.url, lineage=lineage)
        return [Sighting(moved), *(it for it in links if it is not judged)]
