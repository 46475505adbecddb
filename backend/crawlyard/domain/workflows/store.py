"""Stores workflows and their revisions, and finds those whose schedule is due."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.workflows.workflow import LastCrawl, Revision, Workflow
from crawlyard.errors import NotFound
from crawlyard.protocol.states import ACTIVE
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import (
    Listing,
    Window,
    as_typed,
    distinct,
    list_records,
    literal,
    setting,
    tag_counts,
    tagged,
)
from crawlyard.storage.schema import CollectionSchema, Owner, index, unique

_SORTS = {
    "created": "created",
    "modified": "modified",
    "firstSeed": "first_seed",
    "name": "name first_seed",
    "lastCrawlTime": "last_crawl.finished modified",
    "lastCrawlStartTime": "last_crawl.started modified",
    "lastRun": "last_crawl.run modified",
}

WORKFLOWS = CollectionSchema(
    "workflows",
    owner=Owner.org(),
    exported=True,
    indexes=[
        *(index(f"org_id inactive {order} _id") for order in _SORTS.values()),
        index("next_run"),
    ],
)
REVISIONS = CollectionSchema(
    "revisions", owner=Owner.org(), exported=True, indexes=[unique("org_id workflow_id rev")]
)


def workflow_not_found() -> NotFound:
    return NotFound("crawl_config_not_found", "There is no such workflow.")


@dataclass(frozen=True, kw_only=True)
class WorkflowFilter:
    created_by: UUID | None
    modified_by: UUID | None
    first_seed: str | None
    name: str | None
    description: str | None
    tags: Sequence[str]
    any_tag: bool
    scheduled: bool | None
    profile_ids: Collection[UUID]
    dedupe_coll_id: UUID | None
    last_states: Collection[str]
    running: bool | None
    search: str | None


class WorkflowStore:
    def __init__(self, database: Database) -> None:
        self._workflows = database[WORKFLOWS]
        self._revisions = database[REVISIONS]

    async def add(self, workflow: Workflow) -> None:
        await self._workflows.insert(workflow.to_row())

    async def get(self, org_id: UUID, workflow_id: UUID, *, active: bool = False) -> Workflow:
        row = await self._workflows.find_one({"_id": workflow_id, "org_id": org_id})
        if row is None or (active and row["inactive"]):
            raise workflow_not_found()
        return Workflow.from_row(row)

    async def page(self, org_id: UUID, wanted: WorkflowFilter, window: Window) -> Listing[Workflow]:
        sort = window.sort(_SORTS, [("created", 1), ("_id", 1)])
        where = _active_in(org_id)
        where |= await as_typed(
            self._workflows,
            where,
            first_seed=wanted.first_seed,
            name=wanted.name,
            description=wanted.description,
        )
        where |= tagged(wanted.tags, wanted.any_tag)
        where |= {it: user for it in ("created_by", "modified_by") if (user := getattr(wanted, it))}
        if wanted.search:
            part = {"$regex": literal(wanted.search), "$options": "i"}
            where["$or"] = [{"name": part}, {"first_seed": part}]
        if wanted.scheduled is not None:
            where["next_run"] = {"$ne": None} if wanted.scheduled else None
        if wanted.profile_ids:
            where["profile_id"] = {"$in": list(wanted.profile_ids)}
        if wanted.dedupe_coll_id:
            where["dedupe_coll_id"] = wanted.dedupe_coll_id
        if wanted.last_states:
            where["last_crawl.state"] = {"$in": list(wanted.last_states)}
        if wanted.running is not None:
            where["$and"] = [
                {"last_crawl.state": {"$in" if wanted.running else "$nin": sorted(ACTIVE)}}
            ]
        return await list_records(Workflow, self._workflows, where, sort, window)

    async def tag_counts(self, org_id: UUID) -> dict[str, int]:
        return await tag_counts(self._workflows, _active_in(org_id))

    async def distinct(self, org_id: UUID, field: str) -> list[Any]:
        return await distinct(self._workflows, _active_in(org_id), field)

    async def last_deduplicated_crawls(self, org_id: UUID) -> list[str]:
        """Names the last crawl of each workflow that deduplicates, in whatever scope."""
        is_on: list[Row] = [
            {"config.dedupe": {"$in": ["workflow", "org"]}},
            {"dedupe_coll_id": {"$ne": None}},
        ]
        where = {"org_id": org_id, "last_crawl": {"$ne": None}, "$or": is_on}
        return [
            it["last_crawl"]["id"]
            for it in await self._workflows.find(where, fields=["last_crawl"])
        ]

    async def uses_seed_file(self, org_id: UUID, file_id: UUID) -> bool:
        return await self._workflows.exists({**_active_in(org_id), "config.seed_file_id": file_id})

    async def with_profile(self, org_id: UUID, profile_id: UUID) -> list[Workflow]:
        rows = await self._workflows.find(
            {**_active_in(org_id), "profile_id": profile_id}, limit=1000
        )
        return [Workflow.from_row(row) for row in rows]

    async def refers_to_seed_list(self, org_id: UUID, list_id: UUID) -> bool:
        """Whether a workflow or a revision has the list, as it does for every crawl's seeds."""
        where = {"org_id": org_id, "seed_list_id": list_id}
        return await self._workflows.exists(where) or await self._revisions.exists(where)

    async def due_in_all_orgs(self) -> list[Workflow]:
        rows = await self._workflows.find(
            {"next_run": {"$lte": now()}}, [("next_run", 1)], limit=200
        )
        return [Workflow.from_row(row) for row in rows]

    async def advance_schedule(self, workflow: Workflow, to: datetime | None) -> bool:
        """Moves the next tick on, and returns True to the one caller that took this tick."""
        where = {"_id": workflow.id, "org_id": workflow.org_id, "next_run": workflow.next_run}
        return await self._workflows.update(where, setting(next_run=to))

    async def update(self, org_id: UUID, workflow_id: UUID, **fields: Any) -> None:
        await self._workflows.update({"_id": workflow_id, "org_id": org_id}, setting(**fields))

    async def leave_collection(self, org_id: UUID, collection_id: UUID) -> None:
        naming = {"auto_add_collections": collection_id}
        await self._workflows.update_many({"org_id": org_id, **naming}, {"$pull": naming})
        await self.stop_deduplicating(org_id, collection_id)

    async def stop_deduplicating(self, org_id: UUID, collection_id: UUID) -> None:
        where = {"org_id": org_id, "dedupe_coll_id": collection_id}
        await self._workflows.update_many(where, setting(dedupe_coll_id=None))

    async def count(self, org_id: UUID, workflow_id: UUID, **changes: int) -> None:
        await self._workflows.update({"_id": workflow_id, "org_id": org_id}, {"$inc": changes})

    async def set_last_crawl(self, org_id: UUID, workflow_id: UUID, last: LastCrawl | None) -> None:
        await self.update(org_id, workflow_id, last_crawl=last)

    async def save_revision(self, workflow: Workflow) -> None:
        fields = workflow.model_dump(by_alias=False, exclude={"id"})
        await self._revisions.insert(Revision(**fields, workflow_id=workflow.id).to_row())

    async def revisions(self, org_id: UUID, workflow_id: UUID, window: Window) -> Listing[Revision]:
        where = {"org_id": org_id, "workflow_id": workflow_id}
        sort = [("rev", -1 if window.direction == -1 else 1)]
        return await list_records(Revision, self._revisions, where, sort, window)

    async def delete(self, workflow: Workflow) -> set[UUID]:
        """Deletes a workflow and its revisions, and returns the seed lists that they named."""
        own = {"org_id": workflow.org_id, "workflow_id": workflow.id}
        revisions = await self._revisions.find(own, fields=["seed_list_id"])
        await self._revisions.delete(own)
        await self._workflows.delete({"_id": workflow.id, "org_id": workflow.org_id})
        return {workflow.seed_list_id, *(row["seed_list_id"] for row in revisions)}


def _active_in(org_id: UUID) -> Row:
    return {"org_id": org_id, "inactive": False}
