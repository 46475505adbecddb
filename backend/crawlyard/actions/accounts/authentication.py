"""Turns a login token or an API key into a caller, and a caller into an organisation's actor."""

import asyncio
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.accounts.api_keys import ApiKeyService
from crawlyard.actions.accounts.logins import Logins, invalid_token
from crawlyard.actions.actor import Actor, refusal_for
from crawlyard.actions.roles import Caller, Roles
from crawlyard.domain.accounts.former_members import FormerMemberStore
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.api_keys import PREFIX, ApiKeyStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore, org_not_found
from crawlyard.errors import Forbidden, NotFound, Unauthenticated

ACCESS_ENDED = (Unauthenticated, Forbidden, NotFound)


@dataclass
class Authentication:
    _api_keys: ApiKeyStore
    _former_members: FormerMemberStore
    _orgs: OrgStore
    _api_key_service: ApiKeyService
    _logins: Logins
    _roles: Roles

    async def identify(self, token: str, call: str) -> Caller:
        """Finds who holds the token. A key's use is logged under the name `call`."""
        if not token.startswith(PREFIX):
            return await self._logins.user_of(self._logins.login_of(token))
        if key := await self._api_key_service.recognise(token, call):
            return key
        raise invalid_token()

    async def actor_in(self, org_id: UUID, token: str, call: str, request_id: str | None) -> Actor:
        """The token's holder in this organisation, which is not found by one who is no member."""
        caller, org = await asyncio.gather(self.identify(token, call), self._orgs.find(org_id))
        role = await self._role_of(caller, org_id)
        if org is None:
            raise org_not_found()
        name, email = (
            (caller.name, caller.email) if isinstance(caller, User) else [caller.label] * 2
        )
        return Actor(org, role, caller.id, name, email, request_id)

    async def key_holder(self, secret: str, call: str, request_id: str | None) -> Actor:
        """An API key in its own organisation, for calls that name none."""
        key = await self._api_key_service.recognise(secret, call)
        org = await self._orgs.find(key.org_id) if key else None
        if key is None or org is None:
            message = "Send one of an organisation's API keys as `Authorization: Bearer KEY`."
            raise Unauthenticated("invalid_credentials", message)
        return Actor(org, key.role, key.id, key.label, key.label, request_id)

    async def recheck(self, token: str, org_id: UUID | None, needed: Role) -> None:
        """Raises one of `ACCESS_ENDED` if a token that was let in has since lost its access.

        Expiry takes nothing away, so a long download may outlast its token.
        """
        caller: Caller | None
        if token.startswith(PREFIX):
            caller = await self._api_keys.find_by_secret(token)
            if caller is None or caller.revoked:
                raise invalid_token()
        else:
            caller = await self._logins.user_of(self._logins.login_of(token, may_be_expired=True))
        if org_id and (await self._role_of(caller, org_id)) < needed:
            raise refusal_for(needed)

    async def _role_of(self, caller: Caller, org_id: UUID) -> Role:
        roles = await self._roles.of_caller(caller)
        if role := Role.SUPERUSER if roles is None else roles.get(org_id):
            return role
        lost = await self._former_members.of_user(caller.id)
        if notice := next((it.notice for it in lost if it.deleted_org == org_id), None):
            raise NotFound(org_not_found().code, notice)
        raise org_not_found()
