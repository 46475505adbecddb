"""How people come to join an organisation."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.accounts.log_in import check_password
from crawlyard.actions.accounts.mail import Letter, link_to, post_letter
from crawlyard.actions.accounts.verify_email import send_verification_link
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.users import User
from crawlyard.domain.audit.store import AuditEntry
from crawlyard.domain.orgs.invites import INVITE_SECONDS, Invite, invite_id
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.errors import Forbidden, Invalid


@dataclass(frozen=True)
class Invitation:
    token: str
    link: str
    has_account: bool


async def invite(
    platform: Platform, org: Org, email: str, role: Role, inviter_name: str, inviter_email: str
) -> Invitation:
    if email == inviter_email:
        raise Invalid("Can't invite ourselves!", "That is your own address.")
    user = await platform.users.find_by_email(email)
    if user and await platform.members.role(org.id, user.id):
        raise Invalid(
            "User already a member of this organization.", "This person is a member already."
        )
    token = str(uuid4())
    link = link_to(platform, f"/invite/accept/{token}" if user else f"/join/{token}", email=email)
    pending = Invite(
        id=invite_id(token),
        org_id=org.id,
        email=email,
        role=role,
        inviter_name=inviter_name,
        inviter_email=inviter_email,
    )

    async def write() -> None:
        if not await platform.invites.add(pending):
            code = "user_already_invited_to_org" if user else "This user has already been invited"
            raise Forbidden(code, "Delete the earlier invitation to send a new one.")
        text = (
            f"{inviter_name} invites you to {org.name} on Crawlyard. The link is good for 7 days."
        )
        await post_letter(platform, Letter(email, f"Join {org.name}", text, link, INVITE_SECONDS))

    await platform.transaction(write)
    return Invitation(token, link, user is not None)


async def accept_invite(platform: Platform, user: User, token: str) -> tuple[UUID, Role]:
    async def write() -> tuple[UUID, Role]:
        pending = await platform.invites.by_token(token, user.email)
        await platform.invites.delete(pending.org_id, user.email)
        await _join(platform, pending.org_id, user, pending.role)
        return pending.org_id, pending.role

    return await platform.transaction(write)


async def register(
    platform: Platform, email: str, password: str, name: str | None, token: str | None
) -> User:
    if token:
        await platform.invites.by_token(token, email)
    elif not platform.settings.registration_enabled:
        raise Invalid("invite_token_required", "Registration here is by invitation only.")
    existing = await platform.users.find_by_email(email)
    if existing:
        user = await check_password(platform, email, password, "invalid_current_password")
    else:
        hashed = await hash_password(password)
        user = User(email=email, name=name or email, password_hash=hashed, is_verified=bool(token))

    async def write() -> None:
        if not existing:
            await platform.users.add(user)
        if token:
            await accept_invite(platform, user, token)
            return
        default = await platform.orgs.find_default()
        if default is None:
            raise Invalid("invite_token_required", "There is no default organisation to join.")
        await _join(platform, default.id, user, Role.CRAWLER)
        if not user.is_verified:
            await send_verification_link(platform, user)

    await platform.transaction(write)
    return user


async def _join(platform: Platform, org_id: UUID, user: User, role: Role) -> None:
    await platform.orgs.lock(org_id)
    await platform.members.add(org_id, user.id, role)
    details = {"role": int(role)}
    await platform.audit.add(
        AuditEntry(
            org_id=org_id, action="join_org", actor_id=user.id, actor=user.email, details=details
        )
    )
