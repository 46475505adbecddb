"""Makes sure of the superuser and the default organisation."""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.throttle import LoginThrottle
from crawlyard.domain.accounts.users import User, UserStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import Conflict, Invalid
from crawlyard.keys import Keys
from crawlyard.settings import Settings


@dataclass
class Bootstrap:
    _keys: Keys
    _settings: Settings
    _login_throttle: LoginThrottle
    _orgs: OrgStore
    _users: UserStore

    async def bootstrap(self) -> str | None:
        """Makes what is missing, and returns the superuser's password if it was generated now."""
        superuser = await self._users.find_superuser()
        if superuser is None:
            with suppress(Invalid):  # Another process has just made it.
                await self._orgs.add(
                    Org(name="My Organization", slug="my-organization", default=True)
                )
        setting = self._settings.admin_password
        configured = setting.get_secret_value() if setting else None
        mark = self._keys.sign("admin-password", configured) if configured else None
        if superuser:
            # Only a new value applies, or each start would undo a change made through the API.
            if configured and mark != superuser.configured_password:
                hashed = await hash_password(configured)
                with suppress(Conflict):  # Another process has just applied it.
                    await self._users.set_password(superuser, hashed, configured_password=mark)
                await self._login_throttle.clear(superuser.email)
            return None
        password = configured or secrets.token_urlsafe(15).replace("-", "x")
        superuser = User(
            email=self._settings.admin_email.lower(),
            name="admin",
            password_hash=await hash_password(password),
            is_superuser=True,
            is_verified=True,
            configured_password=mark,
        )
        try:
            await self._users.add(superuser)
        except Invalid:
            return None
        return None if configured else password
