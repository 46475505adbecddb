"""Durable tasks, which are written in the transaction that causes them and done by a controller."""

from dataclasses import dataclass
from typing import Generic, TypeVar
from uuid import UUID, uuid4, uuid5

from crawlyard.clock import after, now
from crawlyard.domain.tasks.payloads import PAYLOADS, Payload
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import setting
from crawlyard.storage.schema import CollectionSchema, Owner, index

TASK_LEASE_SECONDS = 30
FIRST_BACK_OFF_SECONDS = 1
Details = TypeVar("Details", bound=Payload, covariant=True)
Queued = TypeVar("Queued", bound=Payload)

TASKS = CollectionSchema(
    "tasks",
    owner=Owner.platform(),
    exported=False,
    indexes=[index("kind due")],
    encrypted=["details.text"],
)
"""A task outlives its organisation, since it may have to clear up after a late write."""


@dataclass(frozen=True)
class Task(Generic[Details]):
    id: UUID
    org_id: UUID | None
    details: Details
    claims: int = 0
    """How often a controller has taken it up."""
    errors: int = 0
    """How many of the latest steps have failed. A task of many steps has many claims too."""

    @property
    def org(self) -> UUID:
        assert self.org_id is not None, f"a {self.details.kind} task belongs to an organisation"
        return self.org_id

    @property
    def back_off(self) -> float:
        return back_off(self.claims)


def back_off(tries: int) -> float:
    """Seconds until the next try: 1, 4, 16 and so on, up to an hour."""
    return min(FIRST_BACK_OFF_SECONDS * 4.0 ** min(tries - 1, 6), 3600)


class TaskStore:
    def __init__(self, database: Database) -> None:
        self._tasks = database[TASKS]

    async def add(self, org_id: UUID | None, details: Queued, delay: float = 0) -> Task[Queued]:
        task = Task(uuid4(), org_id, details)
        await self._tasks.insert(_row(task, delay))
        return task

    async def add_once(self, org_id: UUID, details: Payload, subject: UUID) -> None:
        """Adds a task, unless one of its kind is already queued for this subject."""
        task = Task(uuid5(subject, details.kind), org_id, details)
        await self._tasks.update({"_id": task.id}, {"$setOnInsert": _row(task, 0)}, upsert=True)

    async def kinds_due_in_all_orgs(self) -> dict[str, int]:
        """How many tasks of each kind are waiting for a controller."""
        due = {"kind": {"$in": list(PAYLOADS)}, "due": {"$lte": now()}}
        counts = await self._tasks.count_by(due, "kind")
        return {kind: counts.get(kind, 0) for kind in PAYLOADS}

    async def claim_in_all_orgs(self, payload: type[Queued]) -> Task[Queued] | None:
        """Takes the task that is longest due. It comes due again if its controller dies."""
        claim = {**setting(due=after(TASK_LEASE_SECONDS)), "$inc": {"claims": 1}}
        due = {"kind": payload.kind, "due": {"$lte": now()}}
        row = await self._tasks.update_and_get(due, claim, sort=[("due", 1)])
        if row is None:
            return None
        details = payload.model_validate(row["details"])
        return Task(row["_id"], row["org_id"], details, row["claims"], row["errors"])

    async def postpone(self, task: Task[Payload], seconds: float) -> None:
        """Sets when a task is next due, unless another controller has claimed it since."""
        later = setting(due=after(seconds), errors=task.errors)
        await self._tasks.update({"_id": task.id, "claims": task.claims}, later)

    async def finish(self, task: Task[Payload]) -> None:
        await self._tasks.delete({"_id": task.id})


def _row(task: Task[Payload], delay: float) -> Row:
    return {
        "_id": task.id,
        "kind": task.details.kind,
        "org_id": task.org_id,
        "details": task.details.model_dump(),
        "due": after(delay),
        "claims": task.claims,
        "errors": task.errors,
    }
