"""How people come to join an organisation."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.accounts.delegation import lock_as_owner
from crawlyard.actions.accounts.log_in import check_password
from crawlyard.actions.accounts.mail import Letter, link_to, post_letter
from crawlyard.actions.accounts.passwords import hand_to_addressee
from crawlyard.actions.accounts.verify_email import send_verification_link
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import hash_password, password_matches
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


@dataclass(frozen=True)
class Inviter:
    id: UUID
    name: str
    email: str


async def invite(
    platform: Platform, org: Org, email: str, role: Role, inviter: Inviter
) -> Invitation:
    if email == inviter.email:
        raise Invalid("Can't invite ourselves!", "That is your own address.")
    user = await platform.users.find_by_email(email)
    if user and await platform.members.role(org.id, user.id):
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
    text = f"{inviter.name} invites you to {org.name} on Crawlyard. The link is good for 7 days."
    # An account that is not confirmed may be a stranger's, which the addressee cannot log in to.
    mailed_link = _link(platform, mailed_token, email, logs_in=bool(user and user.is_verified))
    letter = Letter(email, f"Join {org.name}", text, mailed_link, INVITE_SECONDS)

    async def write() -> None:
        await lock_as_owner(platform, org.id, inviter.id)
        if not await platform.invites.add(pending):
            code = "user_already_invited_to_org" if user else "This user has already been invited"
            raise Forbidden(code, "Delete the earlier invitation to send a new one.")
        await post_letter(platform, letter)

    await platform.transaction(write)
    return Invitation(token, _link(platform, token, email, logs_in=bool(user)), bool(user))


def _link(platform: Platform, token: str, email: str, *, logs_in: bool) -> str:
    path = f"/invite/accept/{token}" if logs_in else f"/join/{token}"
    return link_to(platform, path, email=email)


async def accept_invite(platform: Platform, user: User, token: str) -> tuple[UUID, Role]:
    async def write() -> tuple[UUID, Role]:
        pending = await platform.invites.by_token(token, user.email)
        await platform.invites.delete(pending.org_id, user.email)
        await _join(platform, pending.org_id, user, pending.role)
        if pending.proves_address(token):
            await platform.users.update_if_unchanged(user, is_verified=True)
        return pending.org_id, pending.role

    return await platform.transaction(write)


async def register(
    platform: Platform, email: str, password: str, name: str | None, token: str | None
) -> User:
    """Makes an account, or joins with the one that the address has, and returns it.

    A mailed token outranks an account that has not confirmed the address: with a password that is
    not that account's, it takes the account over, as a reset link would.
    """
    if not token and not platform.settings.registration_enabled:
        raise Invalid("invite_token_required", "Registration here is by invitation only.")
    proven = bool(token and (await platform.invites.by_token(token, email)).proves_address(token))
    existing = await platform.users.find_by_email(email)
    takes_over = False
    if existing is None:
        user = User(email=email, name=name or email, password_hash=await hash_password(password))
    elif existing.is_verified or not proven:
        user = await check_password(platform, email, password, "invalid_current_password")
    elif takes_over := not await password_matches(password, existing.password_hash):
        new = {"name": name or email, "password_hash": await hash_password(password)}
        user = existing.model_copy(update=new)
    else:
        user = existing

    async def write() -> None:
        if existing is None:
            await platform.users.add(user)
        elif takes_over:
            await hand_to_addressee(platform, existing, user.password_hash)
            await platform.users.update_if_unchanged(user, name=user.name)
        if token:
            await accept_invite(platform, user, token)
        elif default := await platform.orgs.find_default():
            await _join(platform, default.id, user, Role.CRAWLER)
        else:
            raise Invalid("invite_token_required", "There is no default organisation to join.")
        if not user.is_verified and not proven:
            await send_verification_link(platform, user)

    await platform.transaction(write)
    return user.model_copy(update={"is_verified": user.is_verified or proven})


async def _join(platform: Platform, org_id: UUID, user: User, role: Role) -> None:
    await platform.orgs.lock(org_id)
    await platform.members.add(org_id, user.id, role)
    details = {"role": int(role)}
    await platform.audit.add(
        AuditEntry(
            org_id=org_id, action="join_org", actor_id=user.id, actor=user.email, details=details
        )
    )
