"""Routes that tell clients their limits. Crawlyard's own are minutes and storage, not credits."""

from fastapi import Response

from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.firecrawl.access import Reader, Version
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.clock import now
from crawlyard.protocol.wire import MAX_INTEGER

router = public_router("scrape")


@router.get("/concurrency-check")
async def get_concurrency(actor: Reader, scrapes: Use[Scrapes]) -> Response:
    concurrency = await scrapes.concurrency(actor)
    return success(concurrency=concurrency.taken, maxConcurrency=concurrency.most)


@router.get("/team/credit-usage")
async def get_credit_usage(actor: Reader, version: Version) -> Response:
    """Gives the seconds of execution that are left as credits."""
    left = actor.org.time.seconds_left(actor.org.quotas, now())
    name = "remaining_credits" if version == 1 else "remainingCredits"
    return success(data={name: MAX_INTEGER if left is None else left})


@router.get("/team/token-usage")
async def get_token_usage(_: Reader, version: Version) -> Response:
    """There is no quota on a model's tokens."""
    return success(data={"remaining_tokens" if version == 1 else "remainingTokens": MAX_INTEGER})
