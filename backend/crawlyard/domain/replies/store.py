"""Stores the result of a request under its key, so that a repeat gets the same result."""

from datetime import datetime
from typing import Any
from uuid import UUID

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

REPLIES = CollectionSchema(
    "replies", owner=Owner.org(), exported=False, indexes=[index("org_id"), EXPIRING]
)


class Reply(Record):
    id: str
    request: str
    """A fingerprint of what was asked."""
    result: dict[str, Any]
    expires: datetime


class ReplyStore:
    """Remembers replies. Use both methods in the transaction that acts.

    Of two racing requests, one then conflicts, runs again, and finds the other's reply.
    """

    def __init__(self, database: Database) -> None:
        self._replies = database[REPLIES]

    async def find(self, org_id: UUID, key: str) -> Reply | None:
        where = {"_id": f"{org_id}/{key}", "expires": {"$gt": now()}}
        return Reply.maybe(await self._replies.find_one(where))

    async def keep(
        self, org_id: UUID, key: str, request: str, result: dict[str, Any], seconds: float
    ) -> None:
        reply = {"org_id": org_id, "request": request, "result": result, "expires": after(seconds)}
        await self._replies.update({"_id": f"{org_id}/{key}"}, {"$set": reply}, upsert=True)
