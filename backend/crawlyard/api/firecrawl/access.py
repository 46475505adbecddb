"""Gives Firecrawl's routes their actor. These paths name no organisation, so the API key does."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import Depends, Request
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.actor import Actor
from crawlyard.api.services import Use
from crawlyard.domain.orgs.members import Role

_API_KEY = HTTPBearer(
    scheme_name="ApiKey", description="An API key, and not a login's token.", auto_error=False
)
"""Declares the key for OpenAPI. `_secret` reads it, because a WebSocket brings it too."""


def subprotocol(connection: HTTPConnection) -> str | None:
    """JavaScript can give a WebSocket no header, so clients send their key as its subprotocol."""
    return next(iter(connection.scope.get("subprotocols", ())), None)


def _secret(connection: HTTPConnection) -> str:
    bearer = connection.headers.get("Authorization", "").partition(" ")[2].strip()
    return bearer or subprotocol(connection) or ""


async def key_holder(
    authentication: Authentication, connection: HTTPConnection, needed: Role
) -> Actor:
    call, request_id = connection.scope["route"].name, getattr(connection.state, "request_id", None)
    actor = await authentication.key_holder(_secret(connection), call, request_id)
    actor.require(needed)
    return actor


def _require(needed: Role) -> Callable[..., Awaitable[Actor]]:
    async def actor(
        request: Request,
        authentication: Use[Authentication],
        _: Annotated[object, Depends(_API_KEY)],
    ) -> Actor:
        found = await key_holder(authentication, request, needed)
        secret = _secret(request)
        request.state.recheck = partial(authentication.recheck, secret, found.org_id, needed)
        return found

    return actor


async def _version(connection: HTTPConnection) -> int:
    return int(connection.scope["path"][2])


Reader = Annotated[Actor, Depends(_require(Role.VIEWER))]
Scraper = Annotated[Actor, Depends(_require(Role.CRAWLER))]
Version = Annotated[Literal[1, 2], Depends(_version)]
