"""Stores items, and lists them by the filters and orders that have an index."""

from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from crawlyard.domain.items.item import Item, ItemTypes, Stats
from crawlyard.domain.items.tallies import FIELDS, Tallies
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.concerns import Finding
from crawlyard.protocol.states import ACTIVE, SUCCESSFUL, State
from crawlyard.storage.mongo import Database, Row, Sort
from crawlyard.storage.records import (
    Listing,
    Window,
    as_typed,
    distinct,
    list_records,
    setting,
    stored,
    tagged,
)
from crawlyard.storage.schema import CollectionSchema, Owner, index

_SORTS = {
    "started": "started",
    "finished": "finished",
    "fileSize": "file_size",
    "firstSeed": "first_seed",
    "reviewStatus": "review_status",
    "qaRunCount": "qa_run_count",
    "lastQAState": "last_qa_state",
    "lastQAStarted": "last_qa_started",
    "crawlExecSeconds": "exec_seconds",
    "pageCount": "page_count",
}
_OLDEST_FIRST = [("started", 1), ("_id", 1)]
ARCHIVED: ItemTypes = ("crawl", "upload")
_CRAWLS: Row = {"type": "crawl"}
# For an export. MongoDB writes ids and times as text several times faster than Python does.
_EXPORTED: Row = {
    **dict.fromkeys(("name", "state", "page_count", "file_size"), 1),
    **{name: {"$toString": f"${name}"} for name in ("org_id", "workflow_id", "user_id")},
    **{
        name: {"$dateToString": {"date": f"${name}", "format": "%Y-%m-%dT%H:%M:%SZ"}}
        for name in ("started", "finished")
    },
    "milliseconds": {"$subtract": [{"$ifNull": ["$finished", "$$NOW"]}, "$started"]},
}

_INDEXED_FILTERS = ("workflow_id", "user_id", "name", "description", "tags")
ITEMS = CollectionSchema(
    "items",
    owner=Owner.org(),
    exported=True,
    indexes=[
        *(index(f"org_id type {order} _id") for order in _SORTS.values()),
        # A state may be rare or common, and may go with the order, so no one plan suits it.
        *(index(f"org_id type state {order} _id") for order in _SORTS.values()),
        *(index(f"org_id type {field} started _id") for field in _INDEXED_FILTERS),
        index("org_id collection_ids started _id"),
        index("type state started _id"),
        index("type started _id"),
        index("subject_id", {"type": "qa"}),
        *(index(it, {it: {"$gte": ""}}) for it in ("requires_crawls", "required_by_crawls")),
    ],
)


@dataclass(frozen=True, kw_only=True)
class ItemFilter:
    ids: Collection[str] = ()
    user_id: UUID | None = None
    workflow_id: UUID | None = None
    collection_id: UUID | None = None
    states: Collection[str] = ()
    review_statuses: Collection[int] = ()
    first_seed: str | None = None
    name: str | None = None
    description: str | None = None
    tags: Sequence[str] = ()
    any_tag: bool = False
    dedupe_coll_id: UUID | None = None
    requires_crawls: Collection[str] = ()
    required_by_crawls: Collection[str] = ()
    has_requires_crawls: bool | None = None
    has_required_by_crawls: bool | None = None


