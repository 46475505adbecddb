"""Changing and resetting passwords."""

from uuid import UUID

from crawlyard.actions.accounts.delegation import limit_what_was_made
from crawlyard.actions.accounts.mail import Letter, link_to, post_letter
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.tokens import LINK_SECONDS, issue_token, read_token
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Conflict, Invalid


async def change_password(platform: Platform, user: User, password: str, login: Login) -> None:
    """Ends every token but the one in use, as a thief may have refreshed a copy of that one."""
    await platform.users.set_password(user, await hash_password(password), login.token_id)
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
    used = Invalid("reset_password_bad_token", "The link has been used, or has expired.")
    if not user or not claims or claims["stamp"] != _stamp(platform, user):
        raise used
    hashed = await hash_password(password)
    try:
        await platform.transaction(lambda: hand_to_addressee(platform, user, hashed))
    except Conflict:
        raise used from None


async def hand_to_addressee(platform: Platform, user: User, password_hash: str) -> None:
    """Gives an account to someone who has shown that they read its mail. Call it in a transaction.

    If the address was not confirmed, someone else may have held the account until now, so the keys
    and invitations that were made with it end too.
    """
    await platform.users.set_password(user, password_hash, is_verified=True)
    await platform.login_throttle.clear(user.email)
    if not user.is_verified:
        for org_id in await platform.members.roles_of_user(user.id):
            await platform.orgs.lock(org_id)
            await limit_what_was_made(platform, org_id, user.id, None)


def _stamp(platform: Platform, user: User) -> str:
    """Ties a token to the password that it replaces, so that it works once."""
    return platform.keys.sign("reset-stamp", f"{user.email} {user.password_hash}")[:24]
