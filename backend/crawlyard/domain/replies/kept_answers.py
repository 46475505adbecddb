"""Stores a long answer for a short time, so that its caller can read it in parts."""

from uuid import UUID, uuid4

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

KEPT_ANSWERS = CollectionSchema(
    "kept_answers",
    owner=Owner.org(),
    exported=False,
    indexes=[index("org_id expires"), EXPIRING],
)


class KeptAnswerStore:
    def __init__(self, database: Database) -> None:
        self._answers = database[KEPT_ANSWERS]

    async def add(self, org_id: UUID, caller_id: UUID, packed: bytes, seconds: float) -> UUID:
        row = {"org_id": org_id, "caller_id": caller_id, "packed": packed, "size": len(packed)}
        answer_id = uuid4()
        await self._answers.insert({"_id": answer_id, **row, "expires": after(seconds)})
        return answer_id

    async def use(
        self, org_id: UUID, caller_id: UUID, answer_id: UUID, seconds: float
    ) -> bytes | None:
        """Finds an answer, and keeps it for `seconds` from now."""
        where = {"_id": answer_id, "org_id": org_id, "caller_id": caller_id}
        row = await self._answers.update_and_get(
            {**where, "expires": {"$gt": now()}}, {"$set": {"expires": after(seconds)}}
        )
        return row["packed"] if row else None

    async def trim(self, org_id: UUID, count: int, size: int) -> None:
        """Deletes the answers that have gone unread longest, down to this many and this size."""
        rows = await self._answers.find({"org_id": org_id}, [("expires", -1)], fields=["size"])
        surplus = []
        for place, row in enumerate(rows):
            size -= row["size"]
            if place >= count or size < 0:
                surplus.append(row["_id"])
        if surplus:
            await self._answers.delete({"_id": {"$in": surplus}, "org_id": org_id})
