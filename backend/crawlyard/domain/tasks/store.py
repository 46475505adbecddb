from datetime import datetime
from typing import Any, Literal
from uuid import UUID, uuid4

from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record, setting

TASK_LEASE_SECONDS = 30
TaskKind = Literal["purge_item"]


class Task(Record):
    id: UUID = Field(default_factory=uuid4)
    kind: TaskKind
    org_id: UUID
    details: dict[str, Any] = {}
    due: datetime = Field(default_factory=now)
    """Claiming a task moves this on, so it comes due again if its controller dies."""
    claims: int = 0


class TaskStore:
    def __init__(self, database: Database) -> None:
        self._tasks = database["tasks"]

    async def add(self, org_id: UUID, kind: TaskKind, **details: Any) -> None:
        await self._tasks.insert(Task(kind=kind, org_id=org_id, details=details).to_row())

    async def claim_in_all_orgs(self, kind: TaskKind) -> Task | None:
        claim = {**setting(due=after(TASK_LEASE_SECONDS)), "$inc": {"claims": 1}}
        due = {"kind": kind, "due": {"$lte": now()}}
        return Task.maybe(await self._tasks.update_and_get(due, claim, sort=[("due", 1)]))

    async def postpone(self, task: Task, seconds: float) -> None:
        await self._tasks.update(
            {"_id": task.id, "claims": task.claims}, setting(due=after(seconds))
        )

    async def finish(self, task: Task) -> None:
        await self._tasks.delete({"_id": task.id})
