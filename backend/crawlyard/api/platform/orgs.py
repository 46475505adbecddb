from collections.abc import Sequence
from typing import Annotated
from uuid import UUID

from pydantic import StringConstraints

from crawlyard.actions.platform import Platform
from crawlyard.api.access import LoggedIn, Superuser, ThePlatform, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.replies import Added
from crawlyard.api.routing import public_router
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.naming import choose_slug
from crawlyard.domain.orgs.org import Org
from crawlyard.protocol.wire import Name, Timestamp, WireModel

router = public_router("orgs", "/orgs")


class OrgName(WireModel):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    slug: Name | None = None


class OrgAdded(Added):
    id: UUID


class MemberOut(WireModel):
    role: Role
    name: str
    email: str


class OrgOut(WireModel):
    id: UUID
    name: str
    slug: str
    created: Timestamp
    default: bool
    users: dict[UUID, MemberOut] = {}
    bytes_stored: int
    bytes_stored_crawls: int


async def orgs_out(platform: Platform, orgs: Sequence[tuple[Org, Role]]) -> list[OrgOut]:
    members = await platform.members.roles_in([org.id for org, role in orgs if role >= Role.OWNER])
    users = await platform.users.by_id(user for roles in members.values() for user in roles)
    shown = [OrgOut.model_validate(org) for org, _ in orgs]
    for out in shown:
        out.users = {
            user_id: MemberOut(role=role, name=users[user_id].name, email=users[user_id].email)
            for user_id, role in members.get(out.id, {}).items()
        }
    return shown


@router.get("")
async def list_orgs(user: LoggedIn, window: Sorting, platform: ThePlatform) -> Paged[OrgOut]:
    roles = None if user.is_superuser else await platform.members.roles_of_user(user.id)
    orgs = await platform.orgs.page(roles, window)
    seen = [(org, Role.SUPERUSER if roles is None else roles[org.id]) for org in orgs.entries]
    return paged(await orgs_out(platform, seen), orgs.total, window)


@router.post("/create")
async def create_org(body: OrgName, _: Superuser, platform: ThePlatform) -> OrgAdded:
    org = Org(name=body.name, slug=choose_slug(body.name, body.slug))
    await platform.orgs.add(org)
    return OrgAdded(id=org.id)


@router.get("/{oid}")
async def get_org(member: Viewer, platform: ThePlatform) -> OrgOut:
    return (await orgs_out(platform, [(member.org, member.role)]))[0]
