"""How people come to join an organisation."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.accounts.delegation import Delegation
from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.accounts.mail import Letter, Mail
from crawlyard.actions.accounts.passwords import Passwords
from crawlyard.actions.accounts.verify_email import EmailVerification
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.accounts.passwords import hash_password, password_matches
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.audit.store import AuditEntry, AuditStore
from crawlyard.domain.orgs.invites import INVITE_SECONDS, Invite, InviteStore, invite_id
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Forbidden, Invalid
from crawlyard.settings import Settings


@dataclass(frozen=True)
class Invitation:
    token: str
    link: str
    has_account: bool


@dataclass(frozen=True)
class Inviter:
    id: UUID
    name: str
    email: str


@dataclass
class InviteService:
    _settings: Settings
    _transactions: Transactions
    _audit: AuditStore
    _invites: InviteStore
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore
    _delegation: Delegation
    _email_verification: EmailVerification
    _logins: Logins
    _mail: Mail
    _passwords: Passwords

    async def invite(self, org: Org, email: str, role: Role, inviter: Inviter) -> Invitation:
        if email == inviter.email:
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
            inviter_id=inviter.id,
            inviter_name=inviter.name,
            inviter_email=inviter.email,
        )
        text = (
            f"{inviter.name} invites you to {org.name} on Crawlyard. The link is good for 7 days."
        )
        # An account that is not confirmed may be a stranger's, which the addressee cannot log in
        # to.
        mailed_link = self._link(mailed_token, email, logs_in=bool(user and user.is_verified))
        letter = Letter(email, f"Join {org.name}", text, mailed_link, INVITE_SECONDS)

        async def write() -> None:
            await self._delegation.lock_as_owner(org.id, inviter.id)
            if not await self._invites.add(pending):
                code = (
                    "user_already_invited_to_org" if user else "This user has already been invited"
                )
                raise Forbidden(code, "Delete the earlier invitation to send a new one.")
            await self._mail.post_letter(letter)

        await self._transactions.run(write)
        return Invitation(token, self._link(token, email, logs_in=bool(user)), bool(user))

    async def accept_invite(self, user: User, token: str) -> tuple[UUID, Role]:
        async def write() -> tuple[UUID, Role]:
            pending = await self._invites.by_token(token, user.email)
            await self._invites.delete(pending.org_id, user.email)
            await self._join(pending.org_id, user, pending.role)
            if pending.proves_address(token):
                await self._users.update_if_unchanged(user, is_verified=True)
            return pending.org_id, pending.role

        return await self._transactions.run(write)

    async def register(
        self, email: str, password: str, name: str | None, token: str | None
    ) -> User:
        """Makes an account, or joins with the one that the address has, and returns it.

        A mailed token outranks an account that has not confirmed the address: with a password
        that is not that account's, it takes the account over, as a reset link would.
        """
        if not token and not self._settings.registration_enabled:
            raise Invalid("invite_token_required", "Registration here is by invitation only.")
        proven = bool(token and (await self._invites.by_token(token, email)).proves_address(token))
        existing = await self._users.find_by_email(email)
        takes_over = False
        if existing is None:
            user = User(
                email=email, name=name or email, password_hash=await hash_password(password)
            )
        elif existing.is_verified or not proven:
            user = await self._logins.check_password(email, password, "invalid_current_password")
        elif takes_over := not await password_matches(password, existing.password_hash):
            new = {"name": name or email, "password_hash": await hash_password(password)}
            user = existing.model_copy(update=new)
        else:
            user = existing

        async def write() -> None:
            if existing is None:
                await self._users.add(user)
            elif takes_over:
                await self._passwords.hand_to_addressee(existing, user.password_hash)
                await self._users.update_if_unchanged(user, name=user.name)
            if token:
                await self.accept_invite(user, token)
            elif default := await self._orgs.find_default():
                await self._join(default.id, user, Role.CRAWLER)
            else:
                raise Invalid("invite_token_required", "There is no default organisation to join.")
            if not user.is_verified and not proven:
                await self._email_verification.send_verification_link(user)

        await self._transactions.run(write)
        return user.model_copy(update={"is_verified": user.is_verified or proven})

    def _link(self, token: str, email: str, *, logs_in: bool) -> str:
        path = f"/invite/accept/{token}" if logs_in else f"/join/{token}"
        return self._mail.link_to(path, email=email)

    async def _join(self, org_id: UUID, user: User, role: Role) -> None:
        await self._orgs.lock(org_id)
        await self._members.add(org_id, user.id, role)
        details = {"role": int(role)}
        await self._audit.add(
            AuditEntry(
                org_id=org_id,
                action="join_org",
                actor_id=user.id,
                actor=user.email,
                details=details,
            )
        )
