"""Gathers Firecrawl's routes under the prefix of each version."""

from fastapi import APIRouter, Request

from crawlyard.api.firecrawl import extract, jobs, parse, scrape, usage, watch
from crawlyard.errors import NotFound

_SHARED = (scrape.router, jobs.router, extract.router, parse.router, usage.router, watch.router)
_OF_VERSION = {"/v2": (scrape.v2, usage.v2), "/v1": (scrape.v1, usage.v1)}
"""The routes whose replies differ between the versions."""
_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]


async def refuse_the_rest(request: Request) -> None:
    call = f"{request.method} {request.url.path[:200]}"
    raise NotFound("not_supported", f"Crawlyard does not serve {call}.")


router = APIRouter()
for _prefix, _own in _OF_VERSION.items():
    for _routes in (*_SHARED, *_own):
        router.include_router(_routes, prefix=_prefix)
    router.add_api_route(
        f"{_prefix}/{{path:path}}", refuse_the_rest, methods=_METHODS, include_in_schema=False
    )
