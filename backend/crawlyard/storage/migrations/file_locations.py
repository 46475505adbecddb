"""Gives each stored object the storage that it lies in, and a file the account that paid for it."""

from typing import Any

from crawlyard.storage.migrations.batches import rewrite_batches, rewrite_rows
from crawlyard.storage.mongo import Database, Row, Update

_HAS_BARE_KEY = {"key": {"$exists": True}}
_ACCOUNTS = {"crawl": "crawls", "upload": "uploads"}
"""By the item's type. A QA run's files were free."""


async def locate_files(database: Database) -> None:
    async def locate_and_charge(files: list[Row]) -> list[tuple[Any, Update]]:
        where = {"_id": {"$in": [file["item_id"] for file in files]}}
        items = await database.named("items").find(where, fields=["type"])
        accounts = {item["_id"]: _ACCOUNTS.get(item["type"]) for item in items}
        return [(it["_id"], _located(it, charged_to=accounts.get(it["item_id"]))) for it in files]

    await rewrite_batches(database.named("files"), _HAS_BARE_KEY, locate_and_charge)
    for name in ("snapshots", "tickets"):
        await rewrite_rows(database.named(name), _HAS_BARE_KEY, _located)
    unplaced = {"storage": {"$exists": False}}
    await rewrite_rows(database.named("segments"), unplaced, {"$set": {"storage": "default"}})


def _located(row: Row, **also: Any) -> Update:
    update: Row = {"$set": {"location": _location(row), **also}, "$unset": {"key": ""}}
    if copy := row.get("public_copy"):
        update["$set"]["public_copy.location"] = _location(copy)
        update["$unset"]["public_copy.key"] = ""
    return update


def _location(row: Row) -> Row:
    return {"storage": "default", "key": row["key"]}
