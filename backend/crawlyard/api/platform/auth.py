from typing import Annotated

from fastapi import Form
from pydantic import BaseModel

from crawlyard.actions.accounts.authentication import Authentication
from crawlyard.actions.accounts.invites import InviteService
from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.accounts.passwords import Passwords
from crawlyard.actions.accounts.verify_email import EmailVerification
from crawlyard.api.access import LoggedIn, TheLogin
from crawlyard.api.platform.replies import Success
from crawlyard.api.platform.users import UserOut, user_out
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.protocol.wire import Email, Name, Text, WireModel

router = public_router("auth", "/auth")


class Session(BaseModel):
    access_token: str
    token_type: str = "bearer"
    user_info: UserOut


class Address(WireModel):
    email: Email


class Registration(Address):
    password: Text
    name: Name | None = None
    invite_token: Name | None = None


class LinkToken(WireModel):
    token: Text


class PasswordReset(LinkToken):
    password: Text


@router.post("/jwt/login")
async def login(
    username: Annotated[str, Form(max_length=320)],
    password: Annotated[str, Form(max_length=1000)],
    org_store: Use[OrgStore],
    authentication: Use[Authentication],
    logins: Use[Logins],
) -> Session:
    user = await logins.check_password(username, password, "login_bad_credentials")
    return await _session(org_store, authentication, logins, user)


@router.post("/jwt/refresh")
async def refresh(
    user: LoggedIn,
    current: TheLogin,
    org_store: Use[OrgStore],
    authentication: Use[Authentication],
    logins: Use[Logins],
) -> Session:
    return await _session(org_store, authentication, logins, user, current)


@router.post("/jwt/logout")
async def logout(current: TheLogin, logins: Use[Logins]) -> Success:
    """Ends this login: the token that it began with, and all that were refreshed from that."""
    await logins.log_out(current)
    return Success()


@router.post("/register", status_code=201)
async def register(
    body: Registration,
    org_store: Use[OrgStore],
    authentication: Use[Authentication],
    invite_service: Use[InviteService],
) -> UserOut:
    user = await invite_service.register(body.email, body.password, body.name, body.invite_token)
    return await user_out(org_store, authentication, user)


@router.post("/forgot-password", status_code=202)
async def forgot_password(
    body: Address, user_store: Use[UserStore], passwords: Use[Passwords]
) -> Success:
    if user := await user_store.find_by_email(body.email):
        await passwords.send_reset_link(user)
    return Success()


@router.post("/reset-password")
async def reset_password(body: PasswordReset, passwords: Use[Passwords]) -> Success:
    await passwords.reset_password(body.token, body.password)
    return Success()


@router.post("/request-verify-token", status_code=202)
async def request_verify_token(
    body: Address, user_store: Use[UserStore], email_verification: Use[EmailVerification]
) -> Success:
    if user := await user_store.find_by_email(body.email):
        await email_verification.send_verification_link(user)
    return Success()


@router.post("/verify")
async def verify(body: LinkToken, email_verification: Use[EmailVerification]) -> Success:
    await email_verification.verify_email(body.token)
    return Success()


async def _session(
    org_store: OrgStore,
    authentication: Authentication,
    logins: Logins,
    user: User,
    continuing: Login | None = None,
) -> Session:
    token = logins.login_token(user, continuing)
    return Session(access_token=token, user_info=await user_out(org_store, authentication, user))
