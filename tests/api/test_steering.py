"""Pause, resume and scale, and watching a crawl as it goes."""

import json

from tests.support.client import ok, refusal
from tests.support.site import page
from tests.support.waiting import eventually


def test_pausing_and_resuming_in_quick_succession_loses_nothing(org, site):
    paths = site.serve_pages(400)
    site.delay = 0.05
    gate = site.hold(paths[-1])
    crawl = org.start(site.url())
    for wait_for in (None, "running", "paused", None, "paused"):
        ok(crawl.post("/pause"))
        if wait_for == "paused":
            crawl.wait("paused")
        ok(crawl.post("/resume"))
        if wait_for == "running":
            crawl.wait_for_pages(1)
    gate.release()
    assert crawl.wait().download().page_urls == sorted(map(site.url, paths))


def test_scaling_up_and_down(org, long_crawl, stack, site):
    site.delay = 0.2
    for body, workers in (({"scale": 3}, 3), ({"scale": 3, "browserWindows": 2}, 1)):
        assert ok(long_crawl.post("/scale", json=body)) == {"scaled": workers}
        eventually(lambda: len(stack.workers(long_crawl.id)) == workers)  # noqa: B023
        assert (
            long_crawl.info()["scale"] == org.workflow(long_crawl.workflow_id)["scale"] == workers
        )
        long_crawl.wait_for_pages(long_crawl.info()["stats"]["done"] + 40)
    for bad in ({}, {"scale": 9}):
        assert long_crawl.post("/scale", json=bad).status_code == 422
    ok(long_crawl.post("/stop"))
    paths = long_crawl.wait("stopped_by_user").paths()
    assert (len(paths), site.most_at_once) == (len(set(paths)), 4)

    assert refusal(long_crawl.post("/scale", json={"scale": 2})) == (400, "crawl_not_running")
    assert long_crawl.info()["scale"] == org.workflow(long_crawl.workflow_id)["scale"] == 1


def test_errors_logs_and_events_are_readable_while_the_crawl_runs(org, site):
    site.serve({"/": page(*(f"/missing/{n}" for n in range(30)), "/held"), "/held": page()})
    gate = site.hold("/held")
    crawl = org.start(site.url()).wait_for_pages(31)
    errors = ok(crawl.get("/errors", params={"page": 2, "pageSize": 20}))
    assert (errors["total"], len(errors["items"]), crawl.info()["errors"]) == (30, 10, [])
    log = crawl.get("/logs", params={"logLevel": "error,fatal", "context": "pageStatus"})
    lines = [json.loads(line) for line in log.text.splitlines()]
    assert (log.headers["Content-Type"].split(";")[0], lines[20:]) == (
        "text/jsonl",
        errors["items"],
    )
    assert crawl.get("/logs", params={"logLevel": "debug"}).text == ""

    events = []
    with org.stream("GET", f"/crawls/{crawl.id}/events") as stream:
        assert stream.headers["Content-Type"].startswith("text/event-stream")
        for line in stream.iter_lines():
            if line.startswith("event: "):
                name = line.removeprefix("event: ")
            elif line.startswith("data: "):
                data = json.loads(line.removeprefix("data: "))
                events.append((name, data["state"], data["stats"]["done"], data["stats"]["failed"]))
                gate.release()
    assert (events[0], events[-1]) == (("progress", "running", 1, 30), ("done", "complete", 2, 30))
    assert [it["count"] for it in data["concerns"]] == [30]
