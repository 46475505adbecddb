"""Makes, recognises and revokes API keys."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.accounts.delegation import Delegation
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.audit.store import AuditEntry, AuditStore
from crawlyard.domain.orgs.api_keys import ApiKey, ApiKeyStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore


@dataclass
class ApiKeyService:
    _transactions: Transactions
    _api_keys: ApiKeyStore
    _audit: AuditStore
    _orgs: OrgStore
    _delegation: Delegation

    async def create_key(self, org_id: UUID, name: str, role: Role, by: UUID) -> tuple[ApiKey, str]:
        """Returns the key and its secret."""

        async def write() -> tuple[ApiKey, str]:
            await self._delegation.lock_as_owner(org_id, by)
            return await self._api_keys.create(org_id, name, role, by)

        return await self._transactions.run(write)

    async def use_key(self, secret: str, call: str) -> ApiKey | None:
        """Finds the key unless it is revoked, and tells the audit log which call it was sent
        with."""
        key = await self._api_keys.find_by_secret(secret)
        if key is None:
            return None
        action = "use_revoked_api_key" if key.revoked else "use_api_key"
        entry = AuditEntry(org_id=key.org_id, action=action, actor_id=key.id, actor=key.label)
        await self._audit.list_hourly(entry, call)
        if key.revoked:
            return None
        await self._api_keys.note_use(key)
        return key

    async def revoke_key(self, org_id: UUID, key_id: UUID) -> tuple[ApiKey, dict[str, int]]:
        """Returns the key, and how many of the keys and invitations that it made ended with it."""

        async def write() -> tuple[ApiKey, dict[str, int]]:
            await self._orgs.lock(org_id)
            key = await self._api_keys.revoke(org_id, key_id)
            return key, await self._delegation.limit_what_was_made(org_id, key_id, None)

        return await self._transactions.run(write)
