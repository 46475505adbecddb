"""Checks passwords, begins and ends logins, and reads the tokens that a login gives."""

import asyncio
import secrets
from dataclasses import dataclass

from crawlyard.actions.accounts.password_resets import PasswordResets
from crawlyard.domain.accounts.former_members import FormerMemberStore
from crawlyard.domain.accounts.logins import EndedLogins, Login
from crawlyard.domain.accounts.passwords import password_matches
from crawlyard.domain.accounts.throttle import MAX_FAILURES, LoginThrottle, confirmation_key
from crawlyard.domain.accounts.tokens import issue_token, read_token
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.audit.store import AuditEntry, AuditStore
from crawlyard.domain.orgs.members import MemberStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Invalid, Throttled, Unauthenticated
from crawlyard.keys import Keys
from crawlyard.settings import Settings


@dataclass
class Logins:
    _keys: Keys
    _settings: Settings
    _audit_entries: AuditStore
    _ended_logins: EndedLogins
    _former_members: FormerMemberStore
    _login_throttle: LoginThrottle
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore
    _password_resets: PasswordResets

    async def check_password(self, email: str, password: str, refusal: str) -> User:
        """Finds the user who has this address and password, or raises `refusal`.

        Each anonymous call that takes a password comes here, so none escapes the throttle.
        """
        email = email.strip().lower()
        throttle = self._login_throttle
        user = await self._users.find_by_email(email)
        closed = None if user else await self._former_members.find_closed_account(email)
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
            await self._audit_wrong_password(user)
            if failures == MAX_FAILURES:
                await self._password_resets.send_link(user)
        raise Invalid(refusal, "The email address or the password is wrong.")

    async def confirm_password(self, user: User, password: str) -> None:
        """Checks the password of someone who is logged in.

        Failures are counted apart from those of logins, which any stranger can lock.
        """
        key, throttle = confirmation_key(user), self._login_throttle
        # Counted first, or a burst of guesses would all get in before the first had failed.
        if await throttle.record_failure(key) > MAX_FAILURES:
            raise _throttled()
        if not await password_matches(password, user.password_hash):
            await self._audit_wrong_password(user)
            raise Invalid("invalid_current_password", "The current password is wrong.")
        await throttle.clear(key)

    def login_token(self, user: User, continuing: Login | None = None) -> str:
        """The first token of a new login, or a further one of the login that it continues."""
        return issue_token(
            self._keys,
            "btrix:auth",
            self._token_seconds(),
            sub=str(user.id),
            sid=continuing.id if continuing else secrets.token_hex(12),
            jti=secrets.token_hex(12),
            epoch=user.session_epoch,
        )

    def login_of(self, token: str, *, may_be_expired: bool = False) -> Login:
        claims = read_token(self._keys, "btrix:auth", token, may_be_expired=may_be_expired)
        if claims is None:
            raise invalid_token()
        return Login.from_claims(claims)

    async def user_of(self, login: Login) -> User:
        """Finds the login's user, unless the login has ended."""
        user, logged_out = await asyncio.gather(
            self._users.find(login.user_id), self._ended_logins.has(login)
        )
        if user is None:
            lost = await self._former_members.of_user(login.user_id)
            raise invalid_token(lost[0].notice) if lost else invalid_token()
        if logged_out or not login.outlived_password_changes(user):
            raise invalid_token("This login has ended. Log in again.")
        return user

    async def log_out(self, login: Login) -> None:
        await self._ended_logins.add(login, self._token_seconds())

    async def _audit_wrong_password(self, user: User) -> None:
        """Logs a wrong password in the user's organisations, or the superuser's default one."""
        org_ids = set(await self._members.roles_of_user(user.id))
        if user.is_superuser and (default := await self._orgs.find_default()):
            org_ids.add(default.id)
        for org_id in org_ids:
            await self._audit_entries.count_hourly(
                AuditEntry(org_id=org_id, action="failed_login", actor_id=user.id, actor=user.email)
            )

    def _token_seconds(self) -> int:
        return self._settings.token_lifetime_minutes * 60


def _throttled() -> Throttled:
    return Throttled(
        "too_many_login_attempts",
        f"After {MAX_FAILURES} wrong passwords, wait an hour or reset the password.",
    )


def invalid_token(message: str = "The token is not valid, or has expired.") -> Unauthenticated:
    return Unauthenticated("invalid_credentials", message)
