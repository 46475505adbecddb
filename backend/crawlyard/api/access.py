"""Reads the caller's token from a request, and gives routes the caller or the actor.

A route names the role that its use case needs, so that a caller who lacks it is refused before
the body is read, and is cut off on losing it during a long call.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request
from fastapi.security import OAuth2PasswordBearer

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.actor import Actor
from crawlyard.actions.roles import require_superuser
from crawlyard.api.services import Use
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.api_keys import ApiKey
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Forbidden, Unauthenticated

RECHECK_SECONDS = 1
"""How often a stream, a socket or a long transfer looks whether its caller still has access."""
_bearer = OAuth2PasswordBearer("/api/auth/jwt/login", auto_error=False)
_Header = Annotated[str | None, Depends(_bearer)]


async def _token(request: Request, header: _Header) -> str:
    if token := header or request.query_params.get("auth_bearer"):
        return token
    raise Unauthenticated("invalid_credentials", "Send a token as `Authorization: Bearer TOKEN`.")


Token = Annotated[str, Depends(_token)]


async def _caller(
    request: Request, token: Token, authentication: Use[Authentication]
) -> User | ApiKey:
    caller = await authentication.identify(token, request.scope["route"].name)
    request.state.recheck = partial(authentication.recheck, token, None, Role.VIEWER)
    return caller


Caller = Annotated[User | ApiKey, Depends(_caller)]


async def _user(caller: Caller) -> User:
    if isinstance(caller, ApiKey):
        raise Forbidden("Not Allowed", "An API key works only within its organisation.")
    return caller


LoggedIn = Annotated[User, Depends(_user)]


async def _login(_: LoggedIn, token: Token, logins: Use[Logins]) -> Login:
    return logins.login_of(token, may_be_expired=True)


TheLogin = Annotated[Login, Depends(_login)]


async def _superuser(caller: Caller) -> User:
    return require_superuser(caller)


Superuser = Annotated[User, Depends(_superuser)]


def _require(needed: Role) -> Callable[..., Awaitable[Actor]]:
    async def actor(
        oid: UUID, request: Request, header: _Header, authentication: Use[Authentication]
    ) -> Actor:
        token = await _token(request, header)  # As a dependency it would cost more than it does.
        call, request_id = request.scope["route"].name, request.state.request_id
        found = await authentication.actor_in(oid, token, call, request_id)
        found.require(needed)
        request.state.recheck = partial(authentication.recheck, token, oid, needed)
        return found

    return actor


Viewer = Annotated[Actor, Depends(_require(Role.VIEWER))]
Crawler = Annotated[Actor, Depends(_require(Role.CRAWLER))]
Owner = Annotated[Actor, Depends(_require(Role.OWNER))]
SuperuserInOrg = Annotated[Actor, Depends(_require(Role.SUPERUSER))]
