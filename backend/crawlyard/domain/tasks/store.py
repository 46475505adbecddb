from datetime import datetime
from typing import Any, Literal, get_args
from uuid import UUID, uuid4, uuid5

from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record, setting
from crawlyard.storage.schema import CollectionSchema, Owner, index

TASK_LEASE_SECONDS = 30
TaskKind = Literal[
    "clear_intake",
    "collect_job",
    "collect_job_slowly",
    "expire_job",
    "send_job_events",
    "describe_collection",
    "copy_for_visitors",
    "extract_url",
    "drop_staged",
    "read_documents",
    "read_documents_slowly",
    "purge_item",
    "purge_org",
    "drop_excluded",
    "expire_snapshot",
    "recheck_file",
    "send_webhook",
    "send_mail",
]
TASK_KINDS: tuple[TaskKind, ...] = get_args(TaskKind)

TASKS = CollectionSchema(
    "tasks",
    owner=Owner.platform(),
    exported=False,
    indexes=[index("kind due")],
    encrypted=["details.text"],
)
"""A task outlives its organisation, since it may have to clear up after a late write."""


class Task(Record):
    id: UUID = Field(default_factory=uuid4)
    kind: TaskKind
    org_id: UUID | None
    details: dict[str, Any] = {}
    due: datetime = Field(default_factory=now)
    """Claiming a task moves this on, so it comes due again if its controller dies."""
    claims: int = 0
    errors: int = 0
    """In a row. A task that works in many steps has many claims, but should not wait for that."""

    @property
    def org(self) -> UUID:
        assert self.org_id is not None, f"a {self.kind} task belongs to an organisation"
        return self.org_id

    @property
    def back_off(self) -> float:
        return back_off(self.claims)


def back_off(tries: int) -> float:
    """Seconds until the next try: 1, 4, 16 and so on, up to an hour."""
    return min(4.0 ** min(tries - 1, 6), 3600)


class TaskStore:
    def __init__(self, database: Database) -> None:
        self._tasks = database[TASKS]

    async def add(
        self, org_id: UUID | None, kind: TaskKind, delay: float = 0, **details: Any
    ) -> Task:
        task = Task(kind=kind, org_id=org_id, details=details, due=after(delay))
        await self._tasks.insert(task.to_row())
        return task

    async def add_once(self, org_id: UUID, kind: TaskKind, subject: UUID) -> None:
        """Unless there is such a task already. Its details have the subject as `id`."""
        task = Task(id=uuid5(subject, kind), kind=kind, org_id=org_id, details={"id": subject})
        await self._tasks.update({"_id": task.id}, {"$setOnInsert": task.to_row()}, upsert=True)

    async def kinds_due_in_all_orgs(self) -> dict[TaskKind, int]:
        due = {"kind": {"$in": TASK_KINDS}, "due": {"$lte": now()}}
        return await self._tasks.count_by(due, "kind")

    async def claim_in_all_orgs(self, kind: TaskKind) -> Task | None:
        claim = {**setting(due=after(TASK_LEASE_SECONDS)), "$inc": {"claims": 1}}
        due = {"kind": kind, "due": {"$lte": now()}}
        return Task.maybe(await self._tasks.update_and_get(due, claim, sort=[("due", 1)]))

    async def postpone(self, task: Task, seconds: float) -> None:
        later = setting(due=after(seconds), errors=task.errors)
        await self._tasks.update({"_id": task.id, "claims": task.claims}, later)

    async def finish(self, task: Task) -> None:
        await self._tasks.delete({"_id": task.id})
