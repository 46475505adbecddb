"""Logins, and the tokens that they give."""

from uuid import UUID

from crawlyard.actions.accounts.passwords import send_reset_link
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import password_matches
from crawlyard.domain.accounts.throttle import MAX_FAILURES, confirmation_key
from crawlyard.domain.accounts.tokens import issue_token, read_token
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Invalid, Throttled


async def check_password(platform: Platform, email: str, password: str, refusal: str) -> User:
    """Each anonymous route that takes a password comes here, so none escapes the throttle."""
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
        raise _throttled()
    raise Invalid(refusal, "The email address or the password is wrong.")


async def confirm_password(platform: Platform, user: User, password: str) -> None:
    """For someone who is logged in. Counted apart from logins, which any stranger can lock."""
    key, throttle = confirmation_key(user), platform.login_throttle
    # Counted first, or a burst of guesses would all get in before the first had failed.
    if await throttle.record_failure(key) > MAX_FAILURES:
        raise _throttled()
    if not await password_matches(password, user.password_hash):
        raise Invalid("invalid_current_password", "The current password is wrong.")
    await throttle.clear(key)


def _throttled() -> Throttled:
    return Throttled(
        "too_many_login_attempts",
        f"After {MAX_FAILURES} wrong passwords, wait an hour or reset the password.",
    )


def login_token(platform: Platform, user: User) -> str:
    seconds = platform.settings.token_lifetime_minutes * 60
    return issue_token(
        platform.keys, "btrix:auth", seconds, sub=str(user.id), epoch=user.session_epoch
    )


async def user_of_token(platform: Platform, token: str) -> User | None:
    claims = read_token(platform.keys, "btrix:auth", token)
    user = await platform.users.find(UUID(claims["sub"])) if claims else None
    return user if user and claims and claims["epoch"] == user.session_epoch else None
