"""Fetches for a map, and has what came read in the sandbox."""

import asyncio
from dataclasses import dataclass
from functools import partial

from crawlyard.capture.failures import MAX_ATTEMPTS, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Vet
from crawlyard.capture.robots import Robots
from crawlyard.content.compression import GZIP_MAGIC
from crawlyard.content.html import MAX_HTML_BYTES, Source
from crawlyard.content.sandbox import TooCostly
from crawlyard.content.sitemap import MAX_SITEMAP_BYTES
from crawlyard.protocol.mapping import MapCall
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.mapping.sandboxed import PageRead, SitemapRead, sift_page, sift_sitemap
from crawlyard.scraper.site_client import SiteClient
from crawlyard.urls.scope import Skip
from crawlyard.urls.sieve import Sieve, Sifted, looks_like_file

SMALL_SITEMAP_BYTES = 512 * 1024
GZIP_RATIO = 20


@dataclass(frozen=True)
class Fetched:
    """A response, with its body in memory."""

    source: Source
    status: int
    problem: str | None


class SiteReader:
    """Fetches and reads for one map.

    A fetch raises FetchFailed, or NotFetched if it is not allowed.
    """

    def __init__(self, call: MapCall, site_client: SiteClient, converter: Converter) -> None:
        self.robots = Robots(site_client.navigator, enforced=True, for_waiting_caller=True)
        self._call = call
        self._site_client = site_client
        self._converter = converter
        self._queries = call.options.query_filter

    async def fetch_seed(self) -> Fetched:
        async def vet(request: Request) -> None:
            await self._refuse_action(request)
            await self.robots.vet(request)

        return await self._fetch(
            Request(self._site_client.url, is_paced=False), vet, MAX_HTML_BYTES
        )

    async def fetch_page(self, url: str, sieve: Sieve) -> Fetched:
        async def vet(request: Request) -> None:
            if not sieve.area.contains(request.url) or looks_like_file(request.url):
                raise NotFetched(request.url, Skip.OUT_OF_SCOPE)
            if request.url != url and await asyncio.to_thread(sieve.scope.excludes, request.url):
                raise NotFetched(request.url, Skip.EXCLUDED)
            await self._refuse_action(request)
            await self.robots.vet(request)

        return await self._fetch(Request(url), vet, MAX_HTML_BYTES)

    async def fetch_sitemap(self, url: str) -> Fetched:
        """Fetches a sitemap unpaced: they come one at a time, and a Crawl-delay would leave most
        unread.
        """
        request = Request(url, is_paced=False)
        return await self._fetch(request, self._refuse_action, MAX_SITEMAP_BYTES)

    async def read_page(self, page: Fetched, sieve: Sieve) -> PageRead:
        source = page.source
        if page.status >= 400 or not source.is_html:
            return PageRead({}, Sifted())
        work = partial(sift_page, source.data, source.url, source.content_type, sieve)
        try:
            return await self._converter.run(self._call, work)
        except TooCostly:
            raise FetchFailed("Its markup is too costly to read", transient=False) from None

    async def read_sitemap(self, source: Source, sieve: Sieve) -> SitemapRead | None:
        size = len(source.data) * (GZIP_RATIO if source.data.startswith(GZIP_MAGIC) else 1)
        # A large one takes seconds, which scrapes should not wait behind.
        call = self._call.model_copy(update={"is_batch": size > SMALL_SITEMAP_BYTES})
        try:
            work = partial(sift_sitemap, source.data, source.url, sieve)
            return await self._converter.run(call, work)
        except TooCostly:
            raise FetchFailed("It is too costly to read", transient=False) from None

    async def _refuse_action(self, request: Request) -> None:
        if self._queries.may_act(request.url):
            raise NotFetched(request.url, Skip.ACTION)

    async def _fetch(self, request: Request, vet: Vet, most: int) -> Fetched:
        request.session = self._site_client.session
        # As the last attempt, because the caller is waiting.
        async with self._site_client.navigator.open(request, MAX_ATTEMPTS, [], vet) as response:
            data = await asyncio.to_thread(response.content, most)
            source = Source(response.url, response.content_type, data)
            return Fetched(source, response.status, response.problem)
