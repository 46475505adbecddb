"""Reads the few fields that name an item, for work that goes through all of an organisation's."""

from collections.abc import AsyncIterator
from datetime import datetime
from uuid import UUID

from crawlyard.domain.items.item import ItemType
from crawlyard.domain.items.store import ARCHIVED, ITEMS
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Record


class ItemBrief(Record):
    id: str
    type: ItemType
    name: str | None = None
    first_seed: str | None = None
    workflow_id: UUID | None = None
    started: datetime
    finished: datetime | None = None
    discarded: bool = False


_FIELDS = [name for name in ItemBrief.model_fields if name != "id"]


class ItemBriefs:
    def __init__(self, database: Database) -> None:
        self._items = database[ITEMS]

    async def archived_ids(
        self, org_id: UUID, workflow_id: UUID | None
    ) -> AsyncIterator[list[str]]:
        """Yields the ids of all crawls and uploads, or of one workflow's crawls, in batches."""
        where: Row = {"org_id": org_id, "type": {"$in": list(ARCHIVED)}}
        if workflow_id:
            where["workflow_id"] = workflow_id
        # An index has this order and the ids, so no row is read.
        order = [("type", 1), ("started", 1), ("_id", 1)]
        async for rows in self._items.batches(where, order, fields=["_id"]):
            yield [row["_id"] for row in rows]

    async def by_id(self, org_id: UUID, item_ids: set[str]) -> dict[str, ItemBrief]:
        where = {"_id": {"$in": list(item_ids)}, "org_id": org_id}
        rows = await self._items.find(where, fields=_FIELDS)
        return {row["_id"]: ItemBrief.from_row(row) for row in rows}
