from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.domain.items.item import Item
from crawlyard.errors import NotFound
from crawlyard.protocol.states import State
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Window, list_records, setting

_SORTS = {
    "started": "started",
    "finished": "finished",
    "fileSize": "file_size",
    "firstSeed": "first_seed",
}
_OLDEST_FIRST = [("started", 1), ("_id", 1)]


@dataclass(frozen=True)
class ItemFilter:
    user_id: UUID | None = None
    workflow_id: UUID | None = None
    states: Collection[State] = ()
    first_seed: str | None = None
    name: str | None = None
    description: str | None = None

    def where(self) -> Row:
        exact = ("user_id", "workflow_id", "first_seed", "name", "description")
        where = {name: value for name in exact if (value := getattr(self, name))}
        if self.states:
            where["state"] = {"$in": sorted(self.states)}
        return where


class ItemStore:
    def __init__(self, database: Database) -> None:
        self._items = database["items"]

    async def add(self, item: Item) -> None:
        await self._items.insert(item.to_row())

    async def find(self, org_id: UUID, item_id: str) -> Item | None:
        return Item.maybe(await self._items.find_one({"_id": item_id, "org_id": org_id}))

    async def get(self, org_id: UUID, item_id: str, code: str | None = None) -> Item:
        item = await self.find(org_id, item_id)
        if item is None:
            raise NotFound(code or f"Crawl not found: {item_id}", "There is no such crawl.")
        return item

    async def crawls(
        self, org_id: UUID, wanted: ItemFilter, window: Window, unfiltered_total: int
    ) -> Listing[Item]:
        narrowed = wanted.where()
        where = {"org_id": org_id, "type": "crawl", **narrowed}
        sort = window.sort(_SORTS, _OLDEST_FIRST)
        total = None if narrowed else unfiltered_total
        return await list_records(Item, self._items, where, sort, window, total)

    async def latest_of_workflow(self, org_id: UUID, workflow_id: UUID) -> Item | None:
        where = {"org_id": org_id, "type": "crawl", "workflow_id": workflow_id}
        return Item.maybe(await self._items.find_one(where, [("started", -1), ("_id", -1)]))

    async def update(self, org_id: UUID, item_id: str, **fields: Any) -> Item | None:
        where = {"_id": item_id, "org_id": org_id}
        return Item.maybe(await self._items.update_and_get(where, setting(**fields)))

    async def count(self, org_id: UUID, item_id: str, changes: dict[str, int]) -> None:
        await self._items.update({"_id": item_id, "org_id": org_id}, {"$inc": changes})

    async def delete(self, org_id: UUID, item_id: str) -> None:
        await self._items.delete({"_id": item_id, "org_id": org_id})
