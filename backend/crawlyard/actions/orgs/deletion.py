"""Deletes an organisation at once as far as anyone can see, and leaves the bulk to a task."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.runs.states import RunStates
from crawlyard.domain.accounts.former_members import FormerMember, FormerMemberStore
from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.ownership import Ownership
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import PurgeOrg
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages


@dataclass
class OrgDeletion:
    _ownership: Ownership
    _former_members: FormerMemberStore
    _members: MemberStore
    _storages: Storages
    _orgs: OrgStore
    _runs: RunStore
    _tasks: TaskStore
    _users: UserStore
    _audit: AuditLog
    _run_states: RunStates

    async def delete(self, actor: Actor) -> None:
        """Deletes the organisation, even if it is read-only. Its audit log is purged with it."""
        actor.require(Role.SUPERUSER)
        org_id = actor.org_id

        async def write() -> None:
            org = await self._orgs.lock(org_id)
            await self._orgs.delete(org_id)
            for run in await self._runs.active_in(org_id):
                await self._run_states.change_state(run, State.CANCELED)
            await self._dismiss_members(org)
            await self._ownership.of_org(org_id).delete_early_ones()
            await self._tasks.add(org_id, PurgeOrg())

        await self._audit.change(actor, "delete_org", write)

    async def purge_org(self, org_id: UUID) -> bool:
        """Removes a deleted organisation's data, or gives False while a run can still write."""
        while runs := await self._runs.any_in(org_id):
            if any(run.needs_controller for run in runs):
                return False
            for run in runs:
                await self._ownership.of_run(org_id, run.id).delete_all()
        await self._storages.abort_uploads(object_keys.of_org(org_id))
        await self._storages.delete_under(object_keys.of_org(org_id))
        await self._ownership.of_org(org_id).delete_all()
        return True

    async def _dismiss_members(self, org: Org) -> None:
        """Deletes the accounts that belong nowhere else, and keeps a notice for every member."""
        users = await self._users.by_id((await self._members.roles_in([org.id]))[org.id])
        without_org = await self._members.remove_all(org.id)
        closing = {it.id for it in users.values() if it.id in without_org and not it.is_superuser}
        former = []
        for user in users.values():
            member = FormerMember(
                user_id=user.id, deleted_org=org.id, org_name=org.name, org_slug=org.slug
            )
            if user.id in closing:
                member.email, member.password_hash = user.email, user.password_hash
            former.append(member)
        await self._former_members.add(former)
        await self._ownership.of_users(closing).delete_all()
