from typing import Literal

from crawlyard.actions.accounts import members
from crawlyard.api.access import Owner, SuperuserInOrg, ThePlatform
from crawlyard.api.platform.auth import Address
from crawlyard.api.platform.replies import Added, Updated
from crawlyard.api.routing import public_router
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
async def add_user(body: NewMember, member: SuperuserInOrg, platform: ThePlatform) -> Added:
    member.audited.update(email=body.email, role=body.role)
    await members.add_member(
        platform, member.org_id, body.email, body.name, body.password, Role(body.role)
    )
    return Added()


@router.patch("/user-role")
async def change_role(body: AddressAndRole, member: Owner, platform: ThePlatform) -> Updated:
    member.audited.update(body.model_dump())
    lowered = await members.change_role(
        platform, member.org_id, body.email, Role(body.role), member.user_id
    )
    member.audited.update(lowered)
    return Updated()


@router.post("/remove")
async def remove_member(body: Address, member: Owner, platform: ThePlatform) -> Removed:
    member.audited.update(email=body.email)
    ended = await members.remove_member(platform, member.org_id, body.email)
    member.audited.update(ended)
    return Removed()
