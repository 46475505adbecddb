from uuid import uuid4

import pytest

from tests.support.client import ok, refusal
from tests.support.site import page


@pytest.fixture
def crawl(org, site):
    site.serve({"/": page("/a.b", "/axb", title="Front"), "/a.b": page("/deep", title="Émile (1)")})
    site.serve({"/axb": page(), "/deep": page()})
    return org.crawl(site.url())


def paths(crawl, **query):
    return sorted("/" + it["url"].split("/", 3)[3] for it in crawl.pages(**query))


def test_filters_take_text_as_text(crawl, site):
    assert paths(crawl, search="A.B") == paths(crawl, search="émile (") == ["/a.b"]
    assert paths(crawl, urlPrefix=site.url("/a.")) == paths(crawl, url=site.url("/a.b")) == ["/a.b"]
    assert paths(crawl, search=".*") == paths(crawl, search="\0") == []
    assert (paths(crawl, isSeed=True), paths(crawl, depth=2)) == (["/"], ["/deep"])
    front = crawl.pages(isSeed=True)[0]
    assert "/" in paths(crawl, ts=front["ts"])
    assert front["filename"] == ok(crawl.get("/replay.json"))["resources"][0]["name"]
    assert ok(crawl.get(f"/pages/{front['id']}")) == front
    assert (
        refusal(crawl.get("/pages", params={"sortBy": "textMatch"}))[1]
        == "qa_run_id_missing_for_qa_sort"
    )


def test_review_and_notes(crawl, org):
    ids = {it["url"].rpartition("/")[2]: it["id"] for it in crawl.pages()}
    at = {name: f"/crawls/{crawl.id}/pages/{page_id}" for name, page_id in ids.items()}
    ok(org.patch(at["a.b"], json={"approved": True}))
    ok(org.patch(at["axb"], json={"approved": False}))
    notes = [
        ok(org.post(f"{at['deep']}/notes", json={"text": text}))["data"] for text in ("$one", "two")
    ]

    assert paths(crawl, reviewed=False) == ["/"]
    assert paths(crawl, reviewed=True) == ["/a.b", "/axb", "/deep"]
    assert paths(crawl, approved="True,none", hasNotes=False) == ["/", "/a.b"]
    assert crawl.pages(sortBy="notes")[0]["notes"] == notes
    assert [it["approved"] for it in crawl.pages(sortBy="approved")] == [True, False, None, None]
    assert ok(org.get(at["a.b"]))["userid"] == notes[0]["userid"]

    edited = ok(org.patch(f"{at['deep']}/notes", json={"id": notes[0]["id"], "text": "$edited"}))[
        "data"
    ]
    ok(org.post(f"{at['deep']}/notes/delete", json={"delete_list": [notes[1]["id"]]}))
    assert ok(org.get(at["deep"]))["notes"] == [edited]
    assert refusal(org.patch(f"{at['deep']}/notes", json=notes[1])) == (404, "page_note_not_found")
    assert refusal(crawl.get(f"/pages/{uuid4()}")) == (404, "page_not_found")
    ok(org.post(f"{at['deep']}/notes/delete", json={"delete_list": [edited["id"]]}))
    assert paths(crawl, hasNotes=True) == []

    def audited(action):
        return [it["details"] for it in org.items("/audit-log", action=action)]

    deep = {"crawl_id": crawl.id, "page_id": ids["deep"]}
    assert {**deep, "page_id": ids["axb"], "approved": False} in audited("review_page")
    assert audited("edit_note") == [deep]  # The edit that was refused left no entry.
    assert audited("add_note") == audited("delete_notes") == [deep, deep]
