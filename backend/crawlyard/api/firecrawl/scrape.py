"""One page, while the caller waits."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from crawlyard.actions.platform import Platform
from crawlyard.actions.scraping.scrape import metered_call, scrape
from crawlyard.actions.scraping.scrape_checks import check_options, parse_target
from crawlyard.api.access import Member, ThePlatform
from crawlyard.api.firecrawl.access import Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, warn

router = public_router("scrape")


class ScrapeRequest(ScrapeOptions):
    url: Annotated[str, Field(max_length=10_000)]


@router.post("/scrape")
async def scrape_page(request: ScrapeRequest, member: Scraper, platform: ThePlatform) -> Response:
    return success(data=await scrape_for(platform, member, request))


async def scrape_for(platform: Platform, member: Member, request: ScrapeRequest) -> Document:
    url = parse_target(request.url)
    check_options(platform, request)
    async with metered_call(platform, member.org, request.timeout) as deadline:
        document = await scrape(
            platform, member.org_id, url, request, deadline, as_given=request.url
        )
    warn(document, *request.warnings())
    return document
