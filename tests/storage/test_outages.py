"""The key stops working, or the bucket goes, in the middle of a crawl."""

import time
from collections import Counter
from contextlib import closing

import aiohttp
import httpx
import pytest

from crawlyard.storage.objects import ObjectStore
from crawlyard.worker.storage_watch import StorageFailed, StorageWatch
from crawlyard.worker.uploads import Uploader, md5_of
from tests.support.archives import assert_whole
from tests.support.client import ok
from tests.support.s3_servers import garage
from tests.support.site import page
from tests.support.waiting import eventually, throughout

BAD_KEY = (403, "InvalidAccessKeyId", "AKIAIOSFODNN7EXAMPLE is not in our records.")
NO_BUCKET = (404, "NoSuchBucket", "The bucket does not exist")


def reason(crawl, state):
    return eventually(lambda: (it := crawl.info())["state"] == state and it["stateReason"], 60)


def busy_crawl(org, site):
    paths = site.serve_pages(300, images=True)
    site.delay = 0.5
    return org.start(site.url()).wait_for_pages(1), paths


def assert_stands_still(crawl, site):
    def effort():
        return len(site.requests), crawl.info()["crawlExecSeconds"]

    def has_settled():
        before = effort()
        time.sleep(3)
        return effort() == before

    eventually(has_settled)  # Pages that had begun still get their resources.
    settled = effort()
    throughout(lambda: effort() == settled, 7, interval=0.5)  # Time is charged 5 s at a time.


def assert_each_once(crawl, site, paths, tmp_path):
    site.delay = 0
    assert crawl.wait().info()["stateReason"] is None
    assert_whole(crawl, site, paths, tmp_path)
    archived = Counter(it.url for file in crawl.download().files for it in file.captures)
    assert set(archived.values()) == set(Counter(it.path for it in site.requests).values()) == {1}


def test_a_crawl_waits_for_its_key_and_archives_nothing_twice(server, org, site, tmp_path):
    crawl, paths = busy_crawl(org, site)
    with server.relay.refusing(*BAD_KEY):
        said = reason(crawl, "waiting_capacity")
        assert "does not know the access key (403 InvalidAccessKeyId: … is not in our" in said
        assert_stands_still(crawl, site)
        assert said in [it["message"] for it in crawl.errors()]
        refused = ok(org.upload(b"PK\x03\x04"), 503)
        assert refused["detail"] == "storage_unavailable"
        assert "does not know the access key" in refused["message"]
        assert httpx.get(f"{org.server}/readyz", trust_env=False).is_success
    assert_each_once(crawl, site, paths, tmp_path)


def test_packing_says_why_it_waits(server, org, site):
    def is_packing(method, target):
        return method == "PUT" and "/files/" in target

    with server.relay.refusing(507, "QuotaExceeded", "The bucket is full", is_packing):
        crawl = org.start(site.serve({"/": page()}))
        assert "(507 QuotaExceeded: The bucket is full)" in reason(crawl, "generate-wacz")
    assert crawl.wait().info()["stateReason"] is None
    assert crawl.download().page_urls == [site.url()]


async def test_a_server_that_hangs_up_on_a_large_upload_still_gives_its_cause(stack):
    chunks = [bytes(2**20)] * 64
    md5, gone = md5_of(iter(chunks)), garage(stack).url.replace("/crawlyard/", "/gone/")
    with closing(ObjectStore(f"{gone}?region=garage")) as objects:
        url = await objects.upload_url("key", md5)
    async with aiohttp.ClientSession() as session:
        for _ in range(5):  # The answer and the hang-up race.
            with (
                StorageWatch().operation() as operation,
                pytest.raises(StorageFailed, match="no such b"),
            ):
                await Uploader(session, None).put(url, iter(chunks), 64 * 2**20, md5, operation)


def test_readiness_asks_for_nothing_that_is_billed(server, platform):
    for _ in range(3):
        assert httpx.get(f"{platform.url}/readyz", trust_env=False).is_success
    probes = [it for it in server.relay.requests if it == ("HEAD", "/") or "max-keys=1" in it[1]]
    assert probes[-3:] == [("HEAD", "/")] * 3


@pytest.mark.outside
def test_a_bucket_that_goes_between_the_upload_and_the_commit(server, org, site, tmp_path):
    crawl, paths = busy_crawl(org, site)
    with server.relay.refusing(*NO_BUCKET, lambda method, _: method != "PUT"):
        assert "has no such bucket (404 NoSuchBucket" in reason(crawl, "waiting_capacity")
        assert_stands_still(crawl, site)
    assert_each_once(crawl, site, paths, tmp_path)


@pytest.mark.outside
def test_a_worker_with_nothing_to_store_is_not_charged_either(server, platform, org, site):
    gate = site.hold("/")
    crawl = org.start(site.serve({"/": page()}), workflow={"scale": 2})
    gate.wait_until_reached()
    eventually(lambda: len(platform.workers(crawl.id)) == 2)
    with server.relay.refusing(*BAD_KEY):
        gate.release()
        reason(crawl, "waiting_capacity")
        assert_stands_still(crawl, site)
    assert crawl.wait().download().page_urls == [site.url()]


@pytest.mark.outside
def test_a_qa_run_scores_no_page_that_it_could_not_read(server, org, site):
    site.serve_pages(6)
    crawl = org.crawl(site.url())
    run = ok(crawl.post("/qa/start"))["started"]
    with server.relay.refusing(*BAD_KEY, lambda method, _: method == "GET"):
        said = eventually(lambda: ok(crawl.get("/qa/activeQA"))["qa"]["stateReason"], 90)
        assert "does not know the access key" in said
    crawl.wait_for_qa(run)
    scored = ok(crawl.get(f"/qa/{run}/pages"))["items"]
    assert [it["qa"]["textMatch"] for it in scored] == [1] * 7


@pytest.mark.outside
def test_a_server_that_falls_silent(server, org, site, tmp_path):
    crawl, paths = busy_crawl(org, site)
    server.relay.going.clear()
    try:
        assert "Object storage does not answer" in reason(crawl, "waiting_capacity")
        assert_stands_still(crawl, site)
    finally:
        server.relay.going.set()
    assert_each_once(crawl, site, paths, tmp_path)


@pytest.mark.outside
def test_a_pause_during_an_outage_loses_no_page(server, platform, org, site, tmp_path):
    crawl, paths = busy_crawl(org, site)
    with server.relay.refusing(*NO_BUCKET):
        reason(crawl, "waiting_capacity")
        ok(crawl.post("/pause"))
        assert "has no such bucket" in reason(crawl, "generate-wacz")
        assert platform.workers(crawl.id) == []
    crawl.wait("paused")
    site.delay = 0
    ok(crawl.post("/resume"))
    assert_whole(crawl.wait(), site, paths, tmp_path)


@pytest.mark.outside
@pytest.mark.parametrize("server", ["minio"], indirect=True)
def test_a_user_that_minio_disables(server, org, site, tmp_path):
    crawl, paths = busy_crawl(org, site)
    server.administer("user", "disable", "own", "crawler")
    try:
        assert "(403 InvalidAccessKeyId" in reason(crawl, "waiting_capacity")
        assert_stands_still(crawl, site)
    finally:
        server.administer("user", "enable", "own", "crawler")
    assert_each_once(crawl, site, paths, tmp_path)
