from uuid import UUID

from pydantic import BaseModel

from crawlyard.actions.platform import Platform
from crawlyard.api.access import LoggedIn, ThePlatform
from crawlyard.api.routing import public_router
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.members import Role
from crawlyard.storage.records import Window

router = public_router("users", "/users")
MAX_ORGS_LISTED = 10_000


class UserOrgOut(BaseModel):
    id: UUID
    name: str
    slug: str
    default: bool
    role: Role


class UserOut(BaseModel):
    id: UUID
    name: str
    email: str
    is_superuser: bool
    is_verified: bool
    orgs: list[UserOrgOut]


async def user_out(platform: Platform, user: User) -> UserOut:
    roles = None if user.is_superuser else await platform.members.roles_of_user(user.id)
    orgs = await platform.orgs.page(roles, Window(size=MAX_ORGS_LISTED))
    return UserOut(
        **user.model_dump(),
        orgs=[
            UserOrgOut(**org.model_dump(), role=Role.SUPERUSER if roles is None else roles[org.id])
            for org in orgs.entries
        ],
    )


@router.get("/me")
async def get_me(user: LoggedIn, platform: ThePlatform) -> UserOut:
    return await user_out(platform, user)
