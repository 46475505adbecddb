"""Serves the scrape API's one-page call to those who have a login rather than an API key."""

from fastapi import Request

from crawlyard.actions.jobs.archived_scrapes import ArchivedScrapes
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.access import Crawler
from crawlyard.api.firecrawl.document import ScrapedPage
from crawlyard.api.firecrawl.scrape import ScrapeRequest, scraped
from crawlyard.api.routing import WebUiOrigin, public_router
from crawlyard.api.services import Use

router = public_router("scrape", "/orgs/{oid}")


@router.post("/scrape", response_model_exclude_unset=True)
async def try_scrape(
    body: ScrapeRequest,
    request: Request,
    actor: Crawler,
    scrapes: Use[Scrapes],
    archived: Use[ArchivedScrapes],
    origin: WebUiOrigin,
) -> ScrapedPage:
    """Takes what `POST /v2/scrape` takes, and answers with its `data`."""
    return ScrapedPage.model_validate(
        await scraped(body, request, actor, scrapes, archived, origin)
    )
