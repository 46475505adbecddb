"""One URL's captures over time."""

import secrets
from uuid import UUID, uuid4

import pytest

from crawlyard.domain.pages.history import mark_captures
from tests.support.client import VIEWER, ok
from tests.support.made_archives import record
from tests.support.site import Reply, page


def history(org, url, **query):
    return org.items("/pages/history", url=url, **query)


def marks(org, url, **query):
    return [(it["itemId"], it["mark"], it["since"]) for it in history(org, url, **query)]


def test_each_capture_is_marked_against_the_last_that_did_not_fail(org, site):
    url, crawls = site.url("/news"), []
    for reply in (
        page(title="Old", extra="<p>Some words</p>"),
        Reply("Not now", 400),
        page(title="Old", extra="<p class='new'>Some   words</p>"),
        page(title="New", extra="<p>Other words</p>"),
    ):
        site.serve({"/": page("/news"), "/news": reply})
        crawls.append(org.run(crawls[0].workflow_id).wait() if crawls else org.crawl(site.url()))
    first, failed, same, changed = (it.id for it in crawls)
    of_workflow = [
        (changed, "changed", same),
        (same, "unchanged", first),
        (failed, "failed", None),
        (first, "first", None),
    ]
    viewer = org.new_member(VIEWER)
    assert marks(viewer, url) == of_workflow
    assert [marks(org, url, pageSize=1, page=it)[0] for it in (1, 2, 3, 4)] == of_workflow
    beyond = ok(org.get("/pages/history", params={"url": url, "pageSize": 2, "page": 3}))
    assert (beyond["total"], beyond["items"]) == (4, [])

    latest, *_ = captures = history(org, url)
    assert [it["hasDiff"] for it in captures] == [True, False, False, False]
    (listed,) = crawls[-1].pages(url=url)
    assert (latest["pageId"], latest["ts"]) == (listed["id"], listed["ts"])
    assert (latest["itemType"], latest["title"], latest["status"]) == ("crawl", "New", 200)
    assert (latest["itemName"], latest["size"]) == (crawls[-1].info()["name"], len(reply.body))
    for crawl, since, kinds in ((crawls[3], same, ["changed"]), (crawls[2], first, [])):
        assert [it["kind"] for it in org.items(f"/crawls/{crawl.id}/changes", since=since)] == kinds

    other = org.crawl(url)
    assert marks(org, url) == [(other.id, "unchanged", changed), *of_workflow]
    assert marks(org, url, cid=other.workflow_id) == [(other.id, "first", None)]
    assert marks(org, url, cid=crawls[0].workflow_id) == of_workflow
    assert marks(org, url, cid=str(uuid4())) == []
    assert marks(org, url.replace("a.test", "A.TEST") + "#top") == marks(org, url)

    ok(org.post("/crawls/delete", json={"crawl_ids": [first, changed]}))
    assert marks(org, url) == [
        (other.id, "changed", same),
        (same, "first", None),
        (failed, "failed", None),
    ]


def test_a_page_that_the_site_calls_not_modified_is_unchanged(org, site):
    def answer(request):
        if request.headers.get("If-None-Match"):
            return Reply(status=304)
        return Reply(f"<title>News</title>{secrets.token_hex(5000)}", headers={"ETag": '"1"'})

    first = org.crawl(site.serve({"/": answer}), dedupe="workflow")
    org.run(first.workflow_id).wait()
    new, old = history(org, site.url())
    assert (new["mark"], new["status"], new["size"]) == ("unchanged", 200, old["size"])


def test_only_the_pages_of_the_organisations_crawls_and_uploads_are_listed(org, admin, stack):
    url = "http://a.test/" + "long/" * 1000
    upload = ok(org.upload(record(url, b"<title>Old</title>"), "site.warc"))["id"]
    assert [(it["itemId"], it["itemType"]) for it in history(org, url)] == [(upload, "upload")]
    with admin.new_org() as other:
        assert history(other, url) == []

    # Such rows last only moments, so the test makes its own.
    with stack.database() as database:
        row = database.pages.find_one({"org_id": UUID(org.id)})
        item = database.items.find_one({"_id": upload})
        qa, discarded, without_item = (uuid4().hex for _ in range(3))
        database.items.insert_many(
            [item | {"_id": qa, "type": "qa"}, item | {"_id": discarded, "discarded": True}]
        )
        database.pages.insert_many(
            row | {"_id": uuid4(), "item_id": it} for it in (qa, discarded, without_item)
        )
        found = marks(org, url)
        database.items.delete_many({"_id": {"$in": [qa, discarded]}})
    assert found == [(upload, "first", None)]

    assert history(org, "no address\0") == []
    for query in ({}, {"url": ""}, {"url": url * 2}, {"url": url, "cid": "x"}):
        assert org.get("/pages/history", params=query).status_code == 422


def capture(text=None, **fields):
    return {"load_state": 3, "status": 200, "problem": None, "text_digest": text} | fields


A, B, UPLOADED = capture("a"), capture("b"), capture()


@pytest.mark.parametrize(
    ("captures", "expected"),
    [
        ([capture(status=404), A, B, A], "failed first changed changed"),
        (
            [A, capture("b", is_failed=True), capture(load_state=0), A],
            "first failed failed unchanged",
        ),
        ([A, capture("b", problem="It was cut short.")], "first unchecked"),
        ([capture(digest=it) for it in "aab"], "first unchanged changed"),
        ([UPLOADED, UPLOADED, A], "first unchecked unchecked"),
        ([A, UPLOADED, A, UPLOADED, B], "first unchecked unchanged unchecked changed"),
    ],
)
def test_marks(captures, expected):
    assert [mark for _, mark, _ in mark_captures(captures)] == expected.split()
