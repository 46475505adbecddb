"""Routes that scrape a page, map a site or search the web while the caller waits."""

from functools import partial
from typing import Annotated, Any

from fastapi import Request, Response
from pydantic import Field

from crawlyard.actions.actor import Actor
from crawlyard.actions.jobs.archived_scrapes import ArchivedScrapes
from crawlyard.actions.scraping.find_hits import SearchResults
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.actions.scraping.web_search import WebSearches
from crawlyard.api.file_bodies import hang_up
from crawlyard.api.firecrawl.access import Scraper
from crawlyard.api.firecrawl.document import Formats, PageMetadata, PageReply
from crawlyard.api.firecrawl.replies import (
    WHILE_WAITING,
    Reply,
    described_as,
    errors,
    scrape_router,
    success,
)
from crawlyard.api.routing import WebUiOrigin
from crawlyard.api.services import Use
from crawlyard.protocol.mapping import MapOptions, MapReply
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document
from crawlyard.protocol.web_search import SearchOptions, SourceName
from crawlyard.protocol.wire import WireModel

router, v1, v2 = scrape_router(), scrape_router(), scrape_router()


class ScrapeRequest(ScrapeOptions):
    url: Annotated[str, Field(max_length=10_000)]
    archive: bool = Field(
        False, description="Keeps the page as an item, and makes the result from that capture."
    )


class MapRequest(MapOptions):
    url: Annotated[str, Field(max_length=10_000)]


class MappedLink(WireModel):
    url: str
    title: str | None = None
    description: str | None = None


class _SiteMap(Reply):
    dropped_action_count: int
    stripped_tracking_count: int
    warning: str | None = None


class SiteMap(_SiteMap):
    links: Annotated[Any, described_as(list[MappedLink])]


class SiteMapV1(_SiteMap):
    links: list[str]


class WebHit(Formats):
    """With `scrapeOptions`, it also has the formats and the metadata of its page."""

    url: str
    position: int
    title: str | None = None
    description: str | None = None
    category: str | None = None
    snippet: str | None = None
    date: str | None = None
    image_url: str | None = None
    image_width: int | None = None
    image_height: int | None = None
    metadata: PageMetadata | None = None


class WebHits(Reply):
    data: Annotated[Any, described_as(dict[SourceName, list[WebHit]])]
    warning: str | None = None


class WebHitsV1(Reply):
    data: Annotated[Any, described_as(list[WebHit])]
    warning: str | None = None


@router.post("/scrape", response_model=PageReply, responses=WHILE_WAITING | errors(404, 409))
async def scrape_page(
    body: ScrapeRequest,
    request: Request,
    actor: Scraper,
    scrapes: Use[Scrapes],
    archived: Use[ArchivedScrapes],
    origin: WebUiOrigin,
) -> Response:
    """An error page of the site is a success, with `statusCode` and `error` in its metadata."""
    return success(PageReply(data=await scraped(body, request, actor, scrapes, archived, origin)))


async def scraped(
    body: ScrapeRequest,
    request: Request,
    actor: Actor,
    scrapes: Scrapes,
    archived: ArchivedScrapes,
    origin: str,
) -> Document:
    if not body.archive:
        return await scrapes.scrape(actor, body.url, body)
    return await archived.scrape(actor, body.url, body, origin, partial(hang_up, request))


@v2.post("/map", response_model=SiteMap, responses=WHILE_WAITING)
async def map_site(request: MapRequest, actor: Scraper, scrapes: Use[Scrapes]) -> Response:
    found = await scrapes.map_site(actor, request.url, request)
    return success(SiteMap(links=found["links"], **_about_map(request, found)))


@v1.post("/map", name="map_site", response_model=SiteMapV1, responses=WHILE_WAITING)
async def map_site_v1(request: MapRequest, actor: Scraper, scrapes: Use[Scrapes]) -> Response:
    found = await scrapes.map_site(actor, request.url, request)
    links = [it["url"] for it in found["links"]]
    return success(SiteMapV1(links=links, **_about_map(request, found)))


def _about_map(request: MapRequest, found: MapReply) -> dict[str, Any]:
    return {
        "dropped_action_count": found["dropped"],
        "stripped_tracking_count": found["stripped"],
        "warning": " ".join([*found["warnings"], *request.warnings()]) or None,
    }


@v2.post("/search", response_model=WebHits, responses=WHILE_WAITING)
async def search_web(
    request: SearchOptions, actor: Scraper, searches: Use[WebSearches]
) -> Response:
    found = await searches.search(actor, request)
    return success(WebHits(data=found.hits, warning=_search_warning(request, found)))


@v1.post("/search", name="search_web", response_model=WebHitsV1, responses=WHILE_WAITING)
async def search_web_v1(
    request: SearchOptions, actor: Scraper, searches: Use[WebSearches]
) -> Response:
    found = await searches.search(actor, request)
    hits = [hit for of_source in found.hits.values() for hit in of_source]
    return success(WebHitsV1(data=hits, warning=_search_warning(request, found)))


def _search_warning(request: SearchOptions, found: SearchResults) -> str | None:
    return " ".join([*found.warnings, *request.warnings()]) or None
