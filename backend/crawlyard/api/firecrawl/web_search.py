"""A search of the web, while the caller waits."""

from fastapi import Response

from crawlyard.actions.scraping.web_search import WebSearches
from crawlyard.api.firecrawl.access import Scraper, Version
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.web_search import SearchOptions

router = public_router("scrape")


@router.post("/search")
async def search_web(
    request: SearchOptions, actor: Scraper, web_searches: Use[WebSearches], version: Version
) -> Response:
    found = await web_searches.search(actor.org, request)
    return success(
        data=[hit for hits in found.hits.values() for hit in hits] if version == 1 else found.hits,
        warning=" ".join([*found.warnings, *request.warnings()]) or None,
    )
