"""Routes that tell clients their limits. Crawlyard's own are minutes and storage, not credits."""

from typing import Generic, TypeVar

from fastapi import Response
from pydantic import BaseModel

from crawlyard.actions.actor import Actor
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.api.firecrawl.access import Reader
from crawlyard.api.firecrawl.replies import Reply, scrape_router, success
from crawlyard.api.services import Use
from crawlyard.clock import now
from crawlyard.protocol.wire import MAX_INTEGER, WireModel

router, v1, v2 = scrape_router(), scrape_router(), scrape_router()


class CallsUnderWay(Reply):
    concurrency: int
    max_concurrency: int


class Credits(WireModel):
    remaining_credits: int


class CreditsV1(BaseModel):
    remaining_credits: int


class Tokens(WireModel):
    remaining_tokens: int


class TokensV1(BaseModel):
    remaining_tokens: int


Left = TypeVar("Left")


class Remaining(Reply, Generic[Left]):
    data: Left


@router.get("/concurrency-check", response_model=CallsUnderWay)
async def get_concurrency(actor: Reader, scrapes: Use[Scrapes]) -> Response:
    concurrency = await scrapes.concurrency(actor)
    return success(CallsUnderWay(concurrency=concurrency.taken, max_concurrency=concurrency.most))


@v2.get("/team/credit-usage")
async def get_credit_usage(actor: Reader) -> Remaining[Credits]:
    """Gives the seconds of execution that are left as credits."""
    return Remaining[Credits](data=Credits(remaining_credits=_seconds_left(actor)))


@v1.get("/team/credit-usage", name="get_credit_usage")
async def get_credit_usage_v1(actor: Reader) -> Remaining[CreditsV1]:
    """Gives the seconds of execution that are left as credits."""
    return Remaining[CreditsV1](data=CreditsV1(remaining_credits=_seconds_left(actor)))


@v2.get("/team/token-usage")
async def get_token_usage(_: Reader) -> Remaining[Tokens]:
    """There is no quota on a model's tokens."""
    return Remaining[Tokens](data=Tokens(remaining_tokens=MAX_INTEGER))


@v1.get("/team/token-usage", name="get_token_usage")
async def get_token_usage_v1(_: Reader) -> Remaining[TokensV1]:
    """There is no quota on a model's tokens."""
    return Remaining[TokensV1](data=TokensV1(remaining_tokens=MAX_INTEGER))


def _seconds_left(actor: Actor) -> int:
    left = actor.org.time.seconds_left(actor.org.quotas, now())
    return MAX_INTEGER if left is None else left
