"""Deletes an organisation at once as far as anyone can see, and leaves the bulk to a task."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import change_state
from crawlyard.domain.accounts.former_members import FormerMember
from crawlyard.domain.orgs.org import Org
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys
from crawlyard.storage.schema import BY_ORG


async def delete_org(platform: Platform, org_id: UUID) -> None:
    async def write() -> None:
        org = await platform.orgs.lock(org_id)
        await platform.orgs.delete(org_id)
        for run in await platform.runs.active_in(org_id):
            await change_state(platform, run, State.CANCELED)
        await _dismiss_members(platform, org)
        await platform.invites.delete_all(org_id)
        await platform.api_keys.delete_all(org_id)
        await platform.tasks.add(org_id, "purge_org")

    await platform.transaction(write)


async def _dismiss_members(platform: Platform, org: Org) -> None:
    """Deletes the accounts that belong nowhere else, and keeps what is needed to tell everyone."""
    users = await platform.users.by_id((await platform.members.roles_in([org.id]))[org.id])
    closing = await platform.members.remove_all(org.id)
    former = []
    for user in users.values():
        member = FormerMember(
            user_id=user.id, deleted_org=org.id, org_name=org.name, org_slug=org.slug
        )
        if user.id in closing and not user.is_superuser:
            member.email, member.password_hash = user.email, user.password_hash
        former.append(member)
    await platform.former_members.add(former)
    await platform.users.delete(closing)


async def purge_org(platform: Platform, org_id: UUID) -> bool:
    """False if a run is still being taken down, and could yet write something."""
    while runs := await platform.runs.any_in(org_id):
        if any(run.driven for run in runs):
            return False
        for run in runs:
            await platform.ledger.delete(run)
            await platform.runs.delete(run)
    await platform.objects.abort_uploads(object_keys.of_org(org_id))
    await platform.objects.delete_under(object_keys.of_org(org_id))
    for name in BY_ORG:
        await platform.database[name].delete({"org_id": org_id})
    return True
