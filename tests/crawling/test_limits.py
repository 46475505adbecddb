import hashlib
import io
import os
import zipfile
from pathlib import Path

import httpx
import pytest
from warcio.archiveiterator import ArchiveIterator

from crawlyard.actions.runs.worker_directions import SMALLEST_FILE_LIMIT
from crawlyard.archive.verify import verify
from tests.support.client import ok
from tests.support.instance import Instance
from tests.support.site import Reply, page
from tests.support.waiting import eventually


def test_time_limit_ends_the_crawl_as_complete(org, site):
    site.serve_pages(500)
    site.delay = 0.3
    crawl = org.crawl(site.url(), workflow={"crawlTimeout": 8})
    info = crawl.info()
    assert 1 < info["stats"]["done"] < 500
    assert "time limit" in info["stateReason"]
    assert len(crawl.download().pages) == info["stats"]["done"]


def test_size_limit_truncates_a_download_in_flight_and_the_warc_stays_valid(org, site, tmp_path):
    def slow(request):
        request.begin("video/mp4", 10**7)
        while not site.closing.wait(0.05):
            request.wfile.write(b"frame")

    paths = [f"/{n}" for n in range(300)]
    site.serve({"/": page("/film", *paths), "/film": slow})
    site.fallback = lambda _: Reply(os.urandom(50_000), mime="application/octet-stream")
    crawl = org.crawl(site.url(), workflow={"maxCrawlSize": 500_000})
    assert 500_000 <= crawl.info()["stats"]["size"] < 2_000_000
    download = crawl.download()
    assert download.captures[site.url("/film")].warc["WARC-Truncated"]
    download.validate(tmp_path)


def test_a_raised_quota_lets_a_running_crawl_take_larger_files(org, site, stack):
    size = SMALLEST_FILE_LIMIT + 1000
    site.serve({"/": page("/film"), "/film": Reply(bytes(size), mime="video/mp4")})
    org.set_quotas(storageQuota=1_000_000)
    gate = site.hold("/")
    crawl = org.start(site.url())
    gate.wait_until_reached()
    org.set_quotas(storageQuota=10**9)
    beats = set()
    with stack.database() as database:
        eventually(
            lambda: (
                beats.add(repr(database.workers.find_one({"run_id": crawl.id}))) or len(beats) > 3
            )
        )
    gate.release()
    assert [it["problem"] for it in crawl.wait().pages()] == [None, None]


def test_a_file_that_the_database_does_not_know_outlives_its_crawl(org, site, stack):
    gate = site.hold("/")
    crawl = org.start(site.serve({"/": page()}))
    key = f"{org.id}/files/{crawl.id}/0/sealed-after-the-backup.wacz"
    stack.s3().put_object(Bucket="crawlyard", Key=key, Body=b"pages")
    gate.release()
    crawl.wait()
    with stack.database() as database:
        eventually(lambda: not database.runs.find_one({"_id": crawl.id})["needs_controller"])
    assert key in stack.stored_objects(org.id)


def test_two_workers_keep_to_one_hosts_concurrency_and_the_page_limit(org, site):
    site.serve_pages(200, images=True)
    site.delay = 0.08
    crawl = org.crawl(site.url(), limit=120, workflow={"scale": 2})
    assert site.most_at_once == 4
    assert len(set(crawl.paths())) == len(crawl.paths()) == 120
    assert len(crawl.download().pages) == 120


def test_rate_limit_and_several_files_on_a_server_set_up_for_them(tmp_path, site):
    paths = site.serve_pages(25, images=True)
    with Instance(tmp_path, host_rate=5, wacz_bytes=1, max_pages_per_crawl=26) as stack:
        site.serve({"/page/0024": page("/over-the-limit")})
        org = stack.admin().new_org()
        crawl = org.crawl(site.url(), workflow={"crawlFilenameTemplate": "../my site.wacz"})
        times = [it.at for it in site.requests if not it.path.endswith(".png")]
        assert (len(times) - 1) / (times[-1] - times[0]) <= 5.1
        download = crawl.download()
        assert download.zip.namelist()[:2] == ["my-site.wacz", "my-site-2.wacz"]
        assert download.page_urls == [site.url(path) for path in paths]
        download.validate(tmp_path)
        assert [
            fault for it in download.files for fault in verify(io.BytesIO(it.data)).faults
        ] == []
        assert org.info()["bytesStored"] == sum(len(file.data) for file in download.files)


@pytest.mark.large
def test_a_2_gb_file_is_captured_whole_in_bounded_memory(org, site, stack, tmp_path):
    # One block in eight is noise, so that the segment spans two objects without filling the disk.
    noise, blank = os.urandom(2**20), bytes(2**20)
    blocks = [noise, *[blank] * 7] * 256
    last_page = site.hold("/last")

    def huge(request):
        request.begin("application/octet-stream", 2**31)
        request.wfile.writelines(blocks)

    site.serve({"/": page("/huge", "/last"), "/huge": huge, "/last": page()})
    crawl = org.start(site.url(), pageLoadTimeout=280)
    eventually(lambda: crawl.info()["stats"]["done"] == 2, 240, 0.5)
    status = Path(f"/proc/{stack.workers(crawl.id)[0].pid}/status").read_text()
    peak_kilobytes = int(status.split("VmHWM:")[1].split()[0])
    last_page.release()
    crawl.wait()
    assert peak_kilobytes < 300_000

    expected = hashlib.sha256()
    for block in blocks:
        expected.update(block)
    link = ok(crawl.get("/replay.json"))["resources"][0]["path"]
    content = httpx.get(stack.url + link, trust_env=False, timeout=120).content
    with zipfile.ZipFile(io.BytesIO(content)) as wacz:
        records = ArchiveIterator(wacz.open(wacz.namelist()[0]))
        record = next(it for it in records if it.rec_type == "response" and it.length > 2**30)
        stored = hashlib.sha256()
        while chunk := record.raw_stream.read(2**20):
            stored.update(chunk)
    assert stored.digest() == expected.digest()
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
