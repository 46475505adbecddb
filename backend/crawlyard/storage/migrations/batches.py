"""Rewrites any number of rows in bounded memory, in a way that can be interrupted and run again.

No progress is stored. A step names the rows that are still outdated with a filter which a rewritten
row no longer matches, so a second run takes up what the first one left.
"""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any

from crawlyard.storage.mongo import Collection, Filter, Row, Update

BATCH_ROWS = 1000


async def rewrite_rows(
    collection: Collection,
    outdated: Filter,
    change: Callable[[Row], Update] | Update,
    fields: Sequence[str] | None = None,
) -> None:
    """Applies an update to each outdated row. A function makes it from the row's `fields`."""
    if not callable(change):
        async for rows in collection.batches(outdated, fields=["_id"], size=BATCH_ROWS):
            ids = [row["_id"] for row in rows]
            await collection.update_many({"$and": [{"_id": {"$in": ids}}, outdated]}, change)
        return

    async def change_each(rows: list[Row]) -> list[tuple[Any, Update]]:
        return [(row["_id"], change(row)) for row in rows]

    await rewrite_batches(collection, outdated, change_each, fields)


async def rewrite_batches(
    collection: Collection,
    outdated: Filter,
    change: Callable[[list[Row]], Awaitable[Iterable[tuple[Any, Update]]]],
    fields: Sequence[str] | None = None,
) -> None:
    """Applies the ids and updates that `change` gives for each batch of outdated rows.

    This is for a step that must look up other rows, which it can then do once for a whole batch.
    """
    async for rows in collection.batches(outdated, fields=fields, size=BATCH_ROWS):
        updates = await change(rows)
        await collection.update_each(({"_id": row_id}, update) for row_id, update in updates)
