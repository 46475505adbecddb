"""Stores each organisation's audit log, and merges what happens often into one entry an hour."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4, uuid5

from pydantic import Field

from crawlyard.clock import now
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Record, Window, list_records
from crawlyard.storage.schema import CollectionSchema, Owner, index

AUDIT_ENTRIES = CollectionSchema(
    "audit_entries", owner=Owner.org(), exported=True, indexes=[index("org_id at _id")]
)


class AuditEntry(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    at: datetime = Field(default_factory=now)
    action: str
    actor_id: UUID
    actor: str
    """The address or key name at the time, which outlasts the account."""
    details: dict[str, Any] = {}
    request_id: str | None = None


class AuditStore:
    def __init__(self, database: Database) -> None:
        self._entries = database[AUDIT_ENTRIES]
        self._hour = ""
        self._listed_this_hour: set[tuple[UUID, str]] = set()

    async def add(self, entry: AuditEntry) -> None:
        await self._entries.insert(entry.to_row())

    async def count_hourly(self, entry: AuditEntry) -> None:
        """Keeps one entry an hour for this actor and action, whose `count` says how often."""
        await self._merge(entry, {"$inc": {"details.count": 1}})

    async def list_hourly(self, entry: AuditEntry, call: str) -> None:
        """Keeps one entry an hour for this actor and action, whose `calls` names each call once.

        A call that this process has already listed costs no write.
        """
        if (hour := _hour_of(entry)) != self._hour:
            self._hour, self._listed_this_hour = hour, set()
        if (listed := (_hourly_id(entry), call)) not in self._listed_this_hour:
            await self._merge(entry, {"$addToSet": {"details.calls": call}})
            self._listed_this_hour.add(listed)

    async def _merge(self, entry: AuditEntry, update: Row) -> None:
        first = {"$setOnInsert": entry.model_dump(exclude={"id", "details"})}
        await self._entries.update({"_id": _hourly_id(entry)}, first | update, upsert=True)

    async def page(
        self, org_id: UUID, action: str | None, actor_id: UUID | None, window: Window
    ) -> Listing[AuditEntry]:
        wanted: Row = {"org_id": org_id, "action": action, "actor_id": actor_id}
        where = {field: value for field, value in wanted.items() if value}
        return await list_records(
            AuditEntry, self._entries, where, [("at", -1), ("_id", -1)], window
        )


def _hour_of(entry: AuditEntry) -> str:
    return f"{entry.at:%Y-%m-%d %H}"


def _hourly_id(entry: AuditEntry) -> UUID:
    return uuid5(entry.org_id, f"{entry.action} {entry.actor_id} {_hour_of(entry)}")
