"""Makes a map: the seed, then the sitemaps, then the walk, each within its share of the time."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.user_agent import user_agent
from crawlyard.clock import Deadline
from crawlyard.errors import Invalid
from crawlyard.protocol.mapping import MapCall, MapOptions, MapReply
from crawlyard.protocol.seeds import path_filter
from crawlyard.scraper.converter import Converter
from crawlyard.scraper.mapping.findings import Findings
from crawlyard.scraper.mapping.site_reader import Fetched, SiteReader
from crawlyard.scraper.mapping.sitemaps import follow_sitemaps
from crawlyard.scraper.mapping.walk import Walk
from crawlyard.scraper.site_client import SiteClientFactory, as_error
from crawlyard.urls.parse import without_fragment
from crawlyard.urls.scope import Skip
from crawlyard.urls.sieve import Area, Sieve, Sifted

WALK_SECONDS = 15
REPLY_SECONDS = 2
"""Kept back from the deadline, so that what was found still gets out."""


class Mapper:
    """Answers calls for a site's map."""

    def __init__(self, site_clients: SiteClientFactory, converter: Converter) -> None:
        self._site_clients = site_clients
        self._converter = converter

    async def answer(self, call: MapCall, _: bytes) -> MapReply:
        deadline = Deadline(call.seconds - min(REPLY_SECONDS, call.seconds / 4))
        language = ",".join(call.options.location.languages) or None
        site_client = await self._site_clients.for_call(
            call, self._converter, user_agent(None), language
        )
        reader = SiteReader(call, site_client, self._converter)
        with closing(reader.robots):
            return await _map(reader, without_fragment(site_client.url), call.options, deadline)


async def _map(reader: SiteReader, seed: str, options: MapOptions, deadline: Deadline) -> MapReply:
    landing, page = await _land(reader)
    area = Area.below(seed, landing, has_subdomains=options.include_subdomains)
    paths = await asyncio.to_thread(path_filter, options.path_rules())
    words = tuple(options.search.casefold().split())
    sieve = Sieve(area, options.query_filter, paths, (seed, landing), words)
    findings, walks = Findings(sieve, options.limit), options.sitemap != "only"

    links = Sifted()
    async with _at_most(deadline.left, findings, "the first page was read"):
        links = await _read_seed(reader, findings, page, lists=walks)
    if options.sitemap != "skip":
        seconds = deadline.left - (min(WALK_SECONDS, deadline.left / 3) if walks else 0)
        async with _at_most(seconds, findings, "all sitemaps were read"):
            if not await follow_sitemaps(reader, findings, landing) and not walks:
                findings.warn("No sitemap was found.")
    if walks:
        async with _at_most(min(WALK_SECONDS, deadline.left), findings, "all links were followed"):
            await Walk(reader, findings).run(links)
    return findings.reply()


async def _land(reader: SiteReader) -> tuple[str, Fetched | None]:
    """Where the seed leads, and what is there unless robots.txt forbids it."""
    try:
        page = await reader.fetch_seed()
    except FetchFailed as failure:
        raise as_error(failure) from None
    except NotFetched as refused:
        if refused.skip == Skip.ROBOTS:
            return without_fragment(refused.url), None
        message = f"{refused.url[:200]} looks like an action, which a map never requests."
        raise Invalid("invalid_url", message) from None
    return page.source.url, page


async def _read_seed(
    reader: SiteReader, findings: Findings, page: Fetched | None, *, lists: bool
) -> Sifted:
    if page is None:
        problem = "robots.txt forbids it"
    elif page.status >= 400:
        problem = page.problem or ""
    else:
        try:
            read = await reader.read_page(page, findings.sieve)
        except FetchFailed as failure:
            problem = failure.reason
        else:
            await findings.describe(page.source.url, read.about, lists=lists)
            return read.links
    if lists:
        findings.warn(f"The first page was not read: {problem}.")
    return Sifted()


@asynccontextmanager
async def _at_most(seconds: float, findings: Findings, goal: str) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        findings.warn(f"Time ran out before {goal}.")
