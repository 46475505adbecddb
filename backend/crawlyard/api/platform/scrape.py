"""Serves the scrape API's one-page call to those who have a login rather than an API key."""

from typing import Any

from pydantic import ConfigDict, Field

from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.access import Crawler
from crawlyard.api.firecrawl.scrape import ScrapeRequest
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import WireModel

router = public_router("scrape", "/orgs/{oid}")


class ScrapedPage(WireModel):
    """Has a field for each format that was asked for, also for those not listed here."""

    model_config = ConfigDict(extra="allow")

    markdown: str | None = None
    html: str | None = None
    raw_html: str | None = None
    links: list[str] | None = None
    images: list[str] | None = None
    screenshot: str | None = Field(None, description="A `data:` URL.")
    warning: str | None = None
    metadata: dict[str, Any] = Field(
        description="The page's own tags, and its `url`, `statusCode`, `renderer` and `capturedAt`."
    )


@router.post("/scrape", response_model_exclude_unset=True)
async def try_scrape(request: ScrapeRequest, actor: Crawler, scrapes: Use[Scrapes]) -> ScrapedPage:
    """Takes what `POST /v2/scrape` takes, and answers with its `data`. Nothing is archived."""
    return ScrapedPage.model_validate(await scrapes.scrape(actor, request.url, request))
