"""Confirms that an account's holder reads the mail of its address."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.accounts.mail import Letter, Mail
from crawlyard.domain.accounts.mail_limit import MailLimit
from crawlyard.domain.accounts.tokens import LINK_SECONDS, issue_token, read_token
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.errors import Invalid
from crawlyard.keys import Keys


@dataclass
class EmailVerification:
    _keys: Keys
    _mail_limit: MailLimit
    _users: UserStore
    _mail: Mail

    async def request(self, email: str) -> None:
        if user := await self._users.find_by_email(email):
            await self.send_link(user)

    async def send_link(self, user: User) -> None:
        _refuse_if_verified(user)
        if not await self._mail_limit.allows(f"verify {user.id} {user.email}", LINK_SECONDS):
            return
        token = issue_token(
            self._keys, "btrix:verify", LINK_SECONDS, user_id=str(user.id), email=user.email
        )
        text = (
            "A Crawlyard account has this address. If you chose its password, confirm the address "
            "with this link within an hour. If you did not, do not use the link: you can take the "
            "account over with 'Forgot your password?' on the login page."
        )
        link = self._mail.link_to("/verify", token=token)
        await self._mail.post(Letter(user.email, "Confirm your address", text, link, LINK_SECONDS))

    async def verify(self, token: str) -> None:
        claims = read_token(self._keys, "btrix:verify", token)
        user = await self._users.find(UUID(claims["user_id"])) if claims else None
        if not user or not claims or claims["email"] != user.email:
            raise Invalid("verify_user_bad_token", "The link is not valid, or has expired.")
        _refuse_if_verified(user)
        await self._users.update_if_unchanged(user, is_verified=True)


def _refuse_if_verified(user: User) -> None:
    if user.is_verified:
        raise Invalid("verify_user_already_verified", "This address is already confirmed.")
