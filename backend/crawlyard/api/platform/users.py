"""Routes for a user's own account, and the superuser's list of unsent mail."""

from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard.actions.accounts.mail import Mail
from crawlyard.actions.accounts.own_account import OwnAccount
from crawlyard.api.access import LoggedIn, Superuser, TheLogin
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.replies import Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.members import Role
from crawlyard.protocol.wire import Email, Name, Text, Timestamp, WireModel

router = public_router("users", "/users")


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


async def user_out(account: OwnAccount, user: User) -> UserOut:
    orgs = [UserOrgOut(**org.model_dump(), role=role) for org, role in await account.orgs(user)]
    return UserOut(**user.model_dump(), orgs=orgs)


@router.get("/me")
async def get_me(user: LoggedIn, account: Use[OwnAccount]) -> UserOut:
    return await user_out(account, user)


@router.get("/me/deleted-orgs")
async def list_my_deleted_orgs(user: LoggedIn, account: Use[OwnAccount]) -> list[DeletedOrgOut]:
    """The user's organisations that were deleted in the last 90 days, the latest first."""
    return [DeletedOrgOut.model_validate(it) for it in await account.deleted_orgs(user)]


@router.patch("/me")
async def update_me(body: UserChange, user: LoggedIn, account: Use[OwnAccount]) -> Updated:
    """A new `email` needs the current `password`, and is unconfirmed."""
    await account.change_details(user, body.name, body.email, body.password)
    return Updated()


@router.put("/me/password-change")
async def change_my_password(
    body: PasswordChange, user: LoggedIn, login: TheLogin, account: Use[OwnAccount]
) -> Updated:
    """Ends every token but the one that is sent here."""
    await account.change_password(user, login, body.email, body.password, body.new_password)
    return Updated()


@router.get("/unsent-mail")
async def list_unsent_mail(
    user: Superuser, window: Paging, mail: Use[Mail]
) -> Paged[UnsentMailOut]:
    """Mail that the server refused, with its answer. Without a server, the links wait here."""
    found = await mail.unsent(user, window)
    shown = (UnsentMailOut(**it.model_dump(), link=link) for it, link in found.entries)
    return paged(shown, found.total, window)
