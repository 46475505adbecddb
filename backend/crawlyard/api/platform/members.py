from typing import Literal

from crawlyard.actions.accounts.members import MemberService
from crawlyard.api.access import Owner, SuperuserInOrg
from crawlyard.api.platform.auth import Address
from crawlyard.api.platform.replies import Added, Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.members import Role
from crawlyard.protocol.wire import Name, Text, WireModel

router = public_router("members", "/orgs/{oid}")
MemberRole = Literal[10, 20, 40]


class AddressAndRole(Address):
    role: MemberRole


class NewMember(AddressAndRole):
    password: Text
    name: Name | None = None


class Removed(WireModel):
    removed: bool = True


@router.post("/add-user")
async def add_user(
    body: NewMember, actor: SuperuserInOrg, member_service: Use[MemberService]
) -> Added:
    actor.audited.update(email=body.email, role=body.role)
    await member_service.add_member(
        actor.org_id, body.email, body.name, body.password, Role(body.role)
    )
    return Added()


@router.patch("/user-role")
async def change_role(
    body: AddressAndRole, actor: Owner, member_service: Use[MemberService]
) -> Updated:
    actor.audited.update(body.model_dump())
    lowered = await member_service.change_role(
        actor.org_id, body.email, Role(body.role), actor.user_id
    )
    actor.audited.update(lowered)
    return Updated()


@router.post("/remove")
async def remove_member(body: Address, actor: Owner, member_service: Use[MemberService]) -> Removed:
    actor.audited.update(email=body.email)
    ended = await member_service.remove_member(actor.org_id, body.email)
    actor.audited.update(ended)
    return Removed()
