"""The URLs of a site, while the caller waits."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from crawlyard.actions.scraping.checks import parse_target
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.firecrawl.access import Scraper, Version
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.mapping import MapOptions

router = public_router("scrape")


class MapRequest(MapOptions):
    url: Annotated[str, Field(max_length=10_000)]


@router.post("/map")
async def map_site(
    request: MapRequest, actor: Scraper, scrapes: Use[Scrapes], version: Version
) -> Response:
    found = await scrapes.make_map(actor.org, parse_target(request.url), request)
    return success(
        links=[it["url"] for it in found["links"]] if version == 1 else found["links"],
        droppedActionCount=found["dropped"],
        strippedTrackingCount=found["stripped"],
        warning=" ".join([*found["warnings"], *request.warnings()]) or None,
    )
