"""Adds an organisation's members, changes their roles and removes them."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.accounts.delegation import Delegation
from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.invites import InviteStore
from crawlyard.domain.orgs.members import MemberStore, Role, require_member_role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Invalid, NotFound


@dataclass
class MemberService:
    _transactions: Transactions
    _invites: InviteStore
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore
    _audit: AuditLog
    _delegation: Delegation

    async def add(
        self, actor: Actor, email: str, name: str | None, password: str, role: Role
    ) -> User:
        """Adds a member without an invitation.

        An address that has no account gets a verified one. An existing account keeps its password.
        """
        actor.require(Role.SUPERUSER)
        require_member_role(role)
        hashed = await hash_password(password)

        async def write() -> User:
            await self._orgs.lock(actor.org_id)
            user = await self._users.find_by_email(email)
            if user is None:
                user = User(email=email, name=name or email, password_hash=hashed, is_verified=True)
                await self._users.add(user)
            elif not user.is_verified:  # Anyone can give their account another's address.
                raise Invalid(
                    "user_already_exists",
                    "An account has this address, but has not confirmed it. Send an invitation.",
                )
            await self._members.add(actor.org_id, user.id, role)
            return user

        return await self._audit.change(actor, "add_user", write, email=email, role=role)

    async def change_role(self, actor: Actor, email: str, role: Role) -> None:
        """Changes a member's role, and lowers their keys and invitations with it."""
        actor.require(Role.OWNER)
        require_member_role(role)

        async def write() -> None:
            await self._orgs.lock(actor.org_id)  # Or two owners could demote each other.
            user = await self._users.find_by_email(email)
            if user is None:
                raise Invalid("No user found for specified e-mail")
            if user.id == actor.user_id:
                raise Invalid("Can't change own role!")
            before = await self._members.role(actor.org_id, user.id)
            if before is None:
                raise Invalid("no_such_user", "This user is not a member.")
            if role < Role.OWNER:
                await self._keep_last_owner(actor.org_id, before)
            await self._members.set_role(actor.org_id, user.id, role)
            lowered = await self._limit(actor.org_id, user, role)
            await self._audit.record(actor, "change_role", email=email, role=role, **lowered)

        await self._transactions.run(write)

    async def remove(self, actor: Actor, email: str) -> None:
        """Removes a member, and ends their keys and invitations."""
        actor.require(Role.OWNER)

        async def write() -> None:
            await self._orgs.lock(actor.org_id)  # Or two owners could remove each other.
            user = await self._users.find_by_email(email)
            role = await self._members.role(actor.org_id, user.id) if user else None
            if user is None or role is None:
                raise NotFound("no_such_org_user", "This user is not a member.")
            await self._keep_last_owner(actor.org_id, role)
            await self._members.remove(actor.org_id, user.id)
            await self._invites.delete(actor.org_id, user.email)  # It would let them back in.
            ended = await self._limit(actor.org_id, user, None)
            await self._audit.record(actor, "remove_member", email=email, **ended)

        await self._transactions.run(write)

    async def _keep_last_owner(self, org_id: UUID, losing: Role) -> None:
        if losing is Role.OWNER and await self._members.owners(org_id) == 1:
            raise Invalid(
                "Can't remove only owner from org",
                "An organisation's last owner stays. Make someone else an owner first.",
            )

    async def _limit(self, org_id: UUID, user: User, role: Role | None) -> dict[str, int]:
        if user.is_superuser:  # Their access does not come from being a member.
            return {}
        return await self._delegation.limit_what_was_made(org_id, user.id, role)
