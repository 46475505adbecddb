"""Routes for logging in and out, registering, and the links that are sent by mail."""

from typing import Annotated

from fastapi import Form
from pydantic import BaseModel

from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.accounts.own_account import OwnAccount
from crawlyard.actions.accounts.password_resets import PasswordResets
from crawlyard.actions.accounts.registration import Registrations
from crawlyard.actions.accounts.verify_email import EmailVerification
from crawlyard.api.access import LoggedIn, TheLogin
from crawlyard.api.platform.replies import Success
from crawlyard.api.platform.users import UserOut, user_out
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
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
    logins: Use[Logins],
    account: Use[OwnAccount],
) -> Session:
    user = await logins.check_password(username, password, "login_bad_credentials")
    return Session(access_token=logins.login_token(user), user_info=await user_out(account, user))


@router.post("/jwt/refresh")
async def refresh(
    user: LoggedIn, current: TheLogin, logins: Use[Logins], account: Use[OwnAccount]
) -> Session:
    token = logins.login_token(user, current)
    return Session(access_token=token, user_info=await user_out(account, user))


@router.post("/jwt/logout")
async def logout(current: TheLogin, logins: Use[Logins]) -> Success:
    """Ends this login: the token that it began with, and all that were refreshed from that."""
    await logins.log_out(current)
    return Success()


@router.post("/register", status_code=201)
async def register(
    body: Registration, registrations: Use[Registrations], account: Use[OwnAccount]
) -> UserOut:
    user = await registrations.register(body.email, body.password, body.name, body.invite_token)
    return await user_out(account, user)


@router.post("/forgot-password", status_code=202)
async def forgot_password(body: Address, resets: Use[PasswordResets]) -> Success:
    await resets.request(body.email)
    return Success()


@router.post("/reset-password")
async def reset_password(body: PasswordReset, resets: Use[PasswordResets]) -> Success:
    await resets.reset(body.token, body.password)
    return Success()


@router.post("/request-verify-token", status_code=202)
async def request_verify_token(body: Address, verification: Use[EmailVerification]) -> Success:
    await verification.request(body.email)
    return Success()


@router.post("/verify")
async def verify(body: LinkToken, verification: Use[EmailVerification]) -> Success:
    await verification.verify(body.token)
    return Success()
