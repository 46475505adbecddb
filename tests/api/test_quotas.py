import os
import time
from itertools import pairwise
from uuid import UUID

import pytest

from tests.support.client import ok, refusal
from tests.support.site import Reply, page
from tests.support.waiting import eventually, throughout


def serve_noise(site, count):
    site.serve({"/": page(*(f"/{n}" for n in range(count)))})
    site.fallback = lambda _: Reply(os.urandom(20_000), mime="application/octet-stream")
    site.delay = 0.02


def test_quotas_that_are_left_out_stay_and_changes_move_the_balances(org):
    org.set_quotas(storageQuota=5, giftedExecMinutes=2)
    org.set_quotas(giftedExecMinutes=3, extraExecMinutes=1)
    org.set_quotas(storageQuota=None, pauseOnQuota=True)
    misspelt = org.post("/quotas", json={"storageQuota": 0, "maxPagesPerCrwl": 1})
    assert ok(misspelt, 422)["detail"][0]["loc"] == ["body", "maxPagesPerCrwl"]
    info = org.info()
    org.set_quotas(**info["quotas"] | {"storageQuota": 0})
    assert (info["quotas"]["storageQuota"], org.info()["quotas"]["storageQuota"]) == (5, 0)
    assert info["quotaUpdates"][0]["update"]["giftedExecMinutes"] == 2
    assert (info["giftedExecSecondsAvailable"], info["extraExecSecondsAvailable"]) == (180, 60)


def test_storage_stops_a_crawl_bars_the_next_and_frees_up_on_delete(org, site):
    serve_noise(site, 1000)
    org.set_quotas(storageQuota=400_000)
    crawl = org.crawl(site.url(), ending="stopped_storage_quota_reached")
    assert 400_000 <= org.info()["bytesStored"] < 1_000_000
    assert len(crawl.download().pages) == crawl.info()["stats"]["done"]

    assert refusal(org.post(f"/crawlconfigs/{crawl.workflow_id}/run")) == (
        403,
        "storage_quota_reached",
    )
    added = ok(org.add_workflow(site.url(), runNow=True))
    assert (added["run_now_job"], added["storageQuotaReached"]) == (None, True)
    assert (
        ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))["storageQuotaReached"]
        is False
    )


def test_with_pause_on_quota_a_crawl_waits_for_more_room(org, site):
    serve_noise(site, 100)
    org.set_quotas(storageQuota=400_000)
    ok(org.post("/pause-on-quota", json={"pauseOnQuota": True}))
    crawl = org.crawl(site.url(), ending="paused_storage_quota_reached")
    assert "storage is used up" in crawl.info()["stateReason"]
    assert refusal(crawl.post("/resume")) == (403, "storage_quota_reached")
    org.set_quotas(storageQuota=0)
    ok(crawl.post("/resume"))
    assert len(crawl.wait().download().pages) == 101


def test_one_gifted_minute_without_a_monthly_quota_is_enforced(org, site, stack):
    site.serve_pages(1000)
    site.delay = 0.5
    org.set_quotas(giftedExecMinutes=1)
    with stack.database() as database:  # Most of the minute is gone already.
        database.orgs.update_one(
            {"_id": UUID(org.id)}, {"$set": {"time.gifted_exec_seconds_available": 7}}
        )
    crawl = org.crawl(site.url(), workflow={"scale": 2}, ending="stopped_time_quota_reached")
    info, seconds = org.info(), crawl.info()["crawlExecSeconds"]
    assert (info["execMinutesQuotaReached"], info["monthlyExecSeconds"]) == (True, {})
    assert (sum(info["giftedExecSeconds"].values()), sum(info["crawlExecSeconds"].values())) == (
        7,
        seconds,
    )
    assert len(crawl.download().pages) == crawl.info()["stats"]["done"] > 0
    assert refusal(org.post(f"/crawlconfigs/{crawl.workflow_id}/run")) == (
        403,
        "exec_minutes_quota_reached",
    )


