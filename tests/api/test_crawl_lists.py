import csv
import io
from uuid import UUID

from tests.support.client import ok, refusal
from tests.support.site import page


def test_filters_sorts_and_tag_counts(org, site):
    site.serve_pages(2)
    big = org.crawl(site.url(), workflow={"name": "%41", "tags": ["x", "y"]})
    small = org.crawl(site.url("/page/0001"), workflow={"name": "A", "tags": ["x"]})
    failed = org.crawl("http://nowhere.invalid/", ending="failed")
    ok(org.patch(f"/crawls/{small.id}", json={"reviewStatus": 4, "description": "Good"}))

    def found(**query):
        listed = ok(org.get("/crawls", params=query))
        assert listed["total"] == len(listed["items"])
        return [it["id"] for it in listed["items"]]

    assert found(name="%41") == found(tags=["x", "y"]) == found(cid=big.workflow_id) == [big.id]
    assert (
        found(description="Good")
        == found(reviewStatus=4)
        == found(firstSeed=site.url("/page/0001"))
        == [small.id]
    )
    assert (
        found(tags=["x", "y"], tagMatch="or") == found(ids=[small.id, big.id]) == [big.id, small.id]
    )
    assert found(state=["failed", "stopped_pause_expired,canceled"]) == [failed.id]
    assert refusal(org.get("/crawls", params={"state": "finished"})) == (400, "invalid_state")
    assert found(sortBy="fileSize") == [big.id, small.id, failed.id]
    assert found(sortBy="pageCount")[0] == big.id
    assert (
        found(sortBy="reviewStatus")[0]
        == found(sortBy="reviewStatus", sortDirection=1)[-1]
        == small.id
    )
    assert ok(org.get("/crawls/tagCounts"))["tags"] == [
        {"tag": "x", "count": 2},
        {"tag": "y", "count": 1},
    ]
    assert {it["qaRunCount"] for it in org.items("/crawls")} == {0}

    assert refusal(org.patch(f"/crawls/{small.id}", json={})) == (400, "no_update_data")
    assert org.patch(f"/crawls/{small.id}", json={"reviewStatus": "4"}).status_code == 422
    ok(org.patch(f"/crawls/{small.id}", json={"description": None, "tags": None}))
    assert [small.info()[it] for it in ("description", "tags", "reviewStatus")] == [None, [], 4]
    assert found(tags="x", state="complete", userid=big.info()["userid"]) == [big.id]
    ok(org.post("/crawls/delete", json={"crawl_ids": [big.id]}))
    assert (found(tags="x"), found(state="starting,running,complete")) == ([], [small.id])


def test_pages_of_tied_rows_never_overlap_and_are_read_by_index(org, site, stack):
    crawl = org.crawl(site.serve({"/": page()}))
    with stack.database() as database:
        row = database.items.find_one({"_id": crawl.id})
        database.items.insert_many(
            [row | {"_id": f"{crawl.id}-{n * 37 % 100}"} for n in range(100)]
        )
        for field in (
            "started",
            "finished",
            "file_size",
            "first_seed",
            "review_status",
            "last_qa_state",
        ):
            cursor = database.items.find({"org_id": UUID(org.id), "type": "crawl"})
            plan = cursor.sort([(field, -1), ("_id", -1)]).limit(5).explain()
            assert plan["executionStats"]["totalDocsExamined"] == 5, field
    for sort_by in ("started", "lastQAState"):
        pages = [org.items("/crawls", sortBy=sort_by, page=n, pageSize=7) for n in range(1, 16)]
        assert len({it["id"] for listed in pages for it in listed}) == 101
    with stack.database() as database:  # Far pages are fetched in another way.
        database.items.insert_many([row | {"_id": f"{crawl.id}-far-{n}"} for n in range(1000)])
    whole = org.items("/crawls", sortBy="started", pageSize=1100)
    far = org.items("/crawls", sortBy="started", pageSize=25, page=42)
    assert [it["id"] for it in far] == [it["id"] for it in whole[1025:1050]]
    for bad in ({"page": 0}, {"pageSize": 0}, {"pageSize": 10_001}):
        assert org.get("/crawls", params=bad).status_code == 422
    assert refusal(org.get("/crawls", params={"sortDirection": 2})) == (
        400,
        "invalid_sort_direction",
    )


def test_the_stats_csv(org, site, admin):
    def rows(reply):
        assert reply.headers["Content-Type"].startswith("text/csv")
        assert "Content-Length" not in reply.headers  # It is streamed.
        return list(csv.DictReader(io.StringIO(reply.text, newline="")))

    empty = org.get("/crawls/stats")
    assert (rows(empty), empty.text[:24]) == ([], '"id","oid","org","cid","')
    site.hold("/held")
    running = org.start(site.url("/held"), workflow={"name": ' =HYPERLINK("x")'})
    name = 'He said "hi", twice\r\nthen left'
    finished = org.crawl(site.serve({"/": page()}), workflow={"name": name})

    reply = org.get("/crawls/stats")
    first, second = rows(reply)
    assert f"crawling-stats-{org.id}.csv" in reply.headers["Content-Disposition"]
    assert (first["id"], first["name"]) == (running.id, '\' =HYPERLINK("x")')
    assert (first["finished"], first["pages"], "None" in reply.text) == ("", "0", False)
    assert (second["cid"], second["name"], second["user"]) == (
        finished.workflow_id,
        name,
        admin.email,
    )
    assert all(second.values())
    assert f",1,{finished.info()['fileSize']}," in reply.text
    assert second in rows(admin.get("/orgs/all/crawls/stats"))
