"""Shows a logged-in user their own account, and lets them change it."""

from dataclasses import dataclass

from crawlyard.actions.accounts.logins import Logins
from crawlyard.actions.roles import Roles
from crawlyard.domain.accounts.former_members import FormerMember, FormerMemberStore
from crawlyard.domain.accounts.logins import Login
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.throttle import LoginThrottle
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.errors import Invalid
from crawlyard.storage.records import Window

MAX_ORGS_LISTED = 10_000


@dataclass
class OwnAccount:
    _former_members: FormerMemberStore
    _login_throttle: LoginThrottle
    _users: UserStore
    _logins: Logins
    _roles: Roles

    async def orgs(self, user: User) -> list[tuple[Org, Role]]:
        return (await self._roles.orgs_of(user, Window(size=MAX_ORGS_LISTED))).entries

    async def deleted_orgs(self, user: User) -> list[FormerMember]:
        return await self._former_members.of_user(user.id)

    async def change_details(
        self, user: User, name: str | None, email: str | None, password: str | None
    ) -> None:
        """Changes the user's name or address.

        A new address needs the password, because whoever has the address can reset it.
        """
        if not email and not name:
            raise Invalid("no_updates_specified", "Give a new email address or name.")
        changes: dict[str, object] = {"name": name or user.name}
        if email and email != user.email:
            if not password:
                raise Invalid(
                    "invalid_current_password", "To change the email address, send `password` too."
                )
            await self._logins.confirm_password(user, password)
            changes |= {"email": email, "is_verified": False}
        await self._users.update_if_unchanged(user, **changes)

    async def change_password(
        self, user: User, login: Login, email: str, current: str, new: str
    ) -> None:
        """Sets a new password, and ends every token but the one in use.

        Other tokens of the same login end too, as a thief may have refreshed a copy.
        """
        if email != user.email:
            raise Invalid("invalid_current_password", "The email address is not this account's.")
        await self._logins.confirm_password(user, current)
        await self._users.set_password(user, await hash_password(new), login.token_id)
        await self._login_throttle.clear(user.email)
