"""Gathers Firecrawl's routes in one router, which is mounted under each version."""

from fastapi import APIRouter, Request

from crawlyard.api.firecrawl import extract, jobs, parse, scrape, usage, watch
from crawlyard.errors import NotFound

router = APIRouter(include_in_schema=False)
for _routes in (extract, parse, scrape, usage, jobs, watch):
    router.include_router(_routes.router)


@router.api_route("/{path:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
async def refuse_the_rest(request: Request) -> None:
    call = f"{request.method} {request.url.path[:200]}"
    raise NotFound("not_supported", f"Crawlyard does not serve {call}.")
