from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import now
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Record, Window, list_records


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
        self._entries = database["audit_entries"]

    async def add(self, entry: AuditEntry) -> None:
        await self._entries.insert(entry.to_row())

    async def page(
        self, org_id: UUID, action: str | None, actor_id: UUID | None, window: Window
    ) -> Listing[AuditEntry]:
        wanted: Row = {"org_id": org_id, "action": action, "actor_id": actor_id}
        where = {field: value for field, value in wanted.items() if value}
        return await list_records(
            AuditEntry, self._entries, where, [("at", -1), ("_id", -1)], window
        )
