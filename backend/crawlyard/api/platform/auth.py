from typing import Annotated

from fastapi import Form
from pydantic import BaseModel

from crawlyard.actions.accounts import invites, passwords, verify_email
from crawlyard.actions.accounts.log_in import check_password, log_out, login_token
from crawlyard.actions.platform import Platform
from crawlyard.api.access import LoggedIn, TheLogin, ThePlatform
from crawlyard.api.platform.replies import Success
from crawlyard.api.platform.users import UserOut, user_out
from crawlyard.api.routing import public_router
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.users import User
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
    platform: ThePlatform,
) -> Session:
    user = await check_password(platform, username, password, "login_bad_credentials")
    return await _session(platform, user)


@router.post("/jwt/refresh")
async def refresh(user: LoggedIn, current: TheLogin, platform: ThePlatform) -> Session:
    return await _session(platform, user, current)


@router.post("/jwt/logout")
async def logout(current: TheLogin, platform: ThePlatform) -> Success:
    """Ends this login: the token that it began with, and all that were refreshed from that."""
    await log_out(platform, current)
    return Success()


@router.post("/register", status_code=201)
async def register(body: Registration, platform: ThePlatform) -> UserOut:
    user = await invites.register(platform, body.email, body.password, body.name, body.invite_token)
    return await user_out(platform, user)


@router.post("/forgot-password", status_code=202)
async def forgot_password(body: Address, platform: ThePlatform) -> Success:
    if user := await platform.users.find_by_email(body.email):
        await passwords.send_reset_link(platform, user)
    return Success()


@router.post("/reset-password")
async def reset_password(body: PasswordReset, platform: ThePlatform) -> Success:
    await passwords.reset_password(platform, body.token, body.password)
    return Success()


@router.post("/request-verify-token", status_code=202)
async def request_verify_token(body: Address, platform: ThePlatform) -> Success:
    if user := await platform.users.find_by_email(body.email):
        await verify_email.send_verification_link(platform, user)
    return Success()


@router.post("/verify")
async def verify(body: LinkToken, platform: ThePlatform) -> Success:
    await verify_email.verify_email(platform, body.token)
    return Success()


async def _session(platform: Platform, user: User, continuing: Login | None = None) -> Session:
    token = login_token(platform, user, continuing)
    return Session(access_token=token, user_info=await user_out(platform, user))
