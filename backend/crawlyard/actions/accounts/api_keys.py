"""Making, using and revoking API keys."""

from uuid import UUID

from crawlyard.actions.accounts.delegation import limit_what_was_made, lock_as_owner
from crawlyard.actions.platform import Platform
from crawlyard.domain.audit.store import AuditEntry
from crawlyard.domain.orgs.api_keys import ApiKey
from crawlyard.domain.orgs.members import Role


async def create_key(
    platform: Platform, org_id: UUID, name: str, role: Role, by: UUID
) -> tuple[ApiKey, str]:
    """Returns the key and its secret."""

    async def write() -> tuple[ApiKey, str]:
        await lock_as_owner(platform, org_id, by)
        return await platform.api_keys.create(org_id, name, role, by)

    return await platform.transaction(write)


async def use_key(platform: Platform, secret: str, call: str) -> ApiKey | None:
    """Finds the key unless it is revoked, and tells the audit log which call it was sent with."""
    key = await platform.api_keys.find_by_secret(secret)
    if key is None:
        return None
    action = "use_revoked_api_key" if key.revoked else "use_api_key"
    entry = AuditEntry(org_id=key.org_id, action=action, actor_id=key.id, actor=key.label)
    await platform.audit.list_hourly(entry, call)
    if key.revoked:
        return None
    await platform.api_keys.note_use(key)
    return key


async def revoke_key(
    platform: Platform, org_id: UUID, key_id: UUID
) -> tuple[ApiKey, dict[str, int]]:
    """Returns the key, and how many of the keys and invitations that it made ended with it."""

    async def write() -> tuple[ApiKey, dict[str, int]]:
        await platform.orgs.lock(org_id)
        key = await platform.api_keys.revoke(org_id, key_id)
        return key, await limit_what_was_made(platform, org_id, key_id, None)

    return await platform.transaction(write)
