"""Shows an organisation's audit log to its owners."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.domain.audit.store import AuditEntry, AuditStore
from crawlyard.domain.orgs.api_keys import ApiKey, ApiKeyStore
from crawlyard.domain.orgs.members import Role
from crawlyard.storage.records import Listing, Window


@dataclass
class AuditReader:
    _api_keys: ApiKeyStore
    _entries: AuditStore

    async def page(
        self, actor: Actor, window: Window, action: str | None = None, by: UUID | None = None
    ) -> Listing[tuple[AuditEntry, ApiKey | None]]:
        """Lists entries newest first, each with the key that acted, if it was no user."""
        actor.require(Role.OWNER)
        found = await self._entries.page(actor.org_id, action, by, window)
        keys = await self._api_keys.by_id(actor.org_id, {it.actor_id for it in found.entries})
        return Listing([(it, keys.get(it.actor_id)) for it in found.entries], found.total)
