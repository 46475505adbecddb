"""All of them, as each version mounts them."""

from fastapi import APIRouter, Request

from crawlyard.api.firecrawl import extract, jobs, parse, scrape, site_map, usage, watch, web_search
from crawlyard.errors import NotFound

router = APIRouter(include_in_schema=False)
for _routes in (
    extract,
    parse,
    scrape,
    site_map,
    usage,
    jobs,
    watch,
    web_search,
):
    router.include_router(_routes.router)


@router.api_route("/{path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
async def refuse_the_rest(request: Request) -> None:
    asked = f"{request.method} {request.url.path[:200]}"
    raise NotFound("not_supported", f"Crawlyard does not serve {asked}.")
