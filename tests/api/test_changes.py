"""What changed between two crawls of a workflow."""

from tests.support.client import ok, refusal
from tests.support.site import Reply, come_back_later, page, redirect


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
        **dict.fromkeys(("/", "/edited", "/file"), "changed"),
        "/gone": "removed",
    }
    assert set(changes(second, kind="unchecked")) == {"/hub", "/behind", "/unlinked", "/below"}
    reply = ok(second.get("/changes", params={"kind": "unchecked", "pageSize": 3, "page": 2}))
    assert (reply["since"], reply["total"], len(reply["items"])) == (first.id, 4, 1)
    assert reply["counts"] == {
        "added": 1,
        "changed": 3,
        "removed": 1,
        "unchanged": 1,
        "unchecked": 4,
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
    assert changes(capped, since=first.id) == {"/": "changed"}
    assert changes(second, since=capped.id) == {}
    capped.patch(urls=[site.url("/edited")])
    assert changes(capped, since=first.id) == {"/": "changed", "/edited": "changed"}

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


def test_no_page_is_added_or_removed_because_one_of_the_crawls_failed_on_the_way(org, site):
    def sitemap(path):
        return Reply(f"<urlset><url><loc>{site.url(path)}</loc></url></urlset>", mime="text/xml")

    linked = ("/hub", "/old-hub", "/closed", "/shop", "/renamed")
    sound = {
        "/": page(*linked, "/moving", extra='<iframe src="/frame"></iframe>'),
        "/hub": page("/behind"),
        "/old-hub": redirect("/new-hub"),
        "/new-hub": page("/beyond"),
        "/frame": page("/framed"),
        "/sitemap.xml": sitemap("/listed"),
        "/closed": Reply("Members only", 403),
        **dict.fromkeys(("/behind", "/beyond", "/framed", "/listed", "/moving"), page()),
        **dict.fromkeys(("/shop", "/renamed", "/repairs", "/fresh", "/new-name"), page()),
    }
    first = org.crawl(site.serve(sound), useSitemap=True)
    down = Reply("Not now", 400)
    site.serve(dict.fromkeys(("/hub", "/old-hub", "/frame", "/sitemap.xml"), down))
    # The link to one page has moved to a page that fails.
    site.serve({"/": page(*linked, extra='<iframe src="/frame"></iframe>')})
    site.serve({"/shop": redirect("/repairs", 302)})
    second = org.run(first.workflow_id).wait()
    assert changes(second, kind="added,removed") == {}
    missed = {"/hub", "/behind", "/new-hub", "/beyond", "/framed", "/listed", "/shop", "/repairs"}
    assert changes(second, kind="unchecked").keys() == missed | {"/moving"}

    site.serve(sound | {"/renamed": page("/fresh")})
    third = org.run(first.workflow_id).wait()
    assert changes(third, kind="added,removed") == {"/fresh": "added"}
    assert changes(third, kind="unchecked").keys() == missed | {"/moving"}

    # A page that is closed to every crawl hides no removal.
    site.serve({"/": page(*linked), "/renamed": redirect("/new-name")})
    assert changes(org.run(first.workflow_id).wait()) == {
        "/": "changed",
        "/new-name": "added",
        **dict.fromkeys(("/renamed", "/moving", "/framed"), "removed"),
    }
