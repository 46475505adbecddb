"""Remembers for a while who belonged to a deleted organisation, so that they can be told."""

from collections.abc import Iterable
from datetime import datetime
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

KEPT_SECONDS = 90 * 86400

FORMER_MEMBERS = CollectionSchema(
    "former_members",
    owner=Owner.platform(),
    exported=False,
    indexes=[index("user_id"), index("email"), EXPIRING],
    hashed=["password_hash"],
)
"""The rows are there to outlive the organisation and the account that they name."""


class FormerMember(Record):
    id: UUID = Field(default_factory=uuid4)
    user_id: UUID
    deleted_org: UUID
    org_name: str
    org_slug: str
    email: str | None = None
    password_hash: str | None = None
    """These two are set if the account went too, so that only its holder learns what happened."""
    deleted: datetime = Field(default_factory=now)
    expires: datetime = Field(default_factory=lambda: after(KEPT_SECONDS))

    @property
    def notice(self) -> str:
        account = " Your account belonged to no other, and was deleted too." if self.email else ""
        return f"The organisation {self.org_name} was deleted on {self.deleted:%Y-%m-%d}.{account}"


class FormerMemberStore:
    def __init__(self, database: Database) -> None:
        self._members = database[FORMER_MEMBERS]

    async def add(self, members: Iterable[FormerMember]) -> None:
        await self._members.insert_many([it.to_row() for it in members])

    async def of_user(self, user_id: UUID) -> list[FormerMember]:
        """Lists the deleted organisations that the user belonged to, the latest first."""
        rows = await self._members.find({"user_id": user_id}, [("deleted", -1)])
        return [FormerMember.from_row(row) for row in rows]

    async def find_closed_account(self, email: str) -> FormerMember | None:
        return FormerMember.maybe(await self._members.find_one({"email": email}, [("deleted", -1)]))
