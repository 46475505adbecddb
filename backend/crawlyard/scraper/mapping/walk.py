"""Follows links breadth first, through the pages that nothing has named before."""

import asyncio
from collections import deque

from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.scraper.mapping.findings import Findings
from crawlyard.scraper.mapping.site_reader import SiteReader
from crawlyard.urls.scope import Skip
from crawlyard.urls.sieve import Sifted, looks_like_file

MAX_PAGES = 100
WIDTH = 3
"""One less than a host's usual slots, so that a scrape finds one free."""
_GONE = frozenset({404, 410})


class Walk:
    """Visits up to `MAX_PAGES` pages, a few at a time, and adds their links to the map."""

    def __init__(self, reader: SiteReader, findings: Findings) -> None:
        self._reader = reader
        self._findings = findings
        self._waiting: deque[str] = deque()

    async def run(self, links: Sifted) -> None:
        self._offer(links)
        visits: set[asyncio.Task[None]] = set()
        room = MAX_PAGES
        try:
            while not self._findings.is_full:
                while self._waiting and room and len(visits) < WIDTH:
                    url = self._waiting.popleft()
                    if not self._reader.robots.known_to_forbid(url):
                        room -= 1
                        visits.add(asyncio.create_task(self._visit(url)))
                if not visits:
                    if self._waiting:
                        self._findings.warn(f"Links were followed on only {MAX_PAGES} pages.")
                    return
                done, visits = await asyncio.wait(visits, return_when=asyncio.FIRST_COMPLETED)
                for visit in done:
                    visit.result()
        finally:
            for visit in visits:
                visit.cancel()
            await asyncio.gather(*visits, return_exceptions=True)

    def _offer(self, links: Sifted) -> None:
        may_act = self._findings.sieve.queries.may_act
        for url in self._findings.add(links):
            # More than the walk can visit, so that it knows when it has left some out.
            if len(self._waiting) >= 10 * MAX_PAGES:
                return
            if not (looks_like_file(url) or may_act(url)):
                self._waiting.append(url)

    async def _visit(self, url: str) -> None:
        findings = self._findings
        try:
            page = await self._reader.fetch_page(url, findings.sieve)
            read = await self._reader.read_page(page, findings.sieve)
        except NotFetched as refused:
            if refused.skip is Skip.EXCLUDED and refused.url != url:
                findings.withdraw(url)
            return
        except FetchFailed:
            self._warn_of_failure()
            return
        if page.status in _GONE:
            findings.withdraw(url)
        elif page.status >= 400:
            self._warn_of_failure()
        else:
            if page.source.url != url:
                findings.withdraw(url)
            await findings.describe(page.source.url, read.about)
            self._offer(read.links)

    def _warn_of_failure(self) -> None:
        self._findings.warn("Some pages could not be read, so their links are missing.")
