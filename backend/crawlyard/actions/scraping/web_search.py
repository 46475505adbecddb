"""Searches the web, and scrapes the hits if that is asked for, all under one deadline."""

import asyncio
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.scraping.checks import ScrapeChecks
from crawlyard.actions.scraping.find_hits import SearchResults, find_hits
from crawlyard.actions.scraping.scraper_calls import ScraperCalls
from crawlyard.clients.searxng import Searxng
from crawlyard.clock import Deadline
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import CrawlyardError, Unavailable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, timed_out
from crawlyard.protocol.web_search import SearchOptions
from crawlyard.settings import Settings

SCRAPES_AT_ONCE = 4


@dataclass
class WebSearches:
    _settings: Settings
    _checks: ScrapeChecks
    _calls: ScraperCalls

    async def search(self, actor: Actor, options: SearchOptions) -> SearchResults:
        actor.require(Role.CRAWLER)
        if not (url := self._settings.searxng_url):
            raise Unavailable("search_disabled", "Web search is off: set CRAWLYARD_SEARXNG_URL.")
        if options.scrape_options:
            self._checks.check_options(options.scrape_options)
        async with self._calls.metered(actor.org, options.timeout) as deadline:
            async with Searxng(url, self._settings.ca_bundle) as searxng:
                found = await find_hits(searxng, options, deadline)
            if options.scrape_options:
                hits = [*found.hits.get("web", []), *found.hits.get("news", [])]
                await self._scrape_hits(actor.org_id, hits, options.scrape_options, deadline)
        return found

    async def _scrape_hits(
        self,
        org_id: UUID,
        hits: list[Document],
        options: ScrapeOptions,
        deadline: Deadline,
    ) -> None:
        places = asyncio.Semaphore(SCRAPES_AT_ONCE)

        async def attempt(url: str) -> Document:
            try:
                # Without the call's grace, which is needed to answer with the other hits.
                async with asyncio.timeout(deadline.left), places:
                    own = Deadline(min(deadline.left, options.timeout / 1000))
                    return await self._calls.scrape(org_id, url, options, own)
            except (CrawlyardError, TimeoutError) as failure:
                error = failure if isinstance(failure, CrawlyardError) else timed_out()
                return {"metadata": {"sourceURL": url, "error": str(error), "code": error.code}}

        urls = list(dict.fromkeys(hit["url"] for hit in hits))
        documents = dict(zip(urls, await asyncio.gather(*map(attempt, urls)), strict=True))
        for hit in hits:
            _merge(hit, documents[hit["url"]])


def _merge(hit: Document, document: Document) -> None:
    """Adds a scraped document to its hit, and repeats the hit's own fields in the metadata.

    Clients show metadata only for a hit with a key such as `markdown`, and then nothing else.
    """
    text = hit.get("description") or hit.get("snippet")
    from_hit = {"url": hit["url"], "title": hit.get("title"), "description": text}
    metadata = {name: it for name, it in from_hit.items() if it} | document["metadata"]
    hit |= {"markdown": None, **document, "metadata": metadata}
