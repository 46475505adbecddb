"""Lets someone who reads an account's mail choose a new password for it."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.accounts.delegation import Delegation
from crawlyard.actions.accounts.mail import Letter, Mail
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.accounts.mail_limit import MailLimit
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.throttle import LoginThrottle
from crawlyard.domain.accounts.tokens import LINK_SECONDS, issue_token, read_token
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.members import MemberStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Conflict, Invalid
from crawlyard.keys import Keys


@dataclass
class PasswordResets:
    _keys: Keys
    _transactions: Transactions
    _login_throttle: LoginThrottle
    _mail_limit: MailLimit
    _members: MemberStore
    _orgs: OrgStore
    _users: UserStore
    _delegation: Delegation
    _mail: Mail

    async def request(self, email: str) -> None:
        """Mails a link if the address has an account, and does not say whether it has."""
        if user := await self._users.find_by_email(email):
            await self.send_link(user)

    async def send_link(self, user: User) -> None:
        stamp = self._stamp(user)
        if not await self._mail_limit.allows(f"reset {stamp}", LINK_SECONDS):
            # Those already sent still work, and a refusal would show that the account exists.
            return
        token = issue_token(
            self._keys, "btrix:reset", LINK_SECONDS, user_id=str(user.id), stamp=stamp
        )
        text = (
            "To choose a new Crawlyard password, use this link within an hour. "
            "Otherwise, ignore this."
        )
        link = self._mail.link_to("/reset-password", token=token)
        await self._mail.post(Letter(user.email, "Reset your password", text, link, LINK_SECONDS))

    async def reset(self, token: str, password: str) -> None:
        claims = read_token(self._keys, "btrix:reset", token)
        user = await self._users.find(UUID(claims["user_id"])) if claims else None
        used = Invalid("reset_password_bad_token", "The link has been used, or has expired.")
        if not user or not claims or claims["stamp"] != self._stamp(user):
            raise used
        hashed = await hash_password(password)
        try:
            await self._transactions.run(lambda: self.hand_to_addressee(user, hashed))
        except Conflict:
            raise used from None

    async def hand_to_addressee(self, user: User, password_hash: str) -> None:
        """Gives an account to someone who has shown that they read its mail.

        If the address was not confirmed, someone else may have held the account until now, so the
        keys and invitations that were made with it end too. Call it in a transaction.
        """
        await self._users.set_password(user, password_hash, is_verified=True)
        await self._login_throttle.clear(user.email)
        if not user.is_verified:
            for org_id in await self._members.roles_of_user(user.id):
                await self._orgs.lock(org_id)
                await self._delegation.limit_what_was_made(org_id, user.id, None)

    def _stamp(self, user: User) -> str:
        """Ties a token to the password that it replaces, so that it works once."""
        return self._keys.sign("reset-stamp", f"{user.email} {user.password_hash}")[:24]
