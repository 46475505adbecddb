"""Who is calling, and what they may do in the organisation that the path names."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Query, Request
from fastapi.security import OAuth2PasswordBearer

from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.tokens import read_token
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import org_not_found
from crawlyard.errors import Forbidden, Unauthenticated

_bearer = OAuth2PasswordBearer("/api/auth/jwt/login", auto_error=False)
_REFUSALS = {
    Role.CRAWLER: "User does not have permission to modify crawls",
    Role.OWNER: "User does not have permission to perform this action",
    Role.SUPERUSER: "Not Allowed",
}


async def _platform(request: Request) -> Platform:
    platform: Platform = request.app.state.platform
    return platform


ThePlatform = Annotated[Platform, Depends(_platform)]


async def _token(
    header: Annotated[str | None, Depends(_bearer)],
    auth_bearer: Annotated[str | None, Query(include_in_schema=False)] = None,
) -> str:
    if token := header or auth_bearer:
        return token
    raise Unauthenticated("invalid_credentials", "Send a token as `Authorization: Bearer TOKEN`.")


Token = Annotated[str, Depends(_token)]


async def _user(platform: ThePlatform, token: Token) -> User:
    claims = read_token(platform.keys, "btrix:auth", token)
    user = await platform.users.find(UUID(claims["sub"])) if claims else None
    if user is None:
        raise Unauthenticated("invalid_credentials", "The token is not valid, or has expired.")
    return user


LoggedIn = Annotated[User, Depends(_user)]


async def _superuser(user: LoggedIn) -> User:
    if not user.is_superuser:
        raise _refusal(Role.SUPERUSER)
    return user


Superuser = Annotated[User, Depends(_superuser)]


@dataclass(frozen=True)
class Member:
    org: Org
    user_id: UUID
    role: Role

    @property
    def org_id(self) -> UUID:
        return self.org.id


def _require(needed: Role) -> Callable[..., Awaitable[Member]]:
    async def member(oid: UUID, platform: ThePlatform, user: LoggedIn) -> Member:
        role = Role.SUPERUSER if user.is_superuser else await platform.members.role(oid, user.id)
        if role is None:
            raise org_not_found()
        if role < needed:
            raise _refusal(needed)
        return Member(await platform.orgs.get(oid), user.id, role)

    return member


def _refusal(needed: Role) -> Forbidden:
    return Forbidden(_REFUSALS[needed], f"This needs the {needed.name.lower()} role.")


Viewer = Annotated[Member, Depends(_require(Role.VIEWER))]
Crawler = Annotated[Member, Depends(_require(Role.CRAWLER))]
Owner = Annotated[Member, Depends(_require(Role.OWNER))]
SuperuserInOrg = Annotated[Member, Depends(_require(Role.SUPERUSER))]
