"""The bucket loses or changes a segment after its commit."""

from contextlib import closing
from types import SimpleNamespace

import pytest

from crawlyard.actions.runs.write_off import write_off_damage
from crawlyard.archive.segment import SegmentLayout
from crawlyard.storage.objects import ObjectStore, ObjectStoreError
from tests.support.client import ok
from tests.support.site import page
from tests.support.waiting import eventually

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
    s3 = stack.s3()
    for key in stack.stored_objects(org.id):
        place = {"Bucket": "crawlyard", "Key": key}
        if (data := damage(s3.get_object(**place)["Body"].read())) is None:
            s3.delete_object(**place)
        else:
            s3.put_object(**place, Body=data)
    return crawl, gate


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_crawl_fails_saying_why_and_keeps_the_rest(org, site, stack, kind):
    crawl, gate = crawl_with_damaged_first_page(org, site, stack, DAMAGE[kind])
    gate.release()
    info = crawl.wait("failed").info()
    assert "lost or damaged" in info["stateReason"]
    assert (info["pageCount"], info["errorPageCount"]) == (2, 1)
    assert [it["url"] for it in crawl.download().pages] == [site.url("/next")]
    [lost] = ok(crawl.get("/urls", params={"outcome": "failed"}))["items"]
    assert (lost["url"], lost["reason"]) == (site.url(), "Lost in object storage")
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
    assert "A segment is lost or damaged in object storage" in [it["message"] for it in errors]


async def test_a_server_that_answers_404_to_everything_costs_no_segment(site):
    segment = SimpleNamespace(layout=SegmentLayout(1, 0, 1, 1), part_keys=lambda: ["part"])
    objects = ObjectStore(site.url("/bucket", "key:secret@127.0.0.1"))
    with closing(objects), pytest.raises(ObjectStoreError, match="ListObjects"):
        await write_off_damage(SimpleNamespace(objects=objects), None, [segment])
