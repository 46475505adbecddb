from typing import Literal

from crawlyard.actions.add_member import add_member
from crawlyard.api.access import SuperuserInOrg, ThePlatform
from crawlyard.api.platform.replies import Added
from crawlyard.api.routing import public_router
from crawlyard.domain.orgs.members import Role
from crawlyard.protocol.wire import Email, Name, WireModel

router = public_router("members", "/orgs/{oid}")
MemberRole = Literal[10, 20, 40]


class NewMember(WireModel):
    email: Email
    password: str
    name: Name | None = None
    role: MemberRole


@router.post("/add-user")
async def add_user(body: NewMember, member: SuperuserInOrg, platform: ThePlatform) -> Added:
    await add_member(platform, member.org_id, body.email, body.name, body.password, Role(body.role))
    return Added()
