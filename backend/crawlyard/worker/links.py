"""Turns a page's links into sightings, leaving out those that this worker has already reported."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from crawlyard.capture.action_guard import ActionGuard
from crawlyard.capture.recent import Recent
from crawlyard.capture.robots import Robots
from crawlyard.content.listing import Listing
from crawlyard.protocol.entries import Entry, Sighting
from crawlyard.protocol.log_lines import LogLine
from crawlyard.urls.parse import MAX_URL_LENGTH, host_of, similarity_key, without_fragment
from crawlyard.urls.scope import Scope, Skip
from crawlyard.urls.traps import TOO_LONG, TrapDetector
from crawlyard.worker.rules import Rules

MAX_TRAPS_LOGGED = 100


class LinkJudge:
    """Decides for each link whether it is queued, and if not, why it is skipped."""

    def __init__(
        self,
        rules: Rules,
        robots: Robots,
        guard: ActionGuard,
        log: Callable[[LogLine], None],
        *,
        follows: bool,
        why_not_followed: str | None,
        drops_similar: bool,
    ) -> None:
        self._follows = follows
        self._why_not_followed = why_not_followed
        self._rules = rules
        self._robots = robots
        self._guard = guard
        self._log = log
        self._rules_version = rules.version
        self._reported: Recent[tuple[int, str]] = Recent(50_000)
        """For each URL, the level of the page that it was on and that page's seed."""
        self._traps: set[str] = set()
        self._loaded: Recent[str] | None = Recent(50_000) if drops_similar else None

    def has_loaded(self, url: str, links: Iterable[str]) -> None:
        """Notes a loaded page, so that links to it by a similar URL are skipped from now on.

        A page that leads nowhere else on its site does not count: `/` may be the way in to
        `/index.php`.
        """
        if self._loaded:
            own = similarity_key(url)
            if any(host_of(it) == host_of(url) and similarity_key(it) != own for it in links):
                self._loaded.put(own.hex(), url)

    def judge_listing(self, parent: Entry, listing: Listing, is_seed: bool) -> list[Sighting]:
        """Judges what a feed or a sitemap lists. A sitemap counts only as a seed."""
        if not is_seed:
            return self.judge(parent, listing.links, None) if listing.kind == "feed" else []
        own = frozenset(map(without_fragment, listing.own))
        sightings = self.judge(parent, listing.links, None, own)
        if self._follows and self._rules.scope(parent.seed).type != "page":
            nested = (it[:MAX_URL_LENGTH] for it in listing.sitemaps)
            sightings += [
                Sighting(Entry(it, "sitemap", parent.seed, via=parent.url)) for it in nested
            ]
        return sightings

    def judge(
        self,
        parent: Entry,
        links: Iterable[str],
        traps: TrapDetector | None,
        listed: frozenset[str] = frozenset(),
        unscoped: Collection[str] = (),
        routes: Collection[str] = (),
    ) -> list[Sighting]:
        """Judges a page's links. Those in `unscoped` are held to every rule but the scope."""
        if self._rules_version != self._rules.version:
            self._rules_version = self._rules.version
            self._reported.clear()
        scope = self._rules.scope(parent.seed)
        scope = replace(scope, listed=listed) if listed else scope
        source = level, seed = parent.level, parent.seed
        from_page = parent.kind == "page"
        paths = self._rules.config.paths
        # Under path rules a sitemap's pages count as seeds do, which no depth keeps out.
        depth = 0 if paths and not from_page else parent.depth + 1
        sightings = []
        for link in links:
            is_whole = "#" not in link or scope.keeps_fragments or link in routes
            url = link if is_whole else without_fragment(link)
            if paths and paths.ignore_query:
                address, hash_sign, route = url.partition("#")
                url = address.partition("?")[0] + hash_sign + route.partition("?")[0]
            known = self._reported.get(url)
            is_known = from_page and known and known[0] <= level and known[1] == seed
            if is_known and link not in unscoped:
                continue
            entry = Entry(url, "page", seed, parent.depth + 1, parent.hops, parent.url)
            sighting = Sighting(entry, in_sitemap=not from_page)
            rules = _without_bounds(scope) if link in unscoped else scope
            verdict = rules.judge(url[:MAX_URL_LENGTH], depth, parent.hops, from_page)
            # First, since a link that is skipped for another reason can be asked for later.
            if evidence := self._guard.judge_link(url[:MAX_URL_LENGTH]):
                sighting.skip, sighting.detail = Skip.ACTION, evidence
            elif isinstance(verdict, Skip):
                sighting.skip = verdict
            elif paths and paths.sitemap_only and from_page:
                sighting.skip = Skip.OUT_OF_SCOPE
            elif self._robots.known_to_forbid(url):
                sighting.skip = Skip.ROBOTS
            elif not self._follows:
                sighting.skip, sighting.detail = Skip.DEPTH, self._why_not_followed
            elif (
                self._loaded and (like := self._loaded.get(similarity_key(url).hex()) or url) != url
            ):
                sighting.skip, sighting.detail = Skip.EXCLUDED, f"similar to {like}"
            else:
                entry.hops = verdict
                self._check_for_trap(sighting, traps)
            entry.url = url[:MAX_URL_LENGTH]
            # A sitemap may not use an extra hop, and a trap or an action depends on the page. From
            # another page the same link may fare better.
            if from_page and sighting.skip not in (Skip.TRAP, Skip.ACTION):
                self._reported.put(url, source)
            sightings.append(sighting)
        return sightings

    def forget(self, url: str) -> None:
        """Has the link judged again when another page offers it."""
        self._reported.discard(url)

    def skip_as_trap(self, sighting: Sighting, pattern: str) -> None:
        sighting.skip, sighting.detail = Skip.TRAP, pattern
        self.report_trap(sighting.entry.url, pattern)

    def report_trap(self, url: str, pattern: str) -> None:
        """Names a pattern in the log, the first time that one of its URLs is left out."""
        if pattern not in self._traps and len(self._traps) < MAX_TRAPS_LOGGED:
            self._traps.add(pattern)
            message = f"Link not followed: it looks like a crawler trap ({pattern})"
            self._log(LogLine("warn", "links", message, {"url": url[:500]}))

    def _check_for_trap(self, sighting: Sighting, traps: TrapDetector | None) -> None:
        entry = sighting.entry
        step = traps and traps.pattern(entry.url)
        if len(entry.url) > MAX_URL_LENGTH:
            self.skip_as_trap(sighting, TOO_LONG)
        elif step and not self._rules.allows_trap(entry.url):
            self.skip_as_trap(sighting, f"{host_of(entry.url)}/*{step}*")
        elif traps:
            entry.lineage = traps.lineage(entry.url)


def _without_bounds(scope: Scope) -> Scope:
    """A scope that holds any URL, with the same exclusions. `page` has never heeded a depth."""
    return replace(scope, type="any", max_depth=-1 if scope.type == "page" else scope.max_depth)
