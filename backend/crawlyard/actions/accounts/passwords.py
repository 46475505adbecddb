"""Changing and resetting passwords."""

from uuid import UUID

from crawlyard.actions.accounts.mail import Letter, link_to, post_letter
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.tokens import LINK_SECONDS, issue_token, read_token
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Invalid


async def change_password(platform: Platform, user: User, password: str) -> None:
    await platform.users.update(user.id, password_hash=await hash_password(password))
    await platform.login_throttle.clear(user.email)


async def send_reset_link(platform: Platform, user: User) -> None:
    stamp = _stamp(platform, user)
    if not await platform.mail_limit.allows(f"reset {stamp}", LINK_SECONDS):
        return  # Those already sent still work, and a refusal would show that the account exists.
    token = issue_token(
        platform.keys, "btrix:reset", LINK_SECONDS, user_id=str(user.id), stamp=stamp
    )
    text = (
        "To choose a new Crawlyard password, use this link within an hour. Otherwise, ignore this."
    )
    link = link_to(platform, "/reset-password", token=token)
    await post_letter(platform, Letter(user.email, "Reset your password", text, link, LINK_SECONDS))


async def reset_password(platform: Platform, token: str, password: str) -> None:
    claims = read_token(platform.keys, "btrix:reset", token)
    user = await platform.users.find(UUID(claims["user_id"])) if claims else None
    usable = user and claims and claims["stamp"] == _stamp(platform, user)
    if not (
        user and usable and await platform.users.reset_password(user, await hash_password(password))
    ):
        raise Invalid("reset_password_bad_token", "The link has been used, or has expired.")
    await platform.login_throttle.clear(user.email)


def _stamp(platform: Platform, user: User) -> str:
    """Ties a token to the password that it replaces, so that it works once."""
    return platform.keys.sign("reset-stamp", f"{user.email} {user.password_hash}")[:24]
