"""Invites people to an organisation, and lets them join it."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.accounts.delegation import Delegation
from crawlyard.actions.accounts.mail import Letter, Mail
from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.roles import Caller
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.invites import INVITE_SECONDS, Invite, InviteStore, invite_id
from crawlyard.domain.orgs.members import MemberStore, Role, require_member_role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Forbidden, Invalid, NotFound
from crawlyard.storage.records import Listing, Window


@dataclass(frozen=True)
class SentInvite:
    """What the inviter is given to pass on."""

    token: str
    link: str
    has_account: bool


@dataclass(frozen=True)
class ListedInvite:
    invite: Invite
    org: Org | None
    """None if the organisation has just been deleted."""


@dataclass(frozen=True)
class OpenedInvite(ListedInvite):
    """What the holder of an invitation's token is told before accepting it."""

    org_has_no_owner: bool
    can_take_over_account: bool


@dataclass
class InviteService:
    _transactions: Transactions
    _invites: InviteStore
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore
    _audit: AuditLog
    _delegation: Delegation
    _mail: Mail

    async def invite(self, actor: Actor, email: str, role: Role) -> SentInvite:
        actor.require(Role.OWNER)
        require_member_role(role)
        org = actor.org
        if email == actor.email:
            raise Invalid("Can't invite ourselves!", "That is your own address.")
        user = await self._users.find_by_email(email)
        if user and await self._members.role(org.id, user.id):
            raise Invalid(
                "User already a member of this organization.", "This person is a member already."
            )
        token, mailed_token = str(uuid4()), str(uuid4())
        pending = Invite(
            id=invite_id(token),
            mailed_id=invite_id(mailed_token),
            org_id=org.id,
            email=email,
            role=role,
            inviter_id=actor.user_id,
            inviter_name=actor.name,
            inviter_email=actor.email,
        )
        text = f"{actor.name} invites you to {org.name} on Crawlyard. The link is good for 7 days."
        # An unconfirmed account may be a stranger's, to which the addressee cannot log in.
        mailed_link = self._link(mailed_token, email, logs_in=bool(user and user.is_verified))
        letter = Letter(email, f"Join {org.name}", text, mailed_link, INVITE_SECONDS)

        async def write() -> None:
            await self._delegation.lock_as_owner(actor)
            if not await self._invites.add(pending):
                code = (
                    "user_already_invited_to_org" if user else "This user has already been invited"
                )
                raise Forbidden(code, "Delete the earlier invitation to send a new one.")
            await self._mail.post(letter)

        await self._audit.change(actor, "invite_user", write, email=email, role=role)
        return SentInvite(token, self._link(token, email, logs_in=bool(user)), bool(user))

    async def delete(self, actor: Actor, email: str) -> int:
        """Withdraws an address's invitations, and returns how many there were."""
        actor.require(Role.OWNER)

        async def write() -> int:
            if count := await self._invites.delete(actor.org_id, email):
                return count
            raise NotFound("invite_not_found", "This address has no invitation.")

        return await self._audit.change(actor, "delete_invite", write, email=email)

    async def page(self, actor: Actor, window: Window) -> Listing[ListedInvite]:
        actor.require(Role.OWNER)
        return await self._with_orgs(await self._invites.page(actor.org_id, window))

    async def page_of_all_orgs(self, caller: Caller, window: Window) -> Listing[ListedInvite]:
        if not (isinstance(caller, User) and caller.is_superuser):
            raise Forbidden("not_allowed", "This needs the superuser role.")
        return await self._with_orgs(await self._invites.page_of_all_orgs(window))

    async def look_up(self, token: str, email: str) -> OpenedInvite:
        email = email.strip().lower()
        invite = await self._invites.by_token(token, email)
        user = await self._users.find_by_email(email)
        is_unconfirmed = user is not None and not user.is_verified
        return OpenedInvite(
            invite,
            await self._orgs.find(invite.org_id),
            org_has_no_owner=await self._members.owners(invite.org_id) == 0,
            can_take_over_account=is_unconfirmed and invite.proves_address(token),
        )

    async def accept(self, user: User, token: str) -> Actor:
        """Uses up an invitation, and returns the user as the member that they now are."""

        async def write() -> Actor:
            pending = await self._invites.by_token(token, user.email)
            await self._invites.delete(pending.org_id, user.email)
            member = await self.join(pending.org_id, user, pending.role)
            if pending.proves_address(token):
                await self._users.update_if_unchanged(user, is_verified=True)
            return member

        return await self._transactions.run(write)

    async def join(self, org_id: UUID, user: User, role: Role) -> Actor:
        """Makes a member of a user who was let in. Call it in a transaction."""
        member = Actor(await self._orgs.lock(org_id), role, user.id, user.name, user.email)
        await self._members.add(org_id, user.id, role)
        await self._audit.record(member, "join_org", role=role)
        return member

    async def _with_orgs(self, found: Listing[Invite]) -> Listing[ListedInvite]:
        orgs = await self._orgs.by_id({it.org_id for it in found.entries})
        return Listing([ListedInvite(it, orgs.get(it.org_id)) for it in found.entries], found.total)

    def _link(self, token: str, email: str, *, logs_in: bool) -> str:
        path = f"/invite/accept/{token}" if logs_in else f"/join/{token}"
        return self._mail.link_to(path, email=email)
