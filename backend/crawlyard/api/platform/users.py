from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.accounts.passwords import Passwords
from crawlyard.api.access import LoggedIn, Superuser, TheLogin
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.platform.replies import Updated
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.accounts.former_members import FormerMemberStore
from crawlyard.domain.accounts.unsent_mail import UnsentMailStore
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Invalid
from crawlyard.keys import Keys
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


async def user_out(org_store: OrgStore, authentication: Authentication, user: User) -> UserOut:
    roles = await authentication.roles_of(user)
    orgs = await org_store.page(roles, Window(size=MAX_ORGS_LISTED))
    return UserOut(
        **user.model_dump(),
        orgs=[
            UserOrgOut(**org.model_dump(), role=Role.SUPERUSER if roles is None else roles[org.id])
            for org in orgs.entries
        ],
    )


@router.get("/me")
async def get_me(
    user: LoggedIn, org_store: Use[OrgStore], authentication: Use[Authentication]
) -> UserOut:
    return await user_out(org_store, authentication, user)


@router.get("/me/deleted-orgs")
async def list_my_deleted_orgs(
    user: LoggedIn, former_member_store: Use[FormerMemberStore]
) -> list[DeletedOrgOut]:
    """The user's organisations that were deleted in the last 90 days, the latest first."""
    lost = await former_member_store.of_user(user.id)
    return [DeletedOrgOut.model_validate(it) for it in lost]


@router.patch("/me")
async def update_me(body: UserChange, user: LoggedIn, logins: Use[Logins]) -> Updated:
    """A new `email` needs the current `password`, and is unconfirmed."""
    await logins.change_details(user, body.name, body.email, body.password)
    return Updated()


@router.put("/me/password-change")
async def change_my_password(
    body: PasswordChange,
    user: LoggedIn,
    login: TheLogin,
    logins: Use[Logins],
    passwords: Use[Passwords],
) -> Updated:
    """Ends every token but the one that is sent here."""
    if body.email != user.email:
        raise Invalid("invalid_current_password", "The email address is not this account's.")
    await logins.confirm_password(user, body.password)
    await passwords.change_password(user, body.new_password, login)
    return Updated()


@router.get("/unsent-mail")
async def list_unsent_mail(
    _: Superuser, window: Paging, keys: Use[Keys], unsent_mail_store: Use[UnsentMailStore]
) -> Paged[UnsentMailOut]:
    """Mail that the server refused, with its answer. Without a server, the links wait here."""
    found = await unsent_mail_store.page(window)
    shown = (
        UnsentMailOut(
            **mail.model_dump(),
            link=mail.encrypted_link and keys.decrypt(mail.encrypted_link),
        )
        for mail in found.entries
    )
    return paged(shown, found.total, window)
