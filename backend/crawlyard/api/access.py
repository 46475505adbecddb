"""Who is calling, and what they may do in the organisation that the path names."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Request
from fastapi.security import OAuth2PasswordBearer

from crawlyard.actions.accounts.api_keys import use_key
from crawlyard.actions.accounts.log_in import invalid_token, login_of, user_of
from crawlyard.actions.items.file_links import Holder
from crawlyard.actions.platform import Platform
from crawlyard.api.read_only import refuse_if_read_only
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs import api_keys
from crawlyard.domain.orgs.api_keys import ApiKey
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import org_not_found
from crawlyard.errors import Forbidden, NotFound, Unauthenticated

RECHECK_SECONDS = 1
"""How often a stream, a socket or a long transfer looks whether its caller still has access."""
ACCESS_ENDED = (Unauthenticated, Forbidden, NotFound)
_bearer = OAuth2PasswordBearer("/api/auth/jwt/login", auto_error=False)
_Header = Annotated[str | None, Depends(_bearer)]
_REFUSALS = {
    Role.CRAWLER: "User does not have permission to modify crawls",
    Role.OWNER: "User does not have permission to perform this action",
    Role.SUPERUSER: "Not Allowed",
}


async def _platform(request: Request) -> Platform:
    platform: Platform = request.app.state.platform
    return platform


ThePlatform = Annotated[Platform, Depends(_platform)]


async def _token(request: Request, header: _Header) -> str:
    if token := header or request.query_params.get("auth_bearer"):
        return token
    raise Unauthenticated("invalid_credentials", "Send a token as `Authorization: Bearer TOKEN`.")


Token = Annotated[str, Depends(_token)]


async def identify(platform: Platform, token: str, call: str) -> User | ApiKey:
    """`call` is the name of the route, under which a key's use is logged."""
    if not token.startswith(api_keys.PREFIX):
        return await user_of(platform, login_of(platform, token))
    if key := await use_key(platform, token, call):
        return key
    raise invalid_token()


async def recheck(platform: Platform, token: str, org_id: UUID | None, needed: Role) -> None:
    """Raises one of `ACCESS_ENDED` if a token that was let in has since lost its access.

    Expiry takes nothing away, so a long download may outlast its token.
    """
    caller: User | ApiKey | None
    if token.startswith(api_keys.PREFIX):
        caller = await platform.api_keys.find_by_secret(token)
        if caller is None or caller.revoked:
            raise invalid_token()
    else:
        caller = await user_of(platform, login_of(platform, token, may_be_expired=True))
    if org_id and (await _role_of(platform, caller, org_id)) < needed:
        raise refusal_for(needed)


async def _caller(request: Request, platform: ThePlatform, token: Token) -> User | ApiKey:
    caller = await identify(platform, token, request.scope["route"].name)
    request.state.recheck = partial(recheck, platform, token, None, Role.VIEWER)
    return caller


Caller = Annotated[User | ApiKey, Depends(_caller)]


async def _user(caller: Caller) -> User:
    if isinstance(caller, ApiKey):
        raise Forbidden("Not Allowed", "An API key works only within its organisation.")
    return caller


LoggedIn = Annotated[User, Depends(_user)]


async def _login(_: LoggedIn, platform: ThePlatform, token: Token) -> Login:
    return login_of(platform, token, may_be_expired=True)


TheLogin = Annotated[Login, Depends(_login)]


async def require_superuser(caller: Caller) -> User:
    if not (isinstance(caller, User) and caller.is_superuser):
        raise refusal_for(Role.SUPERUSER)
    return caller


Superuser = Annotated[User, Depends(require_superuser)]


@dataclass(frozen=True)
class Member:
    """A user or an API key, in one organisation."""

    org: Org
    role: Role
    user_id: UUID
    name: str
    email: str
    audited: dict[str, Any] = field(default_factory=dict)
    """What a route adds here goes into the audit log, beside the ids in its path."""

    @property
    def org_id(self) -> UUID:
        return self.org.id

    @property
    def holder(self) -> Holder:
        """For signed links, which end with this member's access."""
        return Holder(member=self.user_id)

    @property
    def may_delete_only(self) -> UUID | None:
        """Whose crawls this member may destroy; None is anyone's."""
        return None if self.role >= Role.OWNER else self.user_id


async def roles_of(platform: Platform, caller: User | ApiKey) -> dict[UUID, Role] | None:
    """None for a superuser, who has every organisation."""
    if isinstance(caller, ApiKey):
        return {caller.org_id: caller.role}
    return None if caller.is_superuser else await platform.members.roles_of_user(caller.id)


async def _role_of(platform: Platform, caller: User | ApiKey, org_id: UUID) -> Role:
    roles = await roles_of(platform, caller)
    if role := Role.SUPERUSER if roles is None else roles.get(org_id):
        return role
    lost = await platform.former_members.of_user(caller.id)
    if notice := next((it.notice for it in lost if it.deleted_org == org_id), None):
        raise NotFound(org_not_found().code, notice)
    raise org_not_found()


def _require(needed: Role) -> Callable[..., Awaitable[Member]]:
    async def member(oid: UUID, request: Request, header: _Header) -> Member:
        # Called directly: as dependencies they would cost more than they do, and wait in turn.
        platform, token = await _platform(request), await _token(request, header)
        caller, org = await asyncio.gather(
            identify(platform, token, request.scope["route"].name), platform.orgs.find(oid)
        )
        role = await _role_of(platform, caller, oid)
        if org is None:
            raise org_not_found()
        if role < needed:
            raise refusal_for(needed)
        await refuse_if_read_only(platform, org, request)
        request.state.recheck = partial(recheck, platform, token, oid, needed)
        names = (caller.name, caller.email) if isinstance(caller, User) else (caller.label,) * 2
        request.state.member = found = Member(org, role, caller.id, *names)
        return found

    return member


def refusal_for(needed: Role) -> Forbidden:
    return Forbidden(_REFUSALS[needed], f"This needs the {needed.name.lower()} role.")


Viewer = Annotated[Member, Depends(_require(Role.VIEWER))]
Crawler = Annotated[Member, Depends(_require(Role.CRAWLER))]
Owner = Annotated[Member, Depends(_require(Role.OWNER))]
SuperuserInOrg = Annotated[Member, Depends(_require(Role.SUPERUSER))]
