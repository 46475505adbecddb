"""One page, while the caller waits."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from crawlyard.actions.actor import Actor
from crawlyard.actions.scraping.checks import ScrapeChecks, parse_target
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.firecrawl.access import Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, warn

router = public_router("scrape")


class ScrapeRequest(ScrapeOptions):
    url: Annotated[str, Field(max_length=10_000)]


@router.post("/scrape")
async def scrape_page(
    request: ScrapeRequest, actor: Scraper, scrape_checks: Use[ScrapeChecks], scrapes: Use[Scrapes]
) -> Response:
    return success(data=await scrape_for(scrape_checks, scrapes, actor, request))


async def scrape_for(
    scrape_checks: ScrapeChecks, scrapes: Scrapes, actor: Actor, request: ScrapeRequest
) -> Document:
    url = parse_target(request.url)
    scrape_checks.check_options(request)
    async with scrapes.metered_call(actor.org, request.timeout) as deadline:
        document = await scrapes.scrape(actor.org_id, url, request, deadline, as_given=request.url)
    warn(document, *request.warnings())
    return document
