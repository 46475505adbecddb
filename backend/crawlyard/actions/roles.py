"""Finds the role that a user or an API key has in an organisation now."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.api_keys import ApiKeyStore
from crawlyard.domain.orgs.members import MemberStore, Role


@dataclass
class Roles:
    _api_keys: ApiKeyStore
    _members: MemberStore
    _users: UserStore

    async def role_in(self, org_id: UUID, actor_id: UUID) -> Role | None:
        """The role that a user or an API key has at this moment."""
        if user := await self._users.find(actor_id):
            return (
                Role.SUPERUSER if user.is_superuser else await self._members.role(org_id, user.id)
            )
        key = await self._api_keys.find(org_id, actor_id)
        return key.role if key and not key.revoked else None
