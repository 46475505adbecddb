"""Makes sure of the superuser and the default organisation."""

import secrets
from contextlib import suppress

from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.passwords import hash_password
from crawlyard.domain.accounts.users import User
from crawlyard.domain.orgs.org import Org
from crawlyard.errors import Conflict, Invalid


async def bootstrap(platform: Platform) -> str | None:
    """Returns the superuser's password if it was generated just now. It is not kept."""
    superuser = await platform.users.find_superuser()
    if superuser is None:
        with suppress(Invalid):  # Another process has just made it.
            await platform.orgs.add(
                Org(name="My Organization", slug="my-organization", default=True)
            )
    setting = platform.settings.admin_password
    configured = setting.get_secret_value() if setting else None
    mark = platform.keys.sign("admin-password", configured) if configured else None
    if superuser:
        # Only a new value applies, or each start would undo a change made through the API.
        if configured and mark != superuser.configured_password:
            hashed = await hash_password(configured)
            with suppress(Conflict):  # Another process has just applied it.
                await platform.users.set_password(superuser, hashed, configured_password=mark)
            await platform.login_throttle.clear(superuser.email)
        return None
    password = configured or secrets.token_urlsafe(15).replace("-", "x")
    superuser = User(
        email=platform.settings.admin_email.lower(),
        name="admin",
        password_hash=await hash_password(password),
        is_superuser=True,
        is_verified=True,
        configured_password=mark,
    )
    try:
        await platform.users.add(superuser)
    except Invalid:
        return None
    return None if configured else password
