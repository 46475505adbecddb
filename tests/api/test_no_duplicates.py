from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from tests.support.client import CRAWLER, Client, Crawl, ok, refusal
from tests.support.site import page


@pytest.fixture(scope="module")
def second_api(stack):
    with stack.extra_role("api") as api:
        yield api.url


@pytest.fixture
def at_once(org, second_api):
    """Sends one request many times, at the same moment, through two api processes."""
    clients = [org, Client(second_api, org.token).within(org.id)]

    def send(count, path, **options):
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda n: clients[n % 2].post(path, **options), range(count)))

    return send


def test_fifty_simultaneous_runs_start_one_crawl(org, site, at_once):
    site.hold("/")
    cid = ok(org.add_workflow(site.url()))["id"]
    replies = at_once(50, f"/crawlconfigs/{cid}/run")
    assert sorted(it.json().get("detail", "") for it in replies) == [
        "",
        *["crawl_already_running"] * 49,
    ]
    assert (len(org.items("/crawls")), org.workflow(cid)["crawlAttemptCount"]) == (1, 1)


def test_an_idempotency_key_gives_the_first_answer_even_after_the_crawl_has_ended(
    org, site, at_once
):
    body = {"name": "Once", "config": {"seeds": [{"url": site.serve({"/": page()})}]}}
    (cid,) = {
        ok(it)["id"]
        for it in at_once(10, "/crawlconfigs/", json=body, headers={"Idempotency-Key": "c"})
    }
    other = org.post(
        "/crawlconfigs/", json=body | {"name": "Other"}, headers={"Idempotency-Key": "c"}
    )
    assert refusal(other) == (409, "idempotency_key_reused")

    run = {"path": f"/crawlconfigs/{cid}/run", "headers": {"Idempotency-Key": "r"}}
    (started,) = {ok(it)["started"] for it in at_once(10, **run)}
    Crawl(org, started).wait()
    assert ok(at_once(1, **run)[0])["started"] == started
    assert (len(org.items("/crawlconfigs")), len(org.items("/crawls"))) == (1, 1)

    colleague = org.new_member(CRAWLER)
    assert ok(colleague.post(run["path"], headers=run["headers"]))["started"] != started


def test_a_double_click_returns_the_crawl_that_is_already_active(org, site, stack, at_once):
    site.hold("/")
    colleague = org.new_member(CRAWLER)
    body = {"name": "", "runNow": True, "config": {"seeds": [{"url": site.url()}]}}
    (first,) = {ok(it)["run_now_job"] for it in at_once(10, "/crawlconfigs/", json=body)}
    assert len(org.items("/crawlconfigs")) == 1
    assert ok(colleague.post("/crawlconfigs/", json=body))["run_now_job"] != first
    assert ok(org.post("/crawlconfigs/", json=body | {"name": "x"}))["run_now_job"] != first

    with stack.database() as database:  # Five seconds later.
        database.replies.update_many({"org_id": UUID(org.id)}, {"$currentDate": {"expires": True}})
    assert ok(org.post("/crawlconfigs/", json=body))["run_now_job"] != first
