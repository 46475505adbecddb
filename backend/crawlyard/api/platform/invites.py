from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from pydantic import Field

from crawlyard.actions.accounts import invites
from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.invites import InviteService
from crawlyard.actions.transactions import Transactions
from crawlyard.api.access import Caller, LoggedIn, Owner
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.auth import Address
from crawlyard.api.platform.members import AddressAndRole, Removed
from crawlyard.api.platform.org_models import OrgOut, orgs_out
from crawlyard.api.platform.replies import Added
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.accounts.users import UserStore
from crawlyard.domain.orgs.invites import Invite, InviteStore
from crawlyard.domain.orgs.members import MemberStore, Role
from crawlyard.domain.orgs.store import OrgStore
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
async def get_invite(
    token: str,
    email: str,
    invite_store: Use[InviteStore],
    member_store: Use[MemberStore],
    org_store: Use[OrgStore],
    user_store: Use[UserStore],
) -> InviteOut:
    return await _look_up(
        invite_store, member_store, org_store, user_store, token, email.strip().lower()
    )


@router.get("/users/me/invite/{token}")
async def get_my_invite(
    token: str,
    user: LoggedIn,
    invite_store: Use[InviteStore],
    member_store: Use[MemberStore],
    org_store: Use[OrgStore],
    user_store: Use[UserStore],
) -> InviteOut:
    return await _look_up(invite_store, member_store, org_store, user_store, token, user.email)


@router.get("/users/invites")
async def list_all_invites(
    caller: Caller,
    window: Paging,
    invite_store: Use[InviteStore],
    org_store: Use[OrgStore],
    authentication: Use[Authentication],
) -> Paged[InviteOut]:
    if await authentication.roles_of(caller) is not None:
        raise Forbidden("not_allowed", "This needs the superuser role.")
    found = await invite_store.page_of_all_orgs(window)
    return paged(await _invites_out(org_store, found.entries), found.total, window)


@router.post("/orgs/invite-accept/{token}")
async def accept_invite(
    token: str,
    user: LoggedIn,
    member_store: Use[MemberStore],
    org_store: Use[OrgStore],
    user_store: Use[UserStore],
    invite_service: Use[InviteService],
) -> Joined:
    org_id, role = await invite_service.accept_invite(user, token)
    return Joined(
        org=(await orgs_out(member_store, user_store, [(await org_store.get(org_id), role)]))[0]
    )


@router.post("/orgs/{oid}/invite")
async def invite_user(
    body: AddressAndRole, actor: Owner, invite_service: Use[InviteService]
) -> Invited:
    """The token in the reply is for passing on. Only the mailed one confirms the address."""
    actor.audited.update(body.model_dump())
    inviter = invites.Inviter(actor.user_id, actor.name, actor.email)
    sent = await invite_service.invite(actor.org, body.email, Role(body.role), inviter)
    invited: Literal["new_user", "existing_user"] = (
        "existing_user" if sent.has_account else "new_user"
    )
    return Invited(invited=invited, token=sent.token, link=sent.link)


@router.get("/orgs/{oid}/invites")
async def list_invites(
    actor: Owner, window: Paging, invite_store: Use[InviteStore], org_store: Use[OrgStore]
) -> Paged[InviteOut]:
    found = await invite_store.page(actor.org_id, window)
    return paged(await _invites_out(org_store, found.entries), found.total, window)


@router.post("/orgs/{oid}/invites/delete")
async def delete_invite(
    body: Address, actor: Owner, transactions: Use[Transactions], invite_store: Use[InviteStore]
) -> InvitesRemoved:
    actor.audited.update(email=body.email)
    # In a transaction, so that the count is right even across a failover.
    count = await transactions.run(lambda: invite_store.delete(actor.org_id, body.email))
    if not count:
        raise NotFound("invite_not_found", "This address has no invitation.")
    return InvitesRemoved(count=count)


async def _look_up(
    invite_store: InviteStore,
    member_store: MemberStore,
    org_store: OrgStore,
    user_store: UserStore,
    token: str,
    email: str,
) -> InviteOut:
    invite = await invite_store.by_token(token, email)
    out = (await _invites_out(org_store, [invite]))[0]
    out.first_org_admin = await member_store.owners(invite.org_id) == 0
    user = await user_store.find_by_email(email)
    out.unconfirmed_account = bool(user and not user.is_verified and invite.proves_address(token))
    return out


async def _invites_out(org_store: OrgStore, found: Sequence[Invite]) -> list[InviteOut]:
    orgs = await org_store.by_id({invite.org_id for invite in found})
    shown = [InviteOut.model_validate(invite) for invite in found]
    for out in shown:
        if org := orgs.get(out.org_id):
            out.org_name, out.org_slug = org.name, org.slug
    return shown
