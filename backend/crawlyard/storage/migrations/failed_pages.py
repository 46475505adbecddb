"""Takes failed pages out of the counts of pages, and has each crawl's concerns worked out."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid5

from crawlyard.storage.migrations.batches import BATCH_ROWS, rewrite_batches, rewrite_rows
from crawlyard.storage.mongo import Database, Row, Update

_SUCCESSFUL = {"state": {"$regex": "^(complete|stopped)"}}


async def count_failed_pages_apart(database: Database) -> None:
    await _mark_pages(database)
    await _recount_runs(database)
    await _recount_items(database)
    await _recount_totals(database)


async def _mark_pages(database: Database) -> None:
    pages, failed = database.named("pages"), {"$set": {"is_failed": True}}
    plainly = {"is_failed": None, "$or": [{"is_error": True}, {"status": {"$gte": 400}}]}
    await rewrite_rows(pages, plainly, failed)
    # Only the ledger tells a body that broke off from one that the crawler cut short.
    broken = {"outcome": "failed", "page_id": {"$ne": None}, "served.status": {"$lt": 400}}
    async for rows in database.named("ledger").batches(broken, fields=["page_id"], size=BATCH_ROWS):
        await pages.update_many({"_id": {"$in": [UUID(it["page_id"]) for it in rows]}}, failed)


async def _recount_runs(database: Database) -> None:
    async def recount(runs: list[Row]) -> list[tuple[Any, Update]]:
        where = {"run_id": {"$in": [it["_id"] for it in runs]}, "outcome": "failed"}
        failed = await database.named("ledger").count_by({**where, "kind": "page"}, "run_id")
        return [(it["_id"], {"$set": {"counts.failed": failed.get(it["_id"], 0)}}) for it in runs]

    await rewrite_batches(database.named("runs"), {"counts.failed": None}, recount, ["_id"])


async def _recount_items(database: Database) -> None:
    async def recount_one(item: Row) -> tuple[Any, Update]:
        org_id, item_id = item["org_id"], item["_id"]
        own = {"org_id": org_id, "item_id": item_id}
        # A QA run has no rows of pages.
        failed = max(
            await database.named("pages").count({**own, "is_failed": True}),
            item["error_page_count"],
        )
        done = item["page_count"] - failed
        fields = {"stats.failed": failed, "stats.done": done, "page_count": done}
        if failed and item["type"] == "upload":
            urls: list[Row] = [{"$match": {**own, "is_failed": None}}, {"$group": {"_id": "$url"}}]
            unique = await database.named("pages").aggregate([*urls, {"$count": "urls"}])
            fields["unique_page_count"] = unique[0]["urls"] if unique else 0
        return item_id, {"$set": fields}

    async def recount(items: list[Row]) -> list[tuple[Any, Update]]:
        crawls = [(it["org_id"], {"item_id": it["_id"]}) for it in items if it["type"] == "crawl"]
        await _queue(database, "review_crawl", crawls)
        return [await recount_one(it) for it in items]

    fields = ["org_id", "type", "page_count", "error_page_count"]
    await rewrite_batches(database.named("items"), {"stats.failed": None}, recount, fields)


async def _recount_totals(database: Database) -> None:
    items = database.named("items")

    async def recount_orgs(orgs: list[Row]) -> list[tuple[Any, Update]]:
        archived = {"type": {"$ne": "qa"}, **_SUCCESSFUL}
        totals = [await items.total({"org_id": it["_id"], **archived}, "page_count") for it in orgs]
        return [
            (it["_id"], {"$set": {"successful_pages": total}})
            for it, total in zip(orgs, totals, strict=True)
        ]

    async def recount_collections(collections: list[Row]) -> list[tuple[Any, Update]]:
        changes: list[tuple[Any, Update]] = []
        outdated = []
        for it in collections:
            members = {"org_id": it["org_id"], "collection_ids": it["_id"], **_SUCCESSFUL}
            if (total := await items.total(members, "page_count")) != it["page_count"]:
                outdated.append((it["org_id"], {"id": it["_id"], "version": it["counted_version"]}))
                changes.append((it["_id"], {"$set": {"page_count": total}}))
        await _queue(database, "describe_collection", outdated)
        return changes

    await rewrite_batches(database.named("orgs"), {}, recount_orgs, ["_id"])
    fields = ["org_id", "page_count", "counted_version"]
    await rewrite_batches(database.named("collections"), {}, recount_collections, fields)


async def _queue(database: Database, kind: str, tasks: list[tuple[UUID, Row]]) -> None:
    """Queues tasks, in place of those that an interrupted attempt has left."""
    new = {"kind": kind, "due": datetime(2000, 1, 1, tzinfo=UTC), "claims": 0, "errors": 0}
    rows = [
        {"_id": uuid5(org_id, repr(details)), "org_id": org_id, "details": details, **new}
        for org_id, details in tasks
    ]
    if rows:
        await database.named("tasks").delete({"_id": {"$in": [it["_id"] for it in rows]}})
        await database.named("tasks").insert_many(rows)
