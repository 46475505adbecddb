"""Invitations. Only a hash of each token is stored."""

import hashlib
from datetime import datetime
from uuid import UUID

from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.domain.orgs.members import Role
from crawlyard.errors import Invalid
from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.records import Listing, Record, Window, list_records

INVITE_SECONDS = 7 * 86400


class Invite(Record):
    id: str
    org_id: UUID
    email: str
    role: Role
    inviter_name: str
    inviter_email: str
    created: datetime = Field(default_factory=now)
    expires: datetime = Field(default_factory=lambda: after(INVITE_SECONDS))


def invite_id(token: str) -> str:
    return hashlib.sha256(token.lower().encode(errors="replace")).hexdigest()


class InviteStore:
    def __init__(self, database: Database) -> None:
        self._invites = database["invites"]

    async def add(self, invite: Invite) -> bool:
        """False if the address already has an invitation to that organisation."""
        same = {"org_id": invite.org_id, "email": invite.email}
        await self._invites.delete({**same, "expires": {"$lte": now()}})
        try:
            await self._invites.insert(invite.to_row())
        except Duplicate:
            return False
        return True

    async def by_token(self, token: str, email: str) -> Invite:
        row = await self._invites.find_one({"_id": invite_id(token), "email": email, **_valid()})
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

    async def delete_all(self, org_id: UUID) -> None:
        await self._invites.delete({"org_id": org_id})

    async def _page(self, where: Row, window: Window) -> Listing[Invite]:
        sort = [("expires", 1), ("_id", 1)]
        return await list_records(Invite, self._invites, {**where, **_valid()}, sort, window)


def _valid() -> Row:
    return {"expires": {"$gt": now()}}
