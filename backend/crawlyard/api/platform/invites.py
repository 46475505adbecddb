from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from pydantic import Field

from crawlyard.actions.accounts import invites
from crawlyard.actions.platform import Platform
from crawlyard.api.access import Caller, LoggedIn, Owner, ThePlatform, roles_of
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.auth import Address
from crawlyard.api.platform.members import AddressAndRole, Removed
from crawlyard.api.platform.org_models import OrgOut, orgs_out
from crawlyard.api.platform.replies import Added
from crawlyard.api.routing import public_router
from crawlyard.domain.orgs.invites import Invite
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Forbidden, NotFound
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("invites")


class InviteOut(WireModel):
    created: Timestamp
    inviter_email: str
    inviter_name: str
    org_id: UUID = Field(alias="oid")
    org_name: str | None = None
    org_slug: str | None = None
    role: Role
    email: str
    first_org_admin: bool | None = None
    unconfirmed_account: bool | None = None
    """Whether the address has an account that this token can take over."""


class Invited(WireModel):
    invited: Literal["new_user", "existing_user"]
    token: str
    link: str


class Joined(Added):
    org: OrgOut


class InvitesRemoved(Removed):
    count: int


@router.get("/users/invite/{token}")
async def get_invite(token: str, email: str, platform: ThePlatform) -> InviteOut:
    return await _look_up(platform, token, email.strip().lower())


@router.get("/users/me/invite/{token}")
async def get_my_invite(token: str, user: LoggedIn, platform: ThePlatform) -> InviteOut:
    return await _look_up(platform, token, user.email)


@router.get("/users/invites")
async def list_all_invites(
    caller: Caller, window: Paging, platform: ThePlatform
) -> Paged[InviteOut]:
    if await roles_of(platform, caller) is not None:
        raise Forbidden("not_allowed", "This needs the superuser role.")
    found = await platform.invites.page_of_all_orgs(window)
    return paged(await _invites_out(platform, found.entries), found.total, window)


@router.post("/orgs/invite-accept/{token}")
async def accept_invite(token: str, user: LoggedIn, platform: ThePlatform) -> Joined:
    org_id, role = await invites.accept_invite(platform, user, token)
    return Joined(org=(await orgs_out(platform, [(await platform.orgs.get(org_id), role)]))[0])


@router.post("/orgs/{oid}/invite")
async def invite_user(body: AddressAndRole, member: Owner, platform: ThePlatform) -> Invited:
    """The token in the reply is for passing on. Only the mailed one confirms the address."""
    member.audited.update(body.model_dump())
    inviter = invites.Inviter(member.user_id, member.name, member.email)
    sent = await invites.invite(platform, member.org, body.email, Role(body.role), inviter)
    invited: Literal["new_user", "existing_user"] = (
        "existing_user" if sent.has_account else "new_user"
    )
    return Invited(invited=invited, token=sent.token, link=sent.link)


@router.get("/orgs/{oid}/invites")
async def list_invites(member: Owner, window: Paging, platform: ThePlatform) -> Paged[InviteOut]:
    found = await platform.invites.page(member.org_id, window)
    return paged(await _invites_out(platform, found.entries), found.total, window)


@router.post("/orgs/{oid}/invites/delete")
async def delete_invite(body: Address, member: Owner, platform: ThePlatform) -> InvitesRemoved:
    member.audited.update(email=body.email)
    # In a transaction, so that the count is right even across a failover.
    count = await platform.transaction(lambda: platform.invites.delete(member.org_id, body.email))
    if not count:
        raise NotFound("invite_not_found", "This address has no invitation.")
    return InvitesRemoved(count=count)


async def _look_up(platform: Platform, token: str, email: str) -> InviteOut:
    invite = await platform.invites.by_token(token, email)
    out = (await _invites_out(platform, [invite]))[0]
    out.first_org_admin = await platform.members.owners(invite.org_id) == 0
    user = await platform.users.find_by_email(email)
    out.unconfirmed_account = bool(user and not user.is_verified and invite.proves_address(token))
    return out


async def _invites_out(platform: Platform, found: Sequence[Invite]) -> list[InviteOut]:
    orgs = await platform.orgs.by_id({invite.org_id for invite in found})
    shown = [InviteOut.model_validate(invite) for invite in found]
    for out in shown:
        if org := orgs.get(out.org_id):
            out.org_name, out.org_slug = org.name, org.slug
    return shown