def test_time_is_charged_once_across_controller_deaths_and_replicas(org, site, stack):
    site.serve_pages(1000)
    site.delay = 0.5
    org.set_quotas(maxExecMinutesPerMonth=100)
    began = time.monotonic()
    crawl = org.start(site.url()).wait_for_pages(1)
    with stack.extra_role("controller"):
        for seconds in (5, 10):
            eventually(lambda: crawl.info()["crawlExecSeconds"] >= seconds)  # noqa: B023
            stack.role("controller").kill()
        ok(crawl.wait_for_pages(crawl.info()["stats"]["done"] + 1).post("/stop"))
        charged = crawl.wait("stopped_by_user").info()["crawlExecSeconds"]
    info = org.info()
    assert (
        sum(info["crawlExecSeconds"].values())
        == sum(info["monthlyExecSeconds"].values())
        == charged
    )
    assert 10 <= charged <= time.monotonic() - began


def test_crawls_beyond_the_limit_wait_in_order_for_free_and_say_so(org, site):
    org.set_quotas(maxConcurrentCrawls=1)
    site.fallback = page()
    gate = site.hold("/0")
    crawls = [org.start(site.url(f"/{n}"), scopeType="page") for n in range(5)]
    gate.wait_until_reached()
    eventually(
        lambda: (
            "may run 1 at a time. Waiting ahead of it: 3" in (crawls[4].info()["stateReason"] or "")
        )
    )
    ok(crawls.pop(2).wait("waiting_org_limit").post("/cancel"))
    eventually(lambda: ok(org.get("/metrics"))["workflowsQueuedCount"] == 3)
    throughout(lambda: len(site.requests) == 1 and crawls[1].info()["crawlExecSeconds"] == 0, 1)
    gate.release()
    finished = [crawl.wait().info() for crawl in crawls]
    assert [it.path for it in site.requests] == ["/0", "/1", "/3", "/4"]
    assert all(earlier["finished"] <= later["finished"] for earlier, later in pairwise(finished))


def test_the_lowest_page_limit_wins_also_when_it_falls_mid_crawl(org, site):
    site.serve_pages(2000)
    org.set_quotas(maxPagesPerCrawl=5)
    assert [len(org.crawl(site.url(), limit=it).pages()) for it in (0, 3, 9)] == [5, 3, 5]
    org.set_quotas(maxPagesPerCrawl=0)
    site.delay = 0.05
    crawl = org.start(site.url()).wait_for_pages(1)
    limit = crawl.info()["stats"]["done"] + 400
    org.set_quotas(maxPagesPerCrawl=limit)
    assert len(crawl.wait().download().pages) == crawl.info()["stats"]["done"] == limit


@pytest.mark.parametrize(
    ("pause", "state"), [(False, "stopped_org_readonly"), (True, "paused_org_readonly")]
)
def test_a_read_only_org_starts_nothing_and_keeps_its_data(org, long_crawl, site, pause, state):
    org.set_quotas(pauseOnQuota=pause)
    ok(org.post("/read-only", json={"readOnly": True, "readOnlyReason": "Unpaid"}))
    assert long_crawl.wait(state).download().pages
    idle = ok(org.add_workflow(site.url(), runNow=True))
    assert refusal(org.post(f"/crawlconfigs/{idle['id']}/run")) == (403, "org_set_to_read_only")
    assert refusal(org.upload_seeds(site.url())) == (403, "org_set_to_read_only")
    ok(org.post("/read-only", json={"readOnly": False}))
    assert org.info()["readOnlyReason"] == ""


def test_crawls_of_one_host_in_different_orgs_share_its_budget(admin, site):
    site.serve_pages(100)
    site.delay = 0.15
    with site.paused():
        crawls = [admin.new_org().start(site.url(), userAgent=f"org-{n}") for n in range(2)]
        eventually(lambda: site.hits("/") == 2)
    for crawl in crawls:
        crawl.wait()
    assert site.most_at_once == 4
    assert {it.headers["User-Agent"] for it in site.requests[2:101]} == {"org-0", "org-1"}
