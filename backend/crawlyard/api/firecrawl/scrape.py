"""Routes that scrape a page, map a site or search the web while the caller waits."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.actions.scraping.web_search import WebSearches
from crawlyard.api.firecrawl.access import Scraper, Version
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.mapping import MapOptions
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.web_search import SearchOptions

router = public_router("scrape")


class ScrapeRequest(ScrapeOptions):
    url: Annotated[str, Field(max_length=10_000)]


class MapRequest(MapOptions):
    url: Annotated[str, Field(max_length=10_000)]


@router.post("/scrape")
async def scrape_page(request: ScrapeRequest, actor: Scraper, scrapes: Use[Scrapes]) -> Response:
    return success(data=await scrapes.scrape(actor, request.url, request))


@router.post("/map")
async def map_site(
    request: MapRequest, actor: Scraper, scrapes: Use[Scrapes], version: Version
) -> Response:
    found = await scrapes.map_site(actor, request.url, request)
    return success(
        links=[it["url"] for it in found["links"]] if version == 1 else found["links"],
        droppedActionCount=found["dropped"],
        strippedTrackingCount=found["stripped"],
        warning=" ".join([*found["warnings"], *request.warnings()]) or None,
    )


@router.post("/search")
async def search_web(
    request: SearchOptions, actor: Scraper, searches: Use[WebSearches], version: Version
) -> Response:
    found = await searches.search(actor, request)
    return success(
        data=[hit for hits in found.hits.values() for hit in hits] if version == 1 else found.hits,
        warning=" ".join([*found.warnings, *request.warnings()]) or None,
    )
