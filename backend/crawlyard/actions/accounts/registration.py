"""Lets a newcomer make an account, by invitation or where registration is open."""

from dataclasses import dataclass

from crawlyard.actions.accounts.invites import InviteService
from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.accounts.password_resets import PasswordResets
from crawlyard.actions.accounts.verify_email import EmailVerification
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.accounts.passwords import hash_password, password_matches
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.invites import InviteStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Invalid
from crawlyard.settings import Settings


@dataclass
class Registrations:
    _settings: Settings
    _transactions: Transactions
    _invites: InviteStore
    _orgs: OrgStore
    _users: UserStore
    _email_verification: EmailVerification
    _invite_service: InviteService
    _logins: Logins
    _password_resets: PasswordResets

    async def register(
        self, email: str, password: str, name: str | None, token: str | None
    ) -> User:
        """Makes an account, or joins with the one that the address has, and returns it.

        A mailed token outranks an account that has not confirmed the address: with a password
        that is not that account's, it takes the account over, as a reset link would.
        """
        if not token and not self._settings.registration_enabled:
            raise Invalid("invite_token_required", "Registration here is by invitation only.")
        proven = bool(token and (await self._invites.by_token(token, email)).proves_address(token))
        existing = await self._users.find_by_email(email)
        takes_over = False
        if existing is None:
            user = User(
                email=email, name=name or email, password_hash=await hash_password(password)
            )
        elif existing.is_verified or not proven:
            user = await self._logins.check_password(email, password, "invalid_current_password")
        elif takes_over := not await password_matches(password, existing.password_hash):
            new = {"name": name or email, "password_hash": await hash_password(password)}
            user = existing.model_copy(update=new)
        else:
            user = existing

        async def write() -> None:
            if existing is None:
                await self._users.add(user)
            elif takes_over:
                await self._password_resets.hand_to_addressee(existing, user.password_hash)
                await self._users.update_if_unchanged(user, name=user.name)
            if token:
                await self._invite_service.accept(user, token)
            elif default := await self._orgs.find_default():
                await self._invite_service.join(default.id, user, Role.CRAWLER)
            else:
                raise Invalid("invite_token_required", "There is no default organisation to join.")
            if not user.is_verified and not proven:
                await self._email_verification.send_link(user)

        await self._transactions.run(write)
        return user.model_copy(update={"is_verified": user.is_verified or proven})
