import re
from uuid import UUID

import pytest

from tests.support.client import ok, refusal
from tests.support.waiting import eventually, throughout


def test_a_finished_crawl_is_described_and_listed(org, site):
    site.serve_pages(3)
    crawl = org.crawl(site.url(), workflow={"name": "Named", "tags": ["a"]})
    info = crawl.info()
    expected = {"type": "crawl", "oid": org.id, "cid": crawl.workflow_id, "name": "Named"}
    expected |= {"tags": ["a"], "userName": "admin", "firstSeed": site.url(), "seedCount": 1}
    expected |= {"fileCount": 1, "errors": [], "stopping": False, "manual": True, "pageCount": 4}
    assert {name: info[name] for name in expected} == expected
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", info["finished"])
    assert info["config"]["seeds"] is None
    assert info["crawlExecSeconds"] >= 1

    again = org.run(crawl.workflow_id).wait()
    listed = ok(org.get("/crawls", params={"sortBy": "started", "pageSize": 1}))
    assert ([it["id"] for it in listed["items"]], listed["total"]) == ([again.id], 2)
    assert ok(org.get("/crawls", params={"state": "failed,canceled"}))["total"] == 0
    titles = [
        it["title"] for it in crawl.pages(sortBy="title", sortDirection=1, page=2, pageSize=2)
    ]
    assert titles == ["/page/0002", "A page"]
    assert refusal(org.get("/crawls", params={"sortBy": "x"})) == (400, "invalid_sort_by")
    assert refusal(org.get("/crawls/none")) == (404, "crawl_not_found")


@pytest.mark.parametrize(("verb", "state"), [("stop", "stopped_by_user"), ("cancel", "canceled")])
def test_ending_early_keeps_what_was_captured_and_asking_again_changes_nothing(
    org, site, stack, verb, state
):
    site.serve_pages(2000, images=True)
    site.delay = 0.05
    crawl = org.start(site.url()).wait_for_pages(1)
    assert ok(crawl.post(f"/{verb}")) == ok(crawl.post(f"/{verb}")) == {"success": True}
    info = crawl.wait(state, 30).info()
    asked = len(site.requests)

    assert info["stopping"] is (verb == "stop")
    assert info["stats"]["done"] == len(crawl.pages()) == len(crawl.download().pages) > 1
    assert len(ok(crawl.get("/replay.json"))["resources"]) == (verb == "stop")
    assert len(ok(crawl.get("/replay.json", params={"partial": True}))["resources"]) == 1
    for again in ("stop", "cancel"):
        ok(crawl.post(f"/{again}"))
    throughout(lambda: crawl.info() == info and len(site.requests) == asked, 1)
    assert not stack.processes(crawl.id)


def test_a_crawl_can_be_stopped_before_it_has_begun(org, site):
    site.hold("/")
    crawl = org.start(site.url())
    ok(crawl.post("/stop"))
    assert crawl.wait("stopped_by_user", 30).info()["fileCount"] == 0


def test_deleting_is_all_or_nothing_and_leaves_nothing_behind(org, site, stack):
    site.serve_pages(2000)
    finished = org.crawl(site.url(), limit=5)
    site.delay = 0.05
    running = org.start(site.url()).wait_for_pages(1)

    reply = org.post("/crawls/delete", json={"crawl_ids": [finished.id, "unknown"]})
    assert refusal(reply) == (404, "Crawl not found: unknown")
    assert finished.info()["fileSize"] == org.info()["bytesStored"] > 0

    assert (
        ok(org.post("/crawls/delete", json={"crawl_ids": [finished.id, running.id]}))["deleted"]
        == 2
    )
    assert (org.info()["bytesStored"], ok(org.get("/crawls"))["total"], finished.pages()) == (
        0,
        0,
        [],
    )
    bulk = ("runs", "ledger", "pages", "segments", "files", "log_lines", "workers", "tasks")
    with stack.database() as database:
        eventually(lambda: not any(database[it].find_one({"org_id": UUID(org.id)}) for it in bulk))
    assert stack.stored_objects(org.id) == {}
    assert not stack.processes(running.id)


@pytest.mark.parametrize(
    ("config", "status", "named"),
    [
        ({"seeds": [{"url": "example.com"}]}, 422, '"seeds",0,"url"'),
        ({"seeds": [{"url": "http://a b/"}]}, 422, "not a valid URL"),
        ({"seeds": [{"url": "file:///etc/passwd"}]}, 422, "must start with http"),
        ({"seeds": []}, 400, "config.seeds"),
        ({"exclude": ["fine", "("]}, 400, "config.exclude"),
        (
            {"seeds": [{"url": "http://a.test/", "include": "a{2000}"}]},
            400,
            "config.seeds[0].include",
        ),
        ({"scopeType": "galaxy"}, 422, "scopeType"),
        ({"limit": -1}, 422, "limit"),
        ({"limit": 2**63}, 422, "limit"),
        ({"userAgent": "a\r\nX-Injected: 1"}, 422, "userAgent"),
    ],
)
def test_bad_workflows_are_refused_by_field_and_not_stored(org, stack, config, status, named):
    reply = org.add_workflow("http://a.test/", config=config, runNow=True)
    assert (reply.status_code, named in reply.text) == (status, True), reply.text
    with stack.database() as database:
        for name in ("workflows", "seed_lists", "items"):
            assert database[name].find_one({"org_id": UUID(org.id)}) is None


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b'{"name": "\\ud800"}', b"\xff", b"[" * 10**5])
def test_a_malformed_body_is_a_422(org, body):
    assert org.post("/crawlconfigs/", content=body).status_code == 422


def test_scale_is_a_strict_integer_within_the_servers_limit(org):
    for scale in (0, 9, "2", 1.5):
        assert (
            org.add_workflow("http://a.test/", scale=scale).json()["detail"][0]["loc"][1] == "scale"
        )


def test_an_oversized_body_is_refused_with_the_limit(org):
    for content in (b" " * 2**25, iter([b" " * 2**20] * 32)):
        reply = org.post("/crawlconfigs/", content=content)
        assert (reply.status_code, "16777216" in reply.text) == (413, True)