class ItemStore:
    def __init__(self, database: Database) -> None:
        self._items = database[ITEMS]
        self._tallies = Tallies(database)

    async def add(self, item: Item) -> None:
        await self._items.insert(item.to_row())
        await self._tallies.add(item, 1)

    async def find(self, org_id: UUID, item_id: str) -> Item | None:
        return Item.maybe(await self._items.find_one({"_id": item_id, "org_id": org_id}))

    async def get(
        self,
        org_id: UUID,
        item_id: str,
        code: str | None = None,
        types: ItemTypes = ("crawl",),
    ) -> Item:
        """Gets an item of one of the types, or raises an error with `code` if that is given."""
        return _found(await self.find(org_id, item_id), item_id, code, types)

    async def get_in_all_orgs(
        self, item_id: str, code: str | None = None, types: ItemTypes = ("crawl",)
    ) -> Item:
        item = Item.maybe(await self._items.find_one({"_id": item_id}))
        return _found(item, item_id, code, types)

    async def by_id(self, org_id: UUID, item_ids: Collection[str]) -> dict[str, Item]:
        rows = await self._items.find({"_id": {"$in": list(item_ids)}, "org_id": org_id})
        return {row["_id"]: Item.from_row(row) for row in rows}

    async def crawls(
        self, org_id: UUID, wanted: ItemFilter, window: Window, unfiltered_total: int
    ) -> Listing[Item]:
        within, sort = {"org_id": org_id, **_CRAWLS}, window.sort(_SORTS, _OLDEST_FIRST)
        return await self._list(within, wanted, sort, window, unfiltered_total)

    async def crawls_in_all_orgs(self, wanted: ItemFilter, window: Window) -> Listing[Item]:
        return await self._list(_CRAWLS, wanted, window.sort(_SORTS, _OLDEST_FIRST), window)

    async def archived(
        self, org_id: UUID, types: ItemTypes, wanted: ItemFilter, window: Window
    ) -> Listing[Item]:
        window = replace(window, sort_by=window.sort_by or "finished")
        sort = list(window.sort(_SORTS, ()))
        if len(types) > 1 and sort[0][0].startswith("last_qa"):
            sort.insert(1, ("type", 1))  # An upload has no QA, so it goes after crawls with none.
        return await self._list(_of_types(org_id, types), wanted, sort, window)

    async def distinct(self, org_id: UUID, types: ItemTypes, field: str) -> list[Any]:
        return await distinct(self._items, _of_types(org_id, types), field)

    async def in_collection(self, org_id: UUID, collection_id: UUID) -> list[Item]:
        """Lists a collection's items that succeeded, oldest first."""
        where = {
            "org_id": org_id,
            "collection_ids": collection_id,
            "state": {"$in": sorted(SUCCESSFUL)},
        }
        rows = await self._items.find(where, _OLDEST_FIRST, fields={"config": 0})
        return [Item.from_row(row) for row in rows]

    async def count_in_collection(self, org_id: UUID, collection_id: UUID) -> int:
        return await self._items.count({"org_id": org_id, "collection_ids": collection_id})

    async def put_in_collection(
        self, org_id: UUID, item_ids: Collection[str], collection_id: UUID, inside: bool
    ) -> None:
        change = {"$addToSet" if inside else "$pull": {"collection_ids": collection_id}}
        await self._items.update_many({"_id": {"$in": list(item_ids)}, "org_id": org_id}, change)

    async def leave_collection(self, org_id: UUID, collection_id: UUID) -> None:
        member = {"collection_ids": collection_id}
        await self._items.update_many({"org_id": org_id, **member}, {"$pull": member})

    def crawl_rows(self, org_id: UUID) -> AsyncIterator[list[Row]]:
        return self._items.batches({"org_id": org_id, **_CRAWLS}, _OLDEST_FIRST, fields=_EXPORTED)

    def crawl_rows_in_all_orgs(self) -> AsyncIterator[list[Row]]:
        return self._items.batches(_CRAWLS, _OLDEST_FIRST, fields=_EXPORTED)

    async def held_by_month(self, org_id: UUID, since: datetime) -> dict[str, Row]:
        """Sums the `items`, `pages` and `bytes` of ended items, by the month they began."""
        where = {**_of_types(org_id, ARCHIVED), "started": {"$gte": since}}
        month = {"$dateToString": {"format": "%Y-%m", "date": "$started"}}
        sums = {"items": 1, "pages": "$page_count", "bytes": "$file_size"}
        rows = await self._items.aggregate(
            [
                {"$match": {**where, "finished": {"$ne": None}}},
                {"$group": {"_id": month, **{name: {"$sum": it} for name, it in sums.items()}}},
            ]
        )
        return {row.pop("_id"): row for row in rows}

    async def tag_counts(
        self, org_id: UUID, types: ItemTypes, states: Collection[State]
    ) -> dict[str, int]:
        where = {**_of_types(org_id, types), "state": {"$in": list(states)}}
        return await self._tallies.tag_counts(where)

    async def active_by_state(self, org_id: UUID) -> dict[str, int]:
        where = {"org_id": org_id, **_CRAWLS, "state": {"$in": sorted(ACTIVE)}}
        return await self._items.count_by(where, "state")

    async def active_by_state_in_all_orgs(self) -> dict[str, int]:
        return await self._items.count_by({**_CRAWLS, "state": {"$in": sorted(ACTIVE)}}, "state")

    async def qa_runs(self, org_id: UUID, crawl_id: str) -> list[Item]:
        """Lists a crawl's QA items, latest first. They never overlap, so they ended in order."""
        where = {"subject_id": crawl_id, "type": "qa", "org_id": org_id}
        found = [Item.from_row(row) for row in await self._items.find(where)]
        return sorted(found, key=lambda it: it.started, reverse=True)

    async def active_qa_stats(self, crawls: Sequence[Item]) -> dict[str | None, Stats]:
        """Returns the progress of the crawls' active QA runs, by those runs' ids."""
        own = [{"_id": it.active_qa_id, "org_id": it.org_id} for it in crawls if it.active_qa_id]
        rows = await self._items.find({"$or": own}, fields=["stats"]) if own else []
        return {row["_id"]: Stats(**row["stats"]) for row in rows}

    async def latest_of_workflow(
        self, org_id: UUID, workflow_id: UUID, except_in: Collection[State] = ()
    ) -> Item | None:
        where = {"org_id": org_id, **_CRAWLS, "workflow_id": workflow_id}
        where["state"] = {"$nin": sorted(except_in)}
        return Item.maybe(await self._items.find_one(where, [("started", -1), ("_id", -1)]))

    async def previous(self, item: Item) -> Item | None:
        """Finds the last earlier crawl that succeeded, of its workflow or from its job's URL."""
        where: Row = {"org_id": item.org_id, "type": "crawl", "workflow_id": item.workflow_id}
        if item.workflow_id is None:
            where["first_seed"] = item.first_seed
        earlier = {"started": {"$lt": item.started}, "state": {"$in": sorted(SUCCESSFUL)}}
        return Item.maybe(await self._items.find_one(where | earlier, [("started", -1)]))

    async def update(self, org_id: UUID, item_id: str, **fields: Any) -> Item | None:
        where = {"_id": item_id, "org_id": org_id}
        before = await self.find(org_id, item_id) if fields.keys() & FIELDS else None
        item = Item.maybe(await self._items.update_and_get(where, setting(**fields)))
        if before and item:
            await self._tallies.add(item, 1)
            await self._tallies.add(before, -1)
        return item

    async def set_concerns(self, seen: Item, concerns: list[Finding]) -> None:
        """Stores concerns, unless the item has moved on since it was read for working them out."""
        stage = {"state": seen.state, "active_patch_id": seen.active_patch_id, "discarded": False}
        where = {"_id": seen.id, "org_id": seen.org_id, **stage}
        await self._items.update(where, setting(concerns=[stored(it) for it in concerns]))

    async def count(self, org_id: UUID, item_id: str, changes: dict[str, int]) -> None:
        await self._items.update({"_id": item_id, "org_id": org_id}, {"$inc": changes})

    async def delete(self, org_id: UUID, item_id: str) -> None:
        if item := await self.find(org_id, item_id):
            await self._items.delete({"_id": item_id, "org_id": org_id})
            await self._tallies.add(item, -1)

    async def _list(
        self,
        within: Row,
        wanted: ItemFilter,
        sort: Sort,
        window: Window,
        unfiltered_total: int | None = None,
    ) -> Listing[Item]:
        where = await as_typed(
            self._items,
            within,
            first_seed=wanted.first_seed,
            name=wanted.name,
            description=wanted.description,
        )
        where |= tagged(wanted.tags, wanted.any_tag)
        one_of: Row = {
            "_id": wanted.ids,
            "state": wanted.states,
            "review_status": wanted.review_statuses,
            "requires_crawls": wanted.requires_crawls,
            "required_by_crawls": wanted.required_by_crawls,
        }
        where |= {field: {"$in": sorted(values)} for field, values in one_of.items() if values}
        exact = {
            "user_id": wanted.user_id,
            "workflow_id": wanted.workflow_id,
            "collection_ids": wanted.collection_id,
            "dedupe_coll_id": wanted.dedupe_coll_id,
        }
        where |= {field: value for field, value in exact.items() if value}
        has_any = {
            "requires_crawls.0": wanted.has_requires_crawls,
            "required_by_crawls.0": wanted.has_required_by_crawls,
        }
        where |= {first: {"$exists": it} for first, it in has_any.items() if it is not None}
        total = None if where else unfiltered_total
        where |= within
        if total is None and Tallies.cover(where):
            total = await self._tallies.total(where)
        return await list_records(Item, self._items, where, sort, window, total, without="config")


def _of_types(org_id: UUID, types: ItemTypes) -> Row:
    return {"org_id": org_id, "type": {"$in": list(types)}}


def _found(item: Item | None, item_id: str, code: str | None, types: ItemTypes) -> Item:
    if item and item.type == "upload" and "upload" not in types and not code:
        raise Invalid("not_a_crawl", "This is an upload, not a crawl.")
    if item is None or item.type not in types:
        what = " or ".join(types)
        raise NotFound(code or f"Crawl not found: {item_id}", f"There is no such {what}.")
    return item
