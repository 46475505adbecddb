from typing import Annotated

from fastapi import Form
from pydantic import BaseModel

from crawlyard.actions.platform import Platform
from crawlyard.api.access import LoggedIn, ThePlatform
from crawlyard.api.platform.users import UserOut, user_out
from crawlyard.api.routing import public_router
from crawlyard.domain.accounts.passwords import password_matches
from crawlyard.domain.accounts.tokens import issue_token
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Invalid

router = public_router("auth", "/auth")


class Session(BaseModel):
    access_token: str
    token_type: str = "bearer"
    user_info: UserOut


@router.post("/jwt/login")
async def login(
    username: Annotated[str, Form(max_length=320)],
    password: Annotated[str, Form(max_length=1000)],
    platform: ThePlatform,
) -> Session:
    user = await platform.users.find_by_email(username)
    if not await password_matches(password, user.password_hash if user else None) or not user:
        raise Invalid("login_bad_credentials", "The email address or the password is wrong.")
    return await _session(platform, user)


@router.post("/jwt/refresh")
async def refresh(user: LoggedIn, platform: ThePlatform) -> Session:
    return await _session(platform, user)


async def _session(platform: Platform, user: User) -> Session:
    seconds = platform.settings.token_lifetime_minutes * 60
    token = issue_token(platform.keys, "btrix:auth", seconds, sub=str(user.id))
    return Session(access_token=token, user_info=await user_out(platform, user))
