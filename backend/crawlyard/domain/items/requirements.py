"""Keeps both sides of the relation between a crawl and those that store bytes of its files."""

from collections.abc import Collection
from uuid import UUID

from crawlyard.domain.items.store import ITEMS
from crawlyard.storage.mongo import Database, Row

_REQUIRES, _REQUIRED_BY = "requires_crawls", "required_by_crawls"
MOST_LISTED = 1000
"""A row must stay small. The lists are only for showing, and nothing is deleted by them."""


class Requirements:
    def __init__(self, database: Database) -> None:
        self._items = database[ITEMS]

    async def add(self, org_id: UUID, borrowers: Collection[str], owners: Collection[str]) -> None:
        if borrowers and owners:
            await self._list(org_id, list(borrowers), _REQUIRES, list(owners))
            await self._list(org_id, list(owners), _REQUIRED_BY, list(borrowers))

    async def remove(self, org_id: UUID, item_id: str) -> None:
        """Takes a crawl out of all relations."""
        own: Row = {"_id": item_id, "org_id": org_id}
        await self._items.update(own, {"$set": {_REQUIRES: [], _REQUIRED_BY: []}})
        for field in (_REQUIRES, _REQUIRED_BY):
            naming = {field: item_id}
            await self._items.update_many({"org_id": org_id, **naming}, {"$pull": naming})

    async def _list(self, org_id: UUID, item_ids: list[str], field: str, named: list[str]) -> None:
        where: Row = {"_id": {"$in": item_ids}, "org_id": org_id}
        where[f"{field}.{MOST_LISTED}"] = {"$exists": False}
        await self._items.update_many(where, {"$addToSet": {field: {"$each": named[:MOST_LISTED]}}})
