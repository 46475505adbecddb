"""Routes for adding an organisation's members, changing their roles and removing them."""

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
async def add_user(body: NewMember, actor: SuperuserInOrg, members: Use[MemberService]) -> Added:
    await members.add(actor, body.email, body.name, body.password, Role(body.role))
    return Added()


@router.patch("/user-role")
async def change_role(body: AddressAndRole, actor: Owner, members: Use[MemberService]) -> Updated:
    await members.change_role(actor, body.email, Role(body.role))
    return Updated()


@router.post("/remove")
async def remove_member(body: Address, actor: Owner, members: Use[MemberService]) -> Removed:
    await members.remove(actor, body.email)
    return Removed()
