"""Counts how many items have each state, user and set of tags.

Such a filter can match most of an organisation's items, and counting those would cost a list
far more than finding its page.
"""

import hashlib
from collections.abc import Collection

from crawlyard.domain.items.item import Item
from crawlyard.storage.mongo import Database, Filter, Row
from crawlyard.storage.records import tag_counts
from crawlyard.storage.schema import CollectionSchema, Owner, index

FIELDS = ("org_id", "type", "state", "user_id", "tags")

ITEM_TALLIES = CollectionSchema(
    "item_tallies", owner=Owner.org(), exported=False, indexes=[index("org_id state")]
)


def tally_of(item: Row) -> Row:
    """Makes an item's tally row. Its fields are named as an item's, so one filter serves both."""
    fields = {name: item[name] for name in FIELDS} | {"tags": sorted(item["tags"])}
    key = repr([fields["tags"] if name == "tags" else str(fields[name]) for name in FIELDS])
    return {"_id": hashlib.blake2b(key.encode(), digest_size=16).digest(), **fields}


class Tallies:
    def __init__(self, database: Database) -> None:
        self._tallies = database[ITEM_TALLIES]

    @staticmethod
    def cover(fields: Collection[str]) -> bool:
        return set(fields) <= set(FIELDS)

    async def add(self, item: Item, change: int) -> None:
        """Adds `change` to the item's tally, in the transaction that writes the item."""
        tally = tally_of(vars(item))
        where = {"_id": tally.pop("_id")}
        await self._tallies.update(where, {"$set": tally, "$inc": {"count": change}}, upsert=True)
        if change < 0:
            await self._tallies.delete({**where, "count": 0})

    async def total(self, where: Filter) -> int:
        return await self._tallies.total(where, "count")

    async def tag_counts(self, where: Filter) -> dict[str, int]:
        return await tag_counts(self._tallies, where, "$count")
