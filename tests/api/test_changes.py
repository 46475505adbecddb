"""What changed between two crawls of a workflow."""

from tests.support.client import ok, refusal
from tests.support.site import Reply, come_back_later, page


def changes(crawl, **query):
    items = ok(crawl.get("/changes", params=query))["items"]
    return {"/" + it["url"].split("/", 3)[3]: it["kind"] for it in items}


def test_pages_are_judged_on_text_and_never_removed_for_being_out_of_reach(org, site):
    kept = ("/same", "/edited", "/gone", "/hub", "/file")
    site.serve(
        {
            "/": page(*kept, "/unlinked"),
            "/same": page(extra="<p>Some words</p>"),
            "/edited": page(extra="<p>Kept</p><p>Old line</p>"),
            "/hub": page("/behind"),
            "/unlinked": page("/below"),
            "/file": Reply("one", mime="application/pdf"),
            **dict.fromkeys(("/gone", "/behind", "/below", "/new"), page()),
        }
    )
    first = org.crawl(site.url())
    assert ok(first.get("/changes"))["since"] is None
    assert set(changes(first).values()) == {"added"}

    site.serve(
        {
            "/": page(*kept, "/new"),
            "/same": page(extra="<p class='new'>Some   words</p><!-- 2 -->"),
            "/edited": page(extra="<p>Kept</p><p>New line</p>"),
            "/gone": Reply("Gone", 410),
            "/hub": Reply("Not now", 400),
            "/file": Reply("two", mime="application/pdf"),
        }
    )
    second = org.run(first.workflow_id).wait()
    assert changes(second) == {
        "/new": "added",
        **dict.fromkeys(("/edited", "/file"), "changed"),
        **dict.fromkeys(("/gone", "/unlinked", "/below"), "removed"),
    }
    assert set(changes(second, kind="unchecked")) == {"/hub", "/behind"}
    reply = ok(second.get("/changes", params={"kind": "removed", "pageSize": 2, "page": 2}))
    assert (reply["since"], reply["total"], len(reply["items"])) == (first.id, 3, 1)
    assert reply["counts"] == {
        "added": 1,
        "changed": 2,
        "removed": 3,
        "unchanged": 2,
        "unchecked": 2,
    }
    diff = ok(second.get("/changes/diff", params={"url": site.url("/edited")}))["diff"]
    assert [(it["op"], it["lines"]) for it in diff if it["op"] in ("added", "removed")] == [
        ("removed", ["Old line"]),
        ("added", ["New line"]),
    ]
    assert second.get("/changes/diff", params={"url": site.url("/other")}).status_code == 404
    assert second.get("/changes", params={"since": "unknown"}).status_code == 404
    assert refusal(second.get("/changes", params={"kind": "lost"})) == (400, "invalid_kind")

    capped = org.crawl(site.url(), limit=2)
    assert changes(capped, since=first.id) == {}
    capped.patch(urls=[site.url("/edited")])
    assert changes(capped, since=first.id) == {"/edited": "changed"}

    site.serve({"/": Reply("Not now", 400)})
    failed = org.crawl(site.url(), failOnFailedSeed=True, ending="failed")
    site.serve({"/": page("/hub"), "/hub": come_back_later()})
    stopped = org.run(first.workflow_id).wait_for_pages(1)
    assert refusal(stopped.get("/changes")) == (400, "crawl_not_finished")
    ok(stopped.post("/stop"))
    for crawl in (failed, stopped.wait("stopped_by_user")):
        assert "removed" not in changes(crawl, since=second.id).values()
        assert {"/same", "/edited", "/new"} <= changes(
            crawl, since=second.id, kind="unchecked"
        ).keys()
    assert ok(stopped.get("/changes"))["since"] == second.id


def test_a_page_that_moved_beyond_the_depth_limit_is_not_removed(org, site):
    site.serve({"/": page("/post"), "/post": page()})
    first = org.crawl(site.url(), depth=1)
    site.serve({"/": page("/older"), "/older": page("/oldest"), "/oldest": page("/post")})
    second = org.run(first.workflow_id).wait()
    assert changes(second, kind="unchecked") == {"/post": "unchecked"}


def test_a_page_without_a_title_has_a_difference_too(org, site):
    first = org.crawl(site.serve({"/": Reply("<p>Old line")}))
    site.serve({"/": Reply("<p>New line")})
    second = org.run(first.workflow_id).wait()
    diff = ok(second.get("/changes/diff", params={"url": site.url()}))["diff"]
    assert [it["lines"] for it in diff if it["op"] in ("removed", "added")] == [
        ["Old line"],
        ["New line"],
    ]
