"""Nothing captured is thrown away."""

from io import BytesIO
from uuid import UUID

import pytest

from crawlyard.archive.verify import verify
from tests.support.archives import Download
from tests.support.client import CRAWLER, ok, refusal
from tests.support.site import page
from tests.support.waiting import eventually


def partial_download(crawl, reason, **query):
    reply = crawl.get("/download", params=query)
    assert reply.headers["X-Crawlyard-Partial"] == "true"
    assert verify(BytesIO(reply.content)).faults == []
    download = Download(reply.content)
    assert (download.manifest["partial"], download.manifest["partialReason"]) == (True, reason)
    return download


def test_a_running_paused_and_cancelled_crawl_can_each_be_downloaded(
    long_crawl, org, stack, anonymous, tmp_path
):
    listed = {it["url"] for it in long_crawl.pages()}
    running = partial_download(long_crawl, "running")
    assert listed <= set(running.page_urls)
    running.validate(tmp_path)
    assert (
        partial_download(long_crawl, "running", preferSingleWACZ=True).manifest["profile"]
        == "data-package"
    )
    assert ok(long_crawl.get("/replay.json"))["resources"] == []
    (snapshot,) = ok(long_crawl.get("/replay.json", params={"partial": True}))["resources"]
    assert len(anonymous.get(stack.url + snapshot["path"]).content) == snapshot["size"]
    assert org.info()["bytesStored"] == 0

    ok(long_crawl.post("/pause"))
    done = long_crawl.wait("paused").info()["stats"]["done"]
    assert len(partial_download(long_crawl, "paused").pages) == done
    ok(long_crawl.post("/resume"))
    assert len(partial_download(long_crawl.wait_for_pages(done + 1), "running").files) == 2

    ok(long_crawl.post("/cancel"))
    info = long_crawl.wait("canceled").info()
    assert (
        len(partial_download(long_crawl, "canceled").pages)
        == info["stats"]["done"]
        == info["pageCount"]
    )
    assert org.info()["bytesStored"] == info["fileSize"]


def test_a_failed_crawl_keeps_its_pages_and_a_complete_one_is_not_marked(org, site):
    site.serve({"/": page()})
    failed = org.crawl(site.url(), site.url("/gone"), failOnFailedSeed=True, ending="failed")
    assert site.url("/gone") in partial_download(failed, "failed", preferSingleWACZ=True).page_urls
    assert "X-Crawlyard-Partial" not in org.crawl(site.url()).get("/download").headers


@pytest.mark.parametrize("with_etag", [True, False])
def test_a_broken_download_resumes_with_the_same_bytes_after_the_crawl_has_moved_on(
    long_crawl, stack, with_etag
):
    first = long_crawl.get("/download")
    headers = {"Range": "bytes=100-"} | ({"If-Range": first.headers["ETag"]} if with_etag else {})
    long_crawl.wait_for_pages(long_crawl.info()["stats"]["done"] + 1)
    ok(long_crawl.post("/stop"))
    rest = long_crawl.wait("stopped_by_user").get("/download", headers=headers)
    assert (rest.status_code, rest.content, rest.headers["X-Crawlyard-Partial"]) == (
        206,
        first.content[100:],
        "true",
    )

    with stack.database() as database:
        due = {"org_id": UUID(long_crawl.org.id), "kind": "expire_snapshot"}
        database.tasks.update_many(due, {"$currentDate": {"due": True}})
    eventually(
        lambda: not [key for key in stack.stored_objects(long_crawl.org.id) if "snapshots" in key]
    )
    if not with_etag:
        for _ in range(2):  # Asking again must not get the rest of other bytes.
            assert refusal(long_crawl.get("/download", headers=headers)) == (
                409,
                "download_expired",
            )
    anew = long_crawl.get("/download", headers=headers if with_etag else {})
    assert (anew.status_code, len(Download(anew.content).pages)) == (200, len(long_crawl.pages()))


def test_discarding_is_only_on_request_and_never_takes_a_successful_crawl(
    long_crawl, org, stack, site
):
    colleague = org.new_member(CRAWLER)
    discard = {"discard": True}
    assert refusal(colleague.post(f"/crawls/{long_crawl.id}/cancel", params=discard)) == (
        403,
        "not_allowed",
    )
    ok(long_crawl.post("/pause"))
    for _ in range(2):
        ok(long_crawl.wait("paused" if _ == 0 else "canceled").post("/cancel", params=discard))
    info = long_crawl.info()
    assert (
        info["stats"]["done"],
        info["fileSize"],
        long_crawl.pages(),
        org.info()["bytesStored"],
    ) == (0, 0, [], 0)
    assert refusal(long_crawl.get("/download")) == (400, "no_crawl_resources")
    eventually(lambda: stack.stored_objects(org.id) == {})

    complete = org.crawl(site.url("/page/0001"))
    ok(complete.post("/cancel", params=discard))
    assert len(complete.download().pages) == 1
