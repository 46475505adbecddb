"""Routes for sending, reading, accepting and withdrawing invitations."""

from typing import Literal
from uuid import UUID

from pydantic import Field

from crawlyard.actions.accounts.invites import InviteService, ListedInvite, OpenedInvite
from crawlyard.actions.orgs.service import OrgService
from crawlyard.api.access import Caller, LoggedIn, Owner
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.auth import Address
from crawlyard.api.platform.members import AddressAndRole, Removed
from crawlyard.api.platform.org_models import OrgOut, org_out
from crawlyard.api.platform.replies import Added
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.members import Role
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
async def get_invite(token: str, email: str, invites: Use[InviteService]) -> InviteOut:
    return _opened_out(await invites.look_up(token, email))


@router.get("/users/me/invite/{token}")
async def get_my_invite(token: str, user: LoggedIn, invites: Use[InviteService]) -> InviteOut:
    return _opened_out(await invites.look_up(token, user.email))


@router.get("/users/invites")
async def list_all_invites(
    caller: Caller, window: Paging, invites: Use[InviteService]
) -> Paged[InviteOut]:
    found = await invites.page_of_all_orgs(caller, window)
    return paged(map(_invite_out, found.entries), found.total, window)


@router.post("/orgs/invite-accept/{token}")
async def accept_invite(
    token: str, user: LoggedIn, invites: Use[InviteService], orgs: Use[OrgService]
) -> Joined:
    member = await invites.accept(user, token)
    return Joined(org=org_out(await orgs.get(member)))


@router.post("/orgs/{oid}/invite")
async def invite_user(body: AddressAndRole, actor: Owner, invites: Use[InviteService]) -> Invited:
    """The token in the reply is for passing on. Only the mailed one confirms the address."""
    sent = await invites.invite(actor, body.email, Role(body.role))
    return Invited(
        invited="existing_user" if sent.has_account else "new_user",
        token=sent.token,
        link=sent.link,
    )


@router.get("/orgs/{oid}/invites")
async def list_invites(
    actor: Owner, window: Paging, invites: Use[InviteService]
) -> Paged[InviteOut]:
    found = await invites.page(actor, window)
    return paged(map(_invite_out, found.entries), found.total, window)


@router.post("/orgs/{oid}/invites/delete")
async def delete_invite(body: Address, actor: Owner, invites: Use[InviteService]) -> InvitesRemoved:
    return InvitesRemoved(count=await invites.delete(actor, body.email))


def _invite_out(listed: ListedInvite) -> InviteOut:
    out = InviteOut.model_validate(listed.invite)
    if listed.org:
        out.org_name, out.org_slug = listed.org.name, listed.org.slug
    return out


def _opened_out(opened: OpenedInvite) -> InviteOut:
    out = _invite_out(opened)
    out.first_org_admin = opened.org_has_no_owner
    out.unconfirmed_account = opened.can_take_over_account
    return out
