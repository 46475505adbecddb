"""The fence around a commit, tried by playing the worker's part."""

from types import SimpleNamespace
from uuid import uuid4

import httpx
import pytest

from crawlyard.domain.runs.credentials import run_token
from tests.support.client import ok, refusal
from tests.support.site import page
from tests.support.waiting import eventually

NOW = "2026-01-01T00:00:00Z"


@pytest.fixture
def running(org, site, stack):
    """A crawl that is stuck on its seed, and a client with its worker's token."""
    gate = site.hold("/")
    crawl = org.start(site.serve({"/": page()}), limit=3)
    gate.wait_until_reached()
    # A worker has the environment of the process that forked it, and three settings of its own.
    environment = stack.workers(crawl.id)[0].parent().environ()
    assert not [name for name in environment if "MONGO" in name or "S3" in name or "ADMIN" in name]
    token = run_token(stack.keys(), SimpleNamespace(org_id=org.id, id=crawl.id, epoch=1))
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(
        base_url=f"{stack.url}/internal/run", headers=headers, trust_env=False, timeout=120
    ) as worker:
        yield crawl, worker


def commit_of(*urls, load_state=0, layout=None):
    settled = [
        {
            "entry": {"url": url, "depth": 1},
            "outcome": "failed",
            "page": {"id": str(uuid4()), "url": url, "ts": NOW, "load_state": load_state},
        }
        for url in urls
    ]
    return {
        "segment_id": uuid4().hex,
        "layout": layout,
        "settled": settled,
        "sightings": [],
        "log": [],
    }


def test_repeats_and_second_captures_count_once_and_the_limit_holds(running):
    crawl, worker = running
    commit = commit_of("http://a.test/1")
    assert ok(worker.post("/commit", json=commit)) == ok(worker.post("/commit", json=commit))
    ok(worker.post("/commit", json=commit_of(*(f"http://a.test/{n}" for n in "1234"))))
    assert crawl.paths() == ["/1", "/2"]
    assert crawl.info()["stats"] == {"found": 3, "done": 0, "failed": 2, "size": 0}


def test_a_page_whose_bytes_are_not_stored_is_refused(running):
    crawl, worker = running
    layout = {"warc_bytes": 10, "warc_crc": 0, "index_bytes": 1, "pages_bytes": 1}
    for claimed in (layout, None):
        reply = worker.post(
            "/commit", json=commit_of("http://a.test/1", load_state=2, layout=claimed)
        )
        assert refusal(reply) == (400, "segment_missing")
    assert crawl.pages() == []


def test_an_old_epoch_is_refused(running, stack):
    crawl, worker = running
    stack.redis(crawl.id).kill()
    eventually(lambda: worker.post("/spec").status_code == 409)
    assert refusal(worker.post("/commit", json=commit_of("http://a.test/1"))) == (409, "run_closed")


def test_a_closed_run_is_refused(running):
    crawl, worker = running
    ok(crawl.post("/cancel"))
    crawl.wait("canceled")
    assert refusal(worker.post("/commit", json=commit_of("http://a.test/1"))) == (409, "run_closed")


def test_run_tokens_and_user_tokens_do_not_stand_in_for_each_other(running, org, stack):
    crawl, worker = running
    assert worker.get(f"{stack.url}/api/users/me").status_code == 401
    assert org.post(f"{stack.url}/internal/run/spec").status_code == 401
    altered = worker.headers["Authorization"].replace(f"{crawl.id}.1.", f"{crawl.id}.2.")
    assert worker.post("/spec", headers={"Authorization": altered}).status_code == 401
