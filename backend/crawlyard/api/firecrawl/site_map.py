"""The URLs of a site, while the caller waits."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from crawlyard.actions.scraping.map_site import make_map
from crawlyard.actions.scraping.scrape_checks import parse_target
from crawlyard.api.access import ThePlatform
from crawlyard.api.firecrawl.access import Scraper, Version
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.protocol.mapping import MapOptions

router = public_router("scrape")


class MapRequest(MapOptions):
    url: Annotated[str, Field(max_length=10_000)]


@router.post("/map")
async def map_site(
    request: MapRequest, member: Scraper, platform: ThePlatform, version: Version
) -> Response:
    found = await make_map(platform, member.org, parse_target(request.url), request)
    return success(
        links=[it["url"] for it in found["links"]] if version == 1 else found["links"],
        droppedActionCount=found["dropped"],
        strippedTrackingCount=found["stripped"],
        warning=" ".join([*found["warnings"], *request.warnings()]) or None,
    )
