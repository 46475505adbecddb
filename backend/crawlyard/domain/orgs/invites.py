"""Invitations. Only hashes of their tokens are stored.

Each has two tokens, and either one uses it up. The inviter is given one to pass on. The other goes
out by mail alone, and so shows that its bearer reads the address's mail.
"""

import hashlib
from collections.abc import Iterable
from datetime import datetime
from uuid import UUID

from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.records import Listing, Record, Window, list_records, setting
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index, unique

INVITE_SECONDS = 7 * 86400

INVITES = CollectionSchema(
    "invites",
    owner=Owner.org(deleted_early=True),
    exported=False,
    indexes=[unique("org_id email"), index("mailed_id"), EXPIRING],
    hashed=["_id", "mailed_id"],
)


class Invite(Record):
    id: str
    """The hash of the inviter's token."""
    mailed_id: str | None = None
    """The hash of the mailed token. None if the inviter's own token was mailed."""
    org_id: UUID
    email: str
    role: Role
    inviter_id: UUID | None = None
    inviter_name: str
    inviter_email: str
    created: datetime = Field(default_factory=now)
    expires: datetime = Field(default_factory=lambda: after(INVITE_SECONDS))

    def proves_address(self, token: str) -> bool:
        return invite_id(token) == self.mailed_id


def invite_id(token: str) -> str:
    return hashlib.sha256(token.lower().encode(errors="replace")).hexdigest()


class InviteStore:
    def __init__(self, database: Database) -> None:
        self._invites = database[INVITES]

    async def add(self, invite: Invite) -> bool:
        """Adds an invitation. It returns False if the address has one to that organisation."""
        same = {"org_id": invite.org_id, "email": invite.email}
        await self._invites.delete({**same, "expires": {"$lte": now()}})
        try:
            await self._invites.insert(invite.to_row())
        except Duplicate:
            return False
        return True

    async def by_token(self, token: str, email: str) -> Invite:
        either = [{field: invite_id(token)} for field in ("_id", "mailed_id")]
        row = await self._invites.find_one({"$or": either, "email": email, **_valid()})
        if row is None:
            raise Invalid(
                "invalid_invite", "The invitation is used, expired, or for another address."
            )
        return Invite.from_row(row)

    async def page(self, org_id: UUID, window: Window) -> Listing[Invite]:
        return await self._page({"org_id": org_id}, window)

    async def page_of_all_orgs(self, window: Window) -> Listing[Invite]:
        return await self._page({}, window)

    async def delete(self, org_id: UUID, email: str) -> int:
        return await self._invites.delete({"org_id": org_id, "email": email})

    async def limit(self, org_id: UUID, inviter_ids: Iterable[UUID], role: Role | None) -> int:
        """Lowers these inviters' invitations to a role, or with None deletes them.

        It returns how many it changed.
        """
        where = {"org_id": org_id, "inviter_id": {"$in": list(inviter_ids)}}
        if role is None:
            return await self._invites.delete(where)
        return await self._invites.update_many({**where, "role": {"$gt": role}}, setting(role=role))

    async def _page(self, where: Row, window: Window) -> Listing[Invite]:
        sort = [("expires", 1), ("_id", 1)]
        return await list_records(Invite, self._invites, {**where, **_valid()}, sort, window)


def _valid() -> Row:
    return {"expires": {"$gt": now()}}
