"""Stores the accounts that people log in to."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.errors import Conflict, Invalid
from crawlyard.storage.mongo import Database, Duplicate
from crawlyard.storage.records import Record, setting
from crawlyard.storage.schema import CollectionSchema, Owner, unique

USERS = CollectionSchema(
    "users",
    owner=Owner.user("_id"),
    exported=True,
    indexes=[unique("email")],
    hashed=["password_hash", "configured_password"],
)


class User(Record):
    id: UUID = Field(default_factory=uuid4)
    email: str
    name: str
    password_hash: str
    is_superuser: bool = False
    is_verified: bool = False
    session_epoch: int = 0
    """Raised with each new password, which ends every earlier login."""
    kept_token: str | None = None
    """The id of the token with which the password was changed. That token alone goes on working."""
    configured_password: str | None = None
    """A mark of the ADMIN_PASSWORD that was last applied, to notice when the setting changes."""


class UserStore:
    def __init__(self, database: Database) -> None:
        self._users = database[USERS]

    async def add(self, user: User) -> None:
        try:
            await self._users.insert(user.to_row())
        except Duplicate:
            raise _email_taken() from None

    async def update_if_unchanged(self, user: User, **fields: Any) -> None:
        """Sets fields, unless the address or the password has changed since the user was read."""
        seen = {"_id": user.id, "email": user.email, "password_hash": user.password_hash}
        try:
            if not await self._users.update(seen, setting(**fields)):
                raise Conflict("account_changed", "The account has just been changed. Try again.")
        except Duplicate:
            raise _email_taken() from None

    async def set_password(
        self, user: User, password_hash: str, kept_token: str | None = None, **fields: Any
    ) -> None:
        """Sets the password, which ends all of the user's tokens but the one that is kept."""
        await self.update_if_unchanged(
            user,
            password_hash=password_hash,
            session_epoch=user.session_epoch + 1,
            kept_token=kept_token,
            **fields,
        )

    async def find(self, user_id: UUID) -> User | None:
        return User.maybe(await self._users.find_one({"_id": user_id}))

    async def find_by_email(self, email: str) -> User | None:
        return User.maybe(await self._users.find_one({"email": email.strip().lower()}))

    async def find_superuser(self) -> User | None:
        return User.maybe(await self._users.find_one({"is_superuser": True}))

    async def names(self, user_ids: Iterable[UUID]) -> dict[UUID, tuple[str, str]]:
        """Finds the name and the address of each user."""
        rows = await self._users.find({"_id": {"$in": list(user_ids)}}, fields=["name", "email"])
        return {row["_id"]: (row["name"], row["email"]) for row in rows}

    async def by_id(self, user_ids: Iterable[UUID | None]) -> dict[UUID, User]:
        rows = await self._users.find({"_id": {"$in": [it for it in set(user_ids) if it]}})
        return {row["_id"]: User.from_row(row) for row in rows}


def _email_taken() -> Invalid:
    return Invalid("user_already_exists", "Another account has this email address.")
