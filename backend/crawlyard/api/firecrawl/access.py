"""These paths name no organisation, so the API key does."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated, Literal

from fastapi import Depends, Request
from fastapi.requests import HTTPConnection

from crawlyard.actions.accounts.api_keys import use_key
from crawlyard.actions.platform import Platform
from crawlyard.api.access import Member, recheck, refusal_for
from crawlyard.api.read_only import refuse_if_read_only
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Unauthenticated


def subprotocol(connection: HTTPConnection) -> str | None:
    """JavaScript can give a WebSocket no header, so clients send their key as its subprotocol."""
    return next(iter(connection.scope.get("subprotocols", ())), None)


def _secret(connection: HTTPConnection) -> str:
    bearer = connection.headers.get("Authorization", "").partition(" ")[2].strip()
    return bearer or subprotocol(connection) or ""


async def key_holder(connection: HTTPConnection, needed: Role) -> Member:
    platform: Platform = connection.app.state.platform
    key = await use_key(platform, _secret(connection), connection.scope["route"].name)
    org = await platform.orgs.find(key.org_id) if key else None
    if key is None or org is None:
        message = "Send one of an organisation's API keys as `Authorization: Bearer KEY`."
        raise Unauthenticated("invalid_credentials", message)
    if key.role < needed:
        raise refusal_for(needed)
    return Member(org, key.role, key.id, key.label, key.label)


def _require(needed: Role) -> Callable[..., Awaitable[Member]]:
    async def member(request: Request) -> Member:
        platform, found = request.app.state.platform, await key_holder(request, needed)
        await refuse_if_read_only(platform, found.org, request)
        request.state.member = found
        request.state.recheck = partial(recheck, platform, _secret(request), found.org_id, needed)
        return found

    return member


async def _version(connection: HTTPConnection) -> int:
    return int(connection.scope["path"][2])


Reader = Annotated[Member, Depends(_require(Role.VIEWER))]
Scraper = Annotated[Member, Depends(_require(Role.CRAWLER))]
Version = Annotated[Literal[1, 2], Depends(_version)]
