"""Items that counted failed pages as pages are counted again, with the totals that hold them."""

from uuid import uuid4

from crawlyard.storage.migrations.failed_pages import count_failed_pages_apart

ORG, COLLECTION, BROKEN = uuid4(), uuid4(), uuid4()


def item(item_id, kind, pages, errors):
    counts = {"page_count": pages, "error_page_count": errors, "stats": {"done": pages}}
    placed = {"org_id": ORG, "type": kind, "state": "complete", "collection_ids": [COLLECTION]}
    return {"_id": item_id, **placed, **counts}


def page(item_id, status, page_id=None):
    facts = {"url": f"/{status}", "status": status, "is_error": not status}
    return {"_id": page_id or uuid4(), "org_id": ORG, "item_id": item_id, **facts}


async def test_failures_leave_every_count_of_pages_once(database):
    failure = {"run_id": "crawl", "outcome": "failed", "kind": "page"}
    stored = {
        "items": [item("crawl", "crawl", 4, 1), item("upload", "upload", 3, 0)],
        "pages": [
            *(page("crawl", status) for status in (200, 404, 0)),
            page("crawl", 200, BROKEN),
            *(page("upload", status) for status in (200, 200, 500)),
        ],
        "ledger": [
            {"_id": 1, **failure, "page_id": str(BROKEN), "served": {"status": 200}},
            *({"_id": n, **failure, "page_id": str(uuid4())} for n in (2, 3)),
        ],
        "runs": [{"_id": "crawl", "counts": {"done": 4}}],
        "orgs": [{"_id": ORG, "successful_pages": 7}],
        "collections": [{"_id": COLLECTION, "org_id": ORG, "page_count": 7, "counted_version": 2}],
    }
    for name, rows in stored.items():
        await database.named(name).insert_many(rows)
    for _ in range(2):
        await count_failed_pages_apart(database)

    crawl, upload = await database.named("items").find({}, [("_id", 1)])
    assert (crawl["page_count"], crawl["stats"]) == (1, {"done": 1, "failed": 3})
    assert (upload["stats"], upload["unique_page_count"]) == ({"done": 2, "failed": 1}, 1)
    assert (await database.named("runs").find_one({}))["counts"] == {"done": 4, "failed": 3}
    assert (await database.named("orgs").find_one({}))["successful_pages"] == 3
    assert (await database.named("collections").find_one({}))["page_count"] == 3
    assert {it["kind"]: it["details"] for it in await database.named("tasks").find({})} == {
        "review_crawl": {"item_id": "crawl"},
        "describe_collection": {"id": COLLECTION, "version": 2},
    }
