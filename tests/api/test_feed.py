"""The feed, the list of changes, diffs and history agree about what has changed."""

from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.api.test_changes import changes
from tests.support.client import ok, refusal
from tests.support.feeds import applied, crawl_again, feed, ops, rows_of
from tests.support.made_archives import record
from tests.support.made_documents import line, pdf
from tests.support.site import Reply, Site, image, page, redirect
from tests.support.waiting import eventually

PROSE = "<p>Otters live in rivers, and hold hands while they sleep so that they stay together.</p>"
DOWN = Reply("Not now", 400)
# What a page was and became, and something that only the later line of its diff has.
MARKUP_CHANGES = {
    "/link": ('<p><a href="//b.test/1">Map</a>', '<p><a href="//b.test/2">Map</a>', "b.test/2"),
    "/image": ('<img src="/1.png" alt=Map>', '<img src="/2.png" alt=Map>', "/2.png"),
    "/alt": ('<img src="/1.png" alt=Map>', '<img src="/1.png" alt=Plan>', "Plan"),
    "/level": ("<h2>Food</h2><p>Fish", "<h3>Food</h3><p>Fish", "### Food"),
    "/indent": ("<pre>if a:\n  b\n  c()</pre>", "<pre>if a:\n  b\nc()</pre>", "c()"),
    "/spacing": ("<p>12 3", "<p>1 23", "1 23"),
    "/both": ("<h2>Food</h2><p>Fish", "<h3>Food</h3><p>Crabs", "### Food"),
    "/inline": ('<p>A <a href="//b.test/1">map</a>', '<p>No <a href="//b.test/2">map</a>', "/2"),
}


def story(markup="", around=""):
    return page(extra=f"<main><h1>Otters</h1>{PROSE * 3}{markup}</main>{around}")


def document(text):
    return Reply(pdf(line(text)), mime="application/pdf")


def added_lines(crawl, url):
    pieces = ok(crawl.get("/changes/diff", params={"url": url}))["diff"]
    return "\n".join(text for it in pieces if it["op"] == "added" for text in it["lines"])


@pytest.fixture(scope="module")
def site():
    with closing(Site()) as site:
        yield site


@pytest.fixture(scope="module")
def org(admin):
    with admin.new_org() as org:
        yield org


@pytest.fixture(scope="module")
def crawls(org, site):
    """One site, crawled before and after every kind of change."""
    before = {path: story(it[0]) for path, it in MARKUP_CHANGES.items()} | {
        "/nonce": story(around="<script nonce=1>1</script>"),
        "/footer": story(around="<footer>Monday</footer>"),
        "/a.pdf": document("The first report of the river society"),
        "/b.pdf": document("A report that stays as it is"),
        "/1.png": image(),
        **dict.fromkeys(("/same", "/gone", "/moved", "/down", "/pictured"), story()),
    }
    first = org.crawl(site.serve({**before, "/": page(*before, "/never")}))
    site.serve({path: story(it[1]) for path, it in MARKUP_CHANGES.items()})
    site.serve(
        {
            "/nonce": story(around="<script nonce=2>2</script>"),
            "/footer": story(around="<footer>Tuesday</footer>"),
            "/a.pdf": document("The second report of the river society"),
            "/2.png": image(),
            "/gone": Reply("Gone", 410),
            "/moved": redirect("/here"),
            "/here": story(),
            "/down": DOWN,
            "/pictured": image(),
        }
    )
    return first, crawl_again(first)


def test_the_hashes_are_made_before_anyone_asks(crawls, stack):
    with stack.database() as database:
        hashed = {"item_id": crawls[1].id, "markdown_hashes": {"$exists": True}}
        eventually(lambda: database.pages.find_one(hashed | {"url": {"$regex": "/nonce"}}))


def test_changes_diffs_history_and_the_feed_agree(org, site, crawls):
    first, second = crawls
    edited = {*MARKUP_CHANGES, "/a.pdf"}
    changed = {path for path, kind in changes(second).items() if kind == "changed"}
    assert changed == edited | {"/footer", "/pictured"}
    for path, (*_, shown) in MARKUP_CHANGES.items():
        assert shown in added_lines(second, site.url(path)), path
    assert added_lines(second, site.url("/nonce")) == ""
    for path in (*MARKUP_CHANGES, "/nonce"):
        mark = org.items("/pages/history", url=site.url(path))[0]["mark"]
        assert mark == ("changed" if path in edited else "unchanged"), path
    expected = dict.fromkeys((*edited, "/here"), "upsert")
    expected |= dict.fromkeys(("/gone", "/moved", "/pictured"), "delete")
    assert ops(feed(second, first)) == expected
    assert ops(feed(second, first, onlyMainContent=False)) == expected | {"/footer": "upsert"}
    assert feed(second, second) == []


def test_without_since_each_page_has_a_row(org, site, crawls):
    first, second = crawls
    plain, rows = feed(second), feed(second, chunks=True)
    assert [it["metadata"]["url"] for it in plain] == [it["url"] for it in second.pages()]
    others = {path: op for path, op in ops(plain).items() if op != "upsert"}
    assert others.keys() == {"/gone", "/down", "/never", "/pictured", "/1.png"}
    assert (others["/gone"], others["/down"], others["/1.png"]) == ("delete", "skip", "skip")
    assert ops(rows) == {path: op for path, op in ops(plain).items() if op == "upsert"}
    [row] = (it for it in rows if it["url"] == site.url("/a.pdf"))
    assert "second report" in row["chunks"][0]["markdown"]
    link = urlsplit(row["captureUrl"])
    assert link.path == f"/orgs/{org.info()['slug']}/items/{second.id}"
    assert parse_qs(link.query)["url"] == [row["url"]]

    copy = applied(feed(second, first, chunks=True), applied(feed(first, chunks=True)))
    assert PROSE[3:20] in copy.pop(site.url("/down"))["markdown"]
    assert copy == applied(rows)


def test_another_releases_text_is_no_change(org, site, crawls, stack):
    first, second = crawls
    url = site.url("/nonce")
    with stack.database() as database:
        older = {"text_digest": "read-otherwise", "text_version": None}
        database.pages.update_one({"item_id": first.id, "url": url}, {"$set": older})
    assert org.items("/pages/history", url=url)[0]["mark"] == "unchanged"
    assert added_lines(second, url) == ""


def test_a_collection_has_the_newest_good_capture(org, crawls):
    first, second = crawls
    path = f"/collections/{org.collect(second.id, first.id)}"
    expected = applied(feed(first)) | applied(feed(second))
    newest = applied(rows_of(org, path))
    assert newest == {url: it for url, it in expected.items() if "/pictured" not in url}
    changed = applied(rows_of(org, path, since=first.id))
    assert changed == applied(feed(second, first))
    assert rows_of(org, f"/collections/{org.collect()}") == []


def test_a_bad_since_is_named(org, admin, crawls):
    def asked(**query):
        return refusal(crawls[1].get("/markdown.jsonl", params=query))

    with admin.new_org() as other:
        foreign = ok(other.upload(record("http://a.test/"), "a.warc"))["id"]
    assert asked(since="unknown") == asked(since=foreign) == (404, "since_not_found")
    assert asked(deleteMissing=True) == (400, "since_missing")
