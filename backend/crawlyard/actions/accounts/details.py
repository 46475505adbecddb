"""Changing an account's own name and address."""

from crawlyard.actions.accounts.log_in import confirm_password
from crawlyard.actions.platform import Platform
from crawlyard.domain.accounts.users import User
from crawlyard.errors import Invalid


async def change_details(
    platform: Platform, user: User, name: str | None, email: str | None, password: str | None
) -> None:
    """A new address needs the password, because whoever has the address can reset it."""
    if not email and not name:
        raise Invalid("no_updates_specified", "Give a new email address or name.")
    changes: dict[str, object] = {"name": name or user.name}
    if email and email != user.email:
        if not password:
            raise Invalid(
                "invalid_current_password", "To change the email address, send `password` too."
            )
        await confirm_password(platform, user, password)
        changes |= {"email": email, "is_verified": False}
    await platform.users.update_if_unchanged(user, **changes)
