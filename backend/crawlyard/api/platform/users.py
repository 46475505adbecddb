from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard.actions.accounts.details import change_details
from crawlyard.actions.accounts.log_in import confirm_password
from crawlyard.actions.accounts.passwords import change_password
from crawlyard.actions.platform import Platform
from crawlyard.api.access import LoggedIn, Superuser, TheLogin, ThePlatform, roles_of
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.replies import Updated
from crawlyard.api.routing import public_router
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Invalid
from crawlyard.protocol.wire import Email, Name, Text, Timestamp, WireModel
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


class DeletedOrgOut(WireModel):
    org_slug: str
    notice: str


class UserChange(WireModel):
    email: Email | None = None
    name: Name | None = None
    password: Text | None = None


class PasswordChange(WireModel):
    email: Email
    password: Text
    new_password: Text


class UnsentMailOut(WireModel):
    to: str
    subject: str
    link: str | None = Field(description="Only where there is no mail server.")
    expires: Timestamp = Field(description="When this entry goes, and with it any `link`.")
    error: str | None = Field(description="Why the mail server did not take it.")
    last_attempt: Timestamp | None
    next_attempt: Timestamp | None = Field(description="Null if it is not tried again.")


async def user_out(platform: Platform, user: User) -> UserOut:
    roles = await roles_of(platform, user)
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


@router.get("/me/deleted-orgs")
async def list_my_deleted_orgs(user: LoggedIn, platform: ThePlatform) -> list[DeletedOrgOut]:
    """The user's organisations that were deleted in the last 90 days, the latest first."""
    lost = await platform.former_members.of_user(user.id)
    return [DeletedOrgOut.model_validate(it) for it in lost]


@router.patch("/me")
async def update_me(body: UserChange, user: LoggedIn, platform: ThePlatform) -> Updated:
    """A new `email` needs the current `password`, and is unconfirmed."""
    await change_details(platform, user, body.name, body.email, body.password)
    return Updated()


@router.put("/me/password-change")
async def change_my_password(
    body: PasswordChange, user: LoggedIn, login: TheLogin, platform: ThePlatform
) -> Updated:
    """Ends every token but the one that is sent here."""
    if body.email != user.email:
        raise Invalid("invalid_current_password", "The email address is not this account's.")
    await confirm_password(platform, user, body.password)
    await change_password(platform, user, body.new_password, login)
    return Updated()


@router.get("/unsent-mail")
async def list_unsent_mail(
    _: Superuser, window: Paging, platform: ThePlatform
) -> Paged[UnsentMailOut]:
    """Mail that the server refused, with its answer. Without a server, the links wait here."""
    found = await platform.unsent_mail.page(window)
    shown = (
        UnsentMailOut(
            **mail.model_dump(),
            link=mail.encrypted_link and platform.keys.decrypt(mail.encrypted_link),
        )
        for mail in found.entries
    )
    return paged(shown, found.total, window)
