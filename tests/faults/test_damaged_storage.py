"""The bucket loses or changes a segment after its commit."""

import gzip
from contextlib import closing
from types import SimpleNamespace
from uuid import UUID

import pytest

from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.archive.segment import SegmentLayout
from crawlyard.domain.runs.segments import Segment
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import ObjectStore, ObjectStoreError
from tests.support.client import ok, refusal
from tests.support.damage import damage_object, keys_in
from tests.support.services import with_only
from tests.support.site import Reply, image, page, redirect
from tests.support.waiting import eventually

LOST = "Lost in object storage"
DAMAGE = {
    "gone": lambda _: None,
    "emptied": lambda _: b"",
    "cut short": lambda data: data[:-9],
    "changed in its records": lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:],
    "changed in its lists": lambda data: data[:-30] + bytes([data[-30] ^ 1]) + data[-29:],
}


def crawl_with_damaged_first_page(org, site, stack, damage):
    """Gives the crawl, which waits at the gate for its second page."""
    site.serve({"/": page("/next"), "/next": page()})
    gate = site.hold("/next")
    crawl = org.start(site.url()).wait_for_pages(1)
    damage_segments(stack, org, damage)
    return crawl, gate


def damage_segments(stack, org, damage=DAMAGE["gone"]):
    keys = keys_in(stack, org, "segments")
    assert keys
    for key in keys:
        damage_object(stack, key, damage)


def urls_by_outcome(crawl, outcome):
    return {it["url"]: it for it in ok(crawl.get("/urls", params={"outcome": outcome}))["items"]}


def assert_report_matches_archive(crawl):
    """In the API and in the last WACZ's own report."""
    download, captured = crawl.download(), urls_by_outcome(crawl, "captured")
    assert captured.keys() <= download.captures.keys()
    assert ok(crawl.get("/report"))["total"]["captured"] == len(captured)
    assert set(download.page_urls) <= download.captures.keys()
    own = download.files[-1].rows("reports/urls.jsonl")
    assert {it["url"] for it in own if it["outcome"] == "captured"} == captured.keys()


def wait_until_committed(stack, org, url):
    def is_in_a_segment():
        with stack.database() as database:
            segments = [
                Segment.from_row(it) for it in database.segments.find({"org_id": UUID(org.id)})
            ]
        for key in (part.key for it in segments for part in it.parts()):
            data = stack.s3().get_object(Bucket="crawlyard", Key=key)["Body"].read()
            if f"WARC-Target-URI: {url}\r\n".encode() in gzip.decompress(data):
                return True
        return False

    eventually(is_in_a_segment)


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_crawl_fails_saying_why_and_keeps_the_rest(org, site, stack, kind):
    crawl, gate = crawl_with_damaged_first_page(org, site, stack, DAMAGE[kind])
    gate.release()
    info = crawl.wait("failed").info()
    assert "lost or damaged" in info["stateReason"]
    assert (info["pageCount"], info["stats"]["failed"], info["errorPageCount"]) == (1, 1, 1)
    assert [it["url"] for it in crawl.download().pages] == [site.url("/next")]
    [lost] = ok(crawl.get("/urls", params={"outcome": "failed"}))["items"]
    assert (lost["url"], lost["reason"]) == (site.url(), LOST)
    eventually(lambda: sum(stack.stored_objects(org.id).values()) == org.info()["bytesStored"])


def test_a_patch_fetches_the_lost_pages_again(org, site, stack):
    crawl, gate = crawl_with_damaged_first_page(org, site, stack, DAMAGE["gone"])
    gate.release()
    assert crawl.wait("failed").patch(retryFailed=True)["errorPageCount"] == 0
    assert {it["url"] for it in crawl.download().pages} == {site.url(), site.url("/next")}


def test_a_cancelled_crawl_stays_cancelled_with_nothing_left_to_seal(org, site, stack):
    crawl, _ = crawl_with_damaged_first_page(org, site, stack, DAMAGE["gone"])
    ok(crawl.post("/cancel"))
    errors = crawl.wait("canceled").errors()
    assert "Some captures are lost or damaged in object storage" in [it["message"] for it in errors]


