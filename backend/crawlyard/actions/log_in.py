"""Logins, and the tokens that they give."""

from uuid import UUID

from crawlyard.actions.passwords import send_reset_link
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import password_matches
from crawlyard.domain.accounts.throttle import MAX_FAILURES
from crawlyard.domain.accounts.tokens import issue_token, read_token
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Invalid, Throttled


async def check_password(platform: Platform, email: str, password: str, refusal: str) -> User:
    """Every route that takes a password comes through here, so that none escapes the throttle."""
    email = email.strip().lower()
    throttle = platform.login_throttle
    user = await platform.users.find_by_email(email)
    right = not await throttle.is_locked(email) and await password_matches(
        password, user.password_hash if user else None
    )
    # Asked again, or a burst of guesses would all get in before the first had failed.
    if user and right and not await throttle.is_locked(email):
        await throttle.clear(email)
        return user
    failures = await throttle.record_failure(email)
    if user and failures == MAX_FAILURES:
        await send_reset_link(platform, user)
    if failures > MAX_FAILURES:
        raise Throttled(
            "too_many_login_attempts",
            f"After {MAX_FAILURES} wrong passwords, wait an hour or reset the password.",
        )
    raise Invalid(refusal, "The email address or the password is wrong.")


def login_token(platform: Platform, user: User) -> str:
    seconds = platform.settings.token_lifetime_minutes * 60
    return issue_token(
        platform.keys, "btrix:auth", seconds, sub=str(user.id), epoch=user.session_epoch
    )


async def user_of_token(platform: Platform, token: str) -> User | None:
    claims = read_token(platform.keys, "btrix:auth", token)
    user = await platform.users.find(UUID(claims["sub"])) if claims else None
    return user if user and claims and claims["epoch"] == user.session_epoch else None
