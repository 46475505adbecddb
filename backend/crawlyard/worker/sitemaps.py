"""Visits a sitemap. The search for a site's sitemaps starts at its robots.txt."""

from collections.abc import Callable
from dataclasses import replace

from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.robots import MAX_SITEMAP_NESTING, Robots, discover_sitemaps
from crawlyard.content.sitemap import MAX_SITEMAP_BYTES, Sitemap, read_sitemap
from crawlyard.protocol.entries import Entry, Sighting
from crawlyard.protocol.log_lines import LogLine
from crawlyard.urls.parse import MAX_URL_LENGTH, origin_of
from crawlyard.urls.scope import Skip
from crawlyard.worker.links import LinkJudge
from crawlyard.worker.rules import Rules
from crawlyard.worker.visits import Visit


class SitemapVisitor:
    """Reads a queued sitemap, and offers its pages and further sitemaps to the queue."""

    def __init__(
        self,
        navigator: Navigator,
        robots: Robots,
        rules: Rules,
        links: LinkJudge,
        log: Callable[[LogLine], None],
    ) -> None:
        self._navigator = navigator
        self._robots = robots
        self._rules = rules
        self._links = links
        self._log = log

    async def visit(self, visit: Visit) -> None:
        entry = visit.entry
        try:
            is_robots = entry.url == f"{origin_of(entry.url)}/robots.txt"
            sitemap = await (self._discover(entry) if is_robots else self._read(visit))
        except NotFetched as refusal:
            if refusal.skip is not Skip.STOPPED:  # Otherwise it stays queued.
                visit.settled = refusal.as_outcome(entry)
            return
        except FetchFailed as failure:
            visit.retry_in = failure.delay_before_retry(visit.attempt)
            if visit.retry_in is None:
                self.fail(visit, failure.reason)
            return
        visit.sightings = self._links.judge(entry, sitemap.pages, None)
        # A sitemap has no links, so its lineage is free to count how deeply it is nested.
        nesting = int(entry.lineage or 0) + 1
        for url in sitemap.sitemaps:
            nested = replace(entry, url=url[:MAX_URL_LENGTH], via=entry.url, lineage=str(nesting))
            visit.sightings.append(
                Sighting(nested, Skip.DEPTH if nesting > MAX_SITEMAP_NESTING else None)
            )
        visit.settle("captured", sitemap.problem)
        if not is_robots:
            details = {"url": entry.url, "pages": len(sitemap.pages)}
            self._log(LogLine("info", "sitemap", "Sitemap read", details))

    def fail(self, visit: Visit, reason: str) -> None:
        visit.settle("failed", reason)
        details = {"url": visit.entry.url}
        self._log(LogLine("warn", "sitemap", f"Sitemap not read: {reason}", details))

    async def _discover(self, entry: Entry) -> Sitemap:
        seed = self._rules.scope(entry.seed).anchors[-1]
        return Sitemap(sitemaps=await discover_sitemaps(self._robots, origin_of(entry.url), seed))

    async def _read(self, visit: Visit) -> Sitemap:
        async with self._navigator.open(Request(visit.entry.url), visit.attempt, []) as response:
            visit.served = response.served
            if response.status >= 400:
                raise FetchFailed(response.problem or "", transient=False)
            data, problem = response.content_and_problem(MAX_SITEMAP_BYTES)
            sitemap = read_sitemap(data, response.url, response.content_type)
        if sitemap is None:
            raise FetchFailed("The response is not a sitemap", transient=False)
        sitemap.problem = response.problem or problem or sitemap.problem
        return sitemap
