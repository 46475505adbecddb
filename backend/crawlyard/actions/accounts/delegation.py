"""Keeps the access that was passed on, as keys and invitations, within that of its maker."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.workflows.profile_browsers import close_browser
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Forbidden


async def role_in(platform: Platform, org_id: UUID, actor_id: UUID) -> Role | None:
    """The role that a user or an API key has at this moment."""
    if user := await platform.users.find(actor_id):
        return Role.SUPERUSER if user.is_superuser else await platform.members.role(org_id, user.id)
    key = await platform.api_keys.find(org_id, actor_id)
    return key.role if key and not key.revoked else None


async def lock_as_owner(platform: Platform, org_id: UUID, actor_id: UUID) -> None:
    """Begins a transaction that passes access on, so that it cannot race its maker's removal."""
    await platform.orgs.lock(org_id)
    if (await role_in(platform, org_id, actor_id) or 0) < Role.OWNER:
        raise Forbidden("not_allowed", "You are no longer an owner of this organisation.")


async def limit_what_was_made(
    platform: Platform, org_id: UUID, maker_id: UUID, role: Role | None
) -> dict[str, int]:
    """Lowers to `role`, or with None ends, all that a user or a key made, and that those keys made.

    Call it in a transaction that has locked the organisation. It returns how many `keys` and
    `invitations` it changed, leaving out a count of none.
    """
    key_ids = await platform.api_keys.descended_from(org_id, maker_id)
    makers = {maker_id, *key_ids}
    changed = {
        "keys": await platform.api_keys.limit(org_id, key_ids, role),
        "invitations": await platform.invites.limit(org_id, makers, role),
    }
    if role is None or role < Role.CRAWLER:
        for run in await platform.runs.active_in(org_id):
            if run.kind == "browser" and run.user_id in makers:
                await close_browser(platform, run)
    return {name: count for name, count in changed.items() if count}
