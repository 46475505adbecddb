"""Pause, resume and scale, and watching a crawl as it goes."""

import json

import httpx

from tests.support.client import ok, refusal
from tests.support.instance import Instance
from tests.support.site import page
from tests.support.waiting import eventually, throughout


def test_a_pause_holds_nothing_and_outlasts_links_and_a_restart(tmp_path, site):
    paths = site.serve_pages(300, images=True)
    site.delay = 0.03
    gate = site.hold(paths[-1])
    with Instance(tmp_path, file_url_lifetime_seconds=2) as stack:
        org = stack.admin().new_org()
        crawl = org.start(site.url()).wait_for_pages(1)
        assert ok(crawl.post("/pause")) == ok(crawl.post("/pause")) == {"success": True}
        assert crawl.info()["shouldPause"]
        info = crawl.wait("paused").info()
        assert (bool(info["pausedAt"]), info["finished"], stack.processes(crawl.id)) == (
            True,
            None,
            [],
        )
        assert org.workflow(crawl.workflow_id)["lastCrawlPausedAt"] == info["pausedAt"]
        assert (
            refusal(org.post(f"/crawlconfigs/{crawl.workflow_id}/run"))[1]
            == "crawl_already_running"
        )
        link = stack.url + ok(crawl.get("/replay.json"))["resources"][0]["path"]
        eventually(lambda: httpx.get(link, trust_env=False, timeout=120).status_code == 403)

        asked = len(site.requests)
        stack.stop()
        stack.start()
        org.base_url = f"{stack.url}/api/orgs/{org.id}"
        throughout(lambda: crawl.info() == info and len(site.requests) == asked, 1)
        gate.release()
        for _ in range(2):
            ok(crawl.post("/resume"))
        download = crawl.wait().download()
        assert (len(download.files), download.page_urls) == (2, sorted(map(site.url, paths)))
        assert site.hits("/") == 1
        assert "partial" not in download.manifest
        download.validate(tmp_path)
        assert (
            refusal(crawl.post("/resume"))
            == refusal(crawl.post("/pause"))
            == (400, "crawl_not_running")
        )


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
                events.append((name, data["state"], data["stats"]["done"]))
                gate.release()
    assert (events[0], events[-1]) == (("progress", "running", 31), ("done", "complete", 32))
