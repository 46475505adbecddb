"""Jobs' documents count towards storage, and a full quota stops a job without costing it a page."""

import base64
import random
from datetime import UTC, datetime
from uuid import UUID

from crawlyard.actions.jobs.room import GRACE_BYTES
from tests.support.client import Crawl, ok
from tests.support.sdk import article
from tests.support.site import Reply
from tests.support.waiting import eventually

NOISE = base64.b64encode(random.Random(1).randbytes(100_000)).decode()
"""It cannot be compressed, so each of its documents takes 100 kB or more."""
QUOTA = 300_000
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)


def start_batch(scraping, urls):
    job_id = ok(scraping.http.post("/v2/batch/scrape", json={"urls": urls}))["id"]
    return f"/v2/batch/scrape/{job_id}", Crawl(scraping.org, job_id)


def charged(org):
    """What jobs are charged, which a recalculation must find too."""
    before = org.info()
    ok(org.post("/recalculate-storage"))
    names = ("bytesStored", "bytesStoredJobs")
    assert [org.info()[it] for it in names] == [before[it] for it in names]
    return before["bytesStoredJobs"]


def test_a_full_quota_ends_a_job_and_its_archive_has_the_rest(scraping, org, site):
    url = site.serve({"/": Reply(NOISE, mime="text/plain")})
    org.set_quotas(storageQuota=QUOTA)
    path, crawl = start_batch(scraping, [url] * 60)
    job = scraping.ended(path)
    left_out = [it["metadata"] for it in job["data"] if "markdown" not in it]

    assert (job["status"], len(job["data"]), 40 < len(left_out) < 55) == ("failed", 60, True)
    assert "storage is used up. Captured pages that were not converted: " in job["error"]
    assert len(ok(scraping.http.get(f"{path}/errors"))["errors"]) == len(left_out)
    assert NOISE in crawl.get(f"/pages/{left_out[0]['pageId']}/markdown").text
    assert GRACE_BYTES < charged(org) < QUOTA + GRACE_BYTES + 400_000
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert (charged(org), org.info()["bytesStored"]) == (0, 0)


def test_where_crawls_pause_on_a_quota_a_job_waits_for_room(scraping, org, site):
    url = site.serve({"/": Reply(NOISE, mime="text/plain")})
    org.set_quotas(storageQuota=QUOTA, pauseOnQuota=True)
    path, _ = start_batch(scraping, [url] * 70)

    def progress():
        return ok(scraping.http.get(path, params={"limit": 1}))

    waiting = eventually(
        lambda: "once there is room" in (it := progress()).get("warning", "") and it
    )
    assert (waiting["status"], waiting["completed"] < 70) == ("scraping", True)
    org.set_quotas(storageQuota=0)
    job = scraping.ended(path)
    assert (job["status"], ["markdown" in it for it in job["data"]]) == ("completed", [True] * 70)


def test_an_extracts_results_are_refunded_after_mongodb_removes_them(
    scraping, org, site, stack, model
):
    url = site.serve({"/": article("Otters")})
    body = {"urls": [url, "nonsense"], "prompt": "What is it about?"}
    path = f"/v2/extract/{ok(scraping.http.post('/v2/extract', json=body))['id']}"
    eventually(lambda: ok(scraping.http.get(path))["status"] != "processing")
    owned = {"org_id": UUID(org.id)}
    with stack.database() as database:
        sizes = [len(it["json"].encode()) for it in database.extraction_results.find(owned)]
        assert (len(sizes), charged(org)) == (2, sum(sizes))
        for name in ("extractions", "extraction_results"):  # As their TTL indexes do.
            database[name].delete_many(owned)
        [task] = database.tasks.find({"kind": "expire_extraction", **owned})
        for _ in range(2):  # A task may run twice.
            database.tasks.replace_one({"_id": task["_id"]}, task | {"due": LONG_AGO}, upsert=True)
            eventually(lambda: not database.tasks.count_documents({"_id": task["_id"]}))
    assert (charged(org), org.info()["bytesStored"]) == (0, 0)
