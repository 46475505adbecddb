"""Makes, recognises and revokes API keys."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.accounts.delegation import Delegation
from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.audit.store import AuditEntry, AuditStore
from crawlyard.domain.orgs.api_keys import ApiKey, ApiKeyStore
from crawlyard.domain.orgs.members import Role, require_member_role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.storage.records import Listing, Window


@dataclass
class ApiKeyService:
    _transactions: Transactions
    _api_keys: ApiKeyStore
    _audit_entries: AuditStore
    _orgs: OrgStore
    _audit: AuditLog
    _delegation: Delegation

    async def create(self, actor: Actor, name: str, role: Role) -> tuple[ApiKey, str]:
        """Makes a key, and returns it with its secret, which is not kept."""
        actor.require(Role.OWNER)
        require_member_role(role)

        async def write() -> tuple[ApiKey, str]:
            await self._delegation.lock_as_owner(actor)
            key, secret = await self._api_keys.create(actor.org_id, name, role, actor.user_id)
            await self._audit.record(actor, "create_api_key", key_id=key.id, name=name, role=role)
            return key, secret

        return await self._transactions.run(write)

    async def page(self, actor: Actor, window: Window) -> Listing[ApiKey]:
        actor.require(Role.OWNER)
        return await self._api_keys.page(actor.org_id, window)

    async def revoke(self, actor: Actor, key_id: UUID) -> None:
        """Ends a key, and the keys and invitations that were made with it."""
        actor.require(Role.OWNER)

        async def write() -> None:
            await self._orgs.lock(actor.org_id)
            key = await self._api_keys.revoke(actor.org_id, key_id)
            ended = await self._delegation.limit_what_was_made(actor.org_id, key_id, None)
            await self._audit.record(actor, "revoke_api_key", key_id=key_id, **ended, name=key.name)

        await self._transactions.run(write)

    async def recognise(self, secret: str, call: str) -> ApiKey | None:
        """Finds the key unless it is revoked, and logs the call that it was sent with."""
        key = await self._api_keys.find_by_secret(secret)
        if key is None:
            return None
        action = "use_revoked_api_key" if key.revoked else "use_api_key"
        entry = AuditEntry(org_id=key.org_id, action=action, actor_id=key.id, actor=key.label)
        await self._audit_entries.list_hourly(entry, call)
        if key.revoked:
            return None
        await self._api_keys.note_use(key)
        return key
