"""Logging in and out, and the tokens that a login gives."""

import asyncio
import secrets

from crawlyard.actions.accounts.passwords import send_reset_link
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.passwords import password_matches
from crawlyard.domain.accounts.throttle import MAX_FAILURES, confirmation_key
from crawlyard.domain.accounts.tokens import issue_token, read_token
from crawlyard.domain.accounts.users import User
from crawlyard.domain.audit.store import AuditEntry
from crawlyard.errors import Invalid, Throttled, Unauthenticated


async def check_password(platform: Platform, email: str, password: str, refusal: str) -> User:
    """Each anonymous route that takes a password comes here, so none escapes the throttle."""
    email = email.strip().lower()
    throttle = platform.login_throttle
    user = await platform.users.find_by_email(email)
    closed = None if user else await platform.former_members.find_closed_account(email)
    account = user or closed
    right = not await throttle.is_locked(email) and await password_matches(
        password, account.password_hash if account else None
    )
    # Asked again, or a burst of guesses would all get in before the first had failed.
    if right and not await throttle.is_locked(email):
        if closed:
            raise Invalid("org_deleted", closed.notice)
        if user:
            await throttle.clear(email)
            return user
    failures = await throttle.record_failure(email)
    if failures > MAX_FAILURES:
        raise _throttled()
    if user:
        await _audit_wrong_password(platform, user)
        if failures == MAX_FAILURES:
            await send_reset_link(platform, user)
    raise Invalid(refusal, "The email address or the password is wrong.")


async def confirm_password(platform: Platform, user: User, password: str) -> None:
    """For someone who is logged in. Counted apart from logins, which any stranger can lock."""
    key, throttle = confirmation_key(user), platform.login_throttle
    # Counted first, or a burst of guesses would all get in before the first had failed.
    if await throttle.record_failure(key) > MAX_FAILURES:
        raise _throttled()
    if not await password_matches(password, user.password_hash):
        await _audit_wrong_password(platform, user)
        raise Invalid("invalid_current_password", "The current password is wrong.")
    await throttle.clear(key)


async def _audit_wrong_password(platform: Platform, user: User) -> None:
    """Tells the user's organisations. The default one stands in for those of the superuser."""
    org_ids = set(await platform.members.roles_of_user(user.id))
    if user.is_superuser and (default := await platform.orgs.find_default()):
        org_ids.add(default.id)
    for org_id in org_ids:
        await platform.audit.count_hourly(
            AuditEntry(org_id=org_id, action="failed_login", actor_id=user.id, actor=user.email)
        )


def _throttled() -> Throttled:
    return Throttled(
        "too_many_login_attempts",
        f"After {MAX_FAILURES} wrong passwords, wait an hour or reset the password.",
    )


def login_token(platform: Platform, user: User, continuing: Login | None = None) -> str:
    """The first token of a new login, or a further one of the login that it continues."""
    return issue_token(
        platform.keys,
        "btrix:auth",
        _token_seconds(platform),
        sub=str(user.id),
        sid=continuing.id if continuing else secrets.token_hex(12),
        jti=secrets.token_hex(12),
        epoch=user.session_epoch,
    )


def login_of(platform: Platform, token: str, *, may_be_expired: bool = False) -> Login:
    claims = read_token(platform.keys, "btrix:auth", token, may_be_expired=may_be_expired)
    if claims is None:
        raise invalid_token()
    return Login.from_claims(claims)


async def user_of(platform: Platform, login: Login) -> User:
    """Refuses a login that has ended."""
    user, logged_out = await asyncio.gather(
        platform.users.find(login.user_id), platform.ended_logins.has(login)
    )
    if user is None:
        lost = await platform.former_members.of_user(login.user_id)
        raise invalid_token(lost[0].notice) if lost else invalid_token()
    if logged_out or not login.outlived_password_changes(user):
        raise invalid_token("This login has ended. Log in again.")
    return user


async def log_out(platform: Platform, login: Login) -> None:
    await platform.ended_logins.add(login, _token_seconds(platform))


def invalid_token(message: str = "The token is not valid, or has expired.") -> Unauthenticated:
    return Unauthenticated("invalid_credentials", message)


def _token_seconds(platform: Platform) -> int:
    return platform.settings.token_lifetime_minutes * 60
