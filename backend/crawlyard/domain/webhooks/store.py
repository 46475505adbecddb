"""Stores each event that was raised for a webhook, and how its delivery went."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import now
from crawlyard.errors import NotFound
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Record, Window, list_records, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index

Event = Literal[
    "crawlStarted",
    "crawlFinished",
    "crawlDeleted",
    "crawlReviewed",
    "qaAnalysisStarted",
    "qaAnalysisFinished",
    "uploadFinished",
    "uploadDeleted",
    "addedToCollection",
    "removedFromCollection",
    "collectionDeleted",
]
_SORTS = {
    **{name: name for name in ("success", "event", "attempts", "created")},
    "lastAttempted": "last_attempted",
}

NOTIFICATIONS = CollectionSchema(
    "notifications", owner=Owner.org(), exported=True, indexes=[index("org_id created _id")]
)


class Notification(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    event: Event
    body: dict[str, Any]
    created: datetime = Field(default_factory=now)
    success: bool = False
    attempts: int = 0
    last_attempted: datetime | None = None
    last_error: str | None = None
    last_status: int | None = None
    """The HTTP status with which the receiver refused the last attempt, if it did."""


class NotificationStore:
    def __init__(self, database: Database) -> None:
        self._notifications = database[NOTIFICATIONS]

    async def add(self, notification: Notification) -> None:
        await self._notifications.insert(notification.to_row())

    async def get(self, org_id: UUID, notification_id: UUID) -> Notification:
        row = await self._notifications.find_one({"_id": notification_id, "org_id": org_id})
        if row is None:
            raise NotFound("notification_not_found", "There is no such webhook delivery.")
        return Notification.from_row(row)

    async def page(
        self, org_id: UUID, success: bool | None, event: str | None, window: Window
    ) -> Listing[Notification]:
        wanted: Row = {"org_id": org_id, "success": success, "event": event}
        where = {field: value for field, value in wanted.items() if value is not None}
        sort = window.sort(_SORTS, [("created", 1), ("_id", 1)])
        return await list_records(Notification, self._notifications, where, sort, window)

    async def record_attempt(
        self, notification: Notification, error: str | None, status: int | None
    ) -> None:
        outcome = setting(
            success=error is None, last_error=error, last_status=status, last_attempted=now()
        )
        where = {"_id": notification.id, "org_id": notification.org_id}
        await self._notifications.update(where, {**outcome, "$inc": {"attempts": 1}})