def test_resources_and_redirects_go_with_their_segment(org, site, stack):
    shared = '<link rel=stylesheet href="/shared.css"><img src="/moved.png">'
    site.serve(
        {
            "/old": redirect("/"),
            "/": page("/next", extra=shared),
            "/next": page(extra=f'{shared}<img src="/also-moved.png">'),
            "/shared.css": Reply("p {}", mime="text/css"),
            "/moved.png": redirect("/lost.png"),
            "/also-moved.png": redirect("/kept.png"),
            "/lost.png": image(),
            "/kept.png": image(),
        }
    )
    gate = site.hold("/next")
    crawl = org.start(site.url("/old"), scopeType="host").wait_for_pages(1)
    damage_segments(stack, org)
    gate.release()
    failed = urls_by_outcome(crawl.wait("failed"), "failed")
    kinds = {"/old": "redirect", "/": "page", "/shared.css": "resource", "/moved.png": "resource"}
    assert {url: (it["kind"], it["reason"]) for url, it in failed.items()} == {
        site.url(path): (kind, LOST) for path, kind in kinds.items()
    }
    assert_report_matches_archive(crawl)

    crawl.patch(retryFailed=True)
    assert not urls_by_outcome(crawl, "failed")
    assert_report_matches_archive(crawl)


def test_records_can_be_lost_before_the_commit_that_reports_them(org, site, stack):
    site.serve({"/": page("/next"), "/next": page(extra="<img src=/early><img src=/late>")})
    site.serve({"/early": image(), "/late": image()})
    gate = site.hold("/late")
    crawl = org.start(site.url())
    wait_until_committed(stack, org, site.url("/early"))
    damage_segments(stack, org)
    gate.release()
    assert crawl.wait("failed").info()["errorPageCount"] == 1
    assert urls_by_outcome(crawl, "failed").keys() == {site.url(), site.url("/early")}
    assert urls_by_outcome(crawl, "captured").keys() == {site.url("/next"), site.url("/late")}
    assert_report_matches_archive(crawl)


def test_a_patch_loses_only_what_its_crawl_did_not_have(org, site, stack):
    images = "<img src=/old><img src=/mended>"
    site.serve({"/": page(extra=images), "/old": image(), "/new": image(), "/last": page()})
    site.serve({"/more": page(extra=f"{images}<img src=/new>")})
    crawl = org.crawl(site.url())
    site.serve({"/mended": image()})
    gate = site.hold("/last")
    ok(crawl.post("/patch", json={"urls": [site.url("/more"), site.url("/last")]}))
    crawl.wait_for_pages(2)
    damage_segments(stack, org)
    gate.release()
    assert crawl.wait_for_patch("failed")["errorPageCount"] == 1
    lost = {url for url, it in urls_by_outcome(crawl, "failed").items() if it["reason"] == LOST}
    assert lost == set(map(site.url, ["/more", "/mended", "/new"]))
    assert_report_matches_archive(crawl)


def test_a_download_meanwhile_names_the_damage_and_ends_the_crawl(org, site, stack):
    crawl, gate = crawl_with_damaged_first_page(org, site, stack, DAMAGE["gone"])
    reply = crawl.get("/download")
    assert refusal(reply) == (500, "file_damaged")
    assert f"captures of {crawl.id} are lost or damaged" in reply.json()["message"]
    gate.release()
    assert "lost or damaged" in crawl.wait("failed").info()["stateReason"]


async def test_a_server_that_answers_404_to_everything_costs_no_segment(site):
    segment = SimpleNamespace(
        layout=SegmentLayout(1, 0, 1, 1), parts=lambda: [Location("default", "part")]
    )
    objects = ObjectStore(site.url("/bucket", "key:secret@127.0.0.1"))
    with closing(objects), pytest.raises(ObjectStoreError, match="ListObjects"):
        await with_only(WriteOffs, storages=Storages(default=objects)).write_off_damage(
            None, [segment]
        )
