"""Finds the roles that a user or an API key has at this moment."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import refusal_for
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.api_keys import ApiKey, ApiKeyStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.storage.records import Listing, Window

Caller = User | ApiKey
"""Whoever holds a token, before an organisation is named."""


def require_superuser(caller: Caller) -> User:
    if not (isinstance(caller, User) and caller.is_superuser):
        raise refusal_for(Role.SUPERUSER)
    return caller


@dataclass
class Roles:
    _api_keys: ApiKeyStore
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore

    async def role_in(self, org_id: UUID, actor_id: UUID) -> Role | None:
        """The role in one organisation, or None for one who has no access to it."""
        if user := await self._users.find(actor_id):
            return (
                Role.SUPERUSER if user.is_superuser else await self._members.role(org_id, user.id)
            )
        key = await self._api_keys.find(org_id, actor_id)
        return key.role if key and not key.revoked else None

    async def of_caller(self, caller: Caller) -> dict[UUID, Role] | None:
        """The caller's role in each organisation. None for a superuser, who has them all."""
        if isinstance(caller, ApiKey):
            return {caller.org_id: caller.role}
        return None if caller.is_superuser else await self._members.roles_of_user(caller.id)

    async def orgs_of(
        self, caller: Caller, window: Window, search: str = ""
    ) -> Listing[tuple[Org, Role]]:
        """A page of the organisations that the caller may see, each with the role there."""
        roles = await self.of_caller(caller)
        found = await self._orgs.page(roles, window, search)
        seen = [(it, Role.SUPERUSER if roles is None else roles[it.id]) for it in found.entries]
        return Listing(seen, found.total)
