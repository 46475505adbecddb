"""Describes a login, and stores those that were logged out of before their tokens expired."""

from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from crawlyard.clock import after
from crawlyard.domain.accounts.users import User
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import setting
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner

# Tokens may have been given out while the setting for their lifetime was higher.
_MARGIN_SECONDS = 366 * 86400

ENDED_LOGINS = CollectionSchema(
    "ended_logins", owner=Owner.platform(), exported=False, indexes=[EXPIRING]
)


@dataclass(frozen=True)
class Login:
    """What a bearer token says of the login that it comes from."""

    user_id: UUID
    id: str
    """Shared by all the tokens that were refreshed from one login."""
    token_id: str
    epoch: int

    @classmethod
    def from_claims(cls, claims: dict[str, Any]) -> Self:
        # A token from before logins had ids is known by the second at which it expires.
        expiry = str(claims["exp"])
        login_id, token_id = claims.get("sid", expiry), claims.get("jti", expiry)
        return cls(UUID(claims["sub"]), login_id, token_id, claims["epoch"])

    def outlived_password_changes(self, user: User) -> bool:
        return self.epoch == user.session_epoch or self.token_id == user.kept_token


class EndedLogins:
    def __init__(self, database: Database) -> None:
        self._ended = database[ENDED_LOGINS]

    async def add(self, login: Login, token_seconds: int) -> None:
        expires = after(token_seconds + _MARGIN_SECONDS)
        await self._ended.update({"_id": _key(login)}, setting(expires=expires), upsert=True)

    async def has(self, login: Login) -> bool:
        return await self._ended.exists({"_id": _key(login)})


def _key(login: Login) -> str:
    return f"{login.user_id} {login.id}"
