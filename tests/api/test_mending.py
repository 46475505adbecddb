"""What a patch, a resumed crawl or a second try has mended is mended everywhere."""

import json
from io import BytesIO

from crawlyard.archive.verify import verify
from tests.support.client import ok, refusal
from tests.support.reports import checked_report, urls_of
from tests.support.site import Reply, come_back_later, image, page, redirect
from tests.support.waiting import eventually


def checked_files(crawl, tmp_path):
    """Each file is sound alone, none says `partial`, and the last has the present report."""
    download = crawl.download()
    for file in download.files:
        assert verify(BytesIO(file.data)).faults == []
        file.validate(tmp_path)
        assert "partial" not in file.manifest
    assert "partial" not in download.manifest
    assert json.loads(download.files[-1].zip.read("reports/summary.json")) == checked_report(crawl)
    return download.files


def statuses(file, url):
    lines = (json.loads(line.split(b" ", 2)[2]) for line in file.index)
    return [it["status"] for it in lines if it["url"] == url]


def test_a_crawl_that_captures_nothing_after_its_pause_ends_with_a_report(org, site, tmp_path):
    crawl = org.start(site.serve({"/": page("/late"), "/late": come_back_later()}))
    ok(crawl.wait_for_pages(1).post("/pause"))
    assert crawl.wait("paused").download().manifest["partialReason"] == "paused"
    ok(crawl.post("/exclusions", params={"regex": "late"}))
    ok(crawl.post("/resume"))
    at_pause, _ = checked_files(crawl.wait(), tmp_path)
    assert not at_pause.members("reports/")
    again = ok(org.upload(crawl.get("/download").content))["id"]
    assert ok(org.get(f"/uploads/{again}"))["pageCount"] == 1

    site.serve({"/dead": lambda _: None})
    crawl.patch("failed", urls=[site.url("/dead")])
    assert len(checked_files(crawl, tmp_path)) == 3


def test_the_file_after_a_pause_has_the_resources_of_its_own_pages(org, site, tmp_path):
    logo = '<img src="/logo.png">'
    site.serve({"/": page("/late", extra=logo), "/late": come_back_later(), "/logo.png": image()})
    crawl = org.start(site.url())
    ok(crawl.wait_for_pages(1).post("/pause"))
    crawl.wait("paused")
    site.serve({"/late": page(extra=logo)})
    ok(crawl.post("/resume"))
    files = checked_files(crawl.wait(), tmp_path)
    assert [statuses(it, site.url("/logo.png")) for it in files] == [[200], [200]]


def test_a_url_that_failed_is_captured_when_the_crawl_comes_to_it_again(org, site, tmp_path):
    def refusing_once(path, reply):
        return {path: lambda _: reply if site.hits(path) > 1 else Reply("Not now", 400)}

    site.serve(
        {
            "/": page("/flaky", "/linked.png", "/second", extra='<img src="/shown.png">'),
            "/second": page("/moved", "/shown.png", extra='<img src="/linked.png">'),
            "/moved": redirect("/flaky"),
            **refusing_once("/flaky", page(title="At last")),
            **refusing_once("/linked.png", image()),
            **refusing_once("/shown.png", image()),
        }
    )
    gate = site.hold("/second")
    crawl = org.start(site.url())
    eventually(lambda: crawl.info()["stats"]["failed"] == 2)
    gate.release()
    assert urls_of(crawl.wait(), outcome="failed") == {}
    assert [it["title"] for it in crawl.pages(url=site.url("/flaky"))] == ["At last"]
    [file] = checked_files(crawl, tmp_path)
    assert sorted(it["url"] for it in file.pages) == sorted(it["url"] for it in crawl.pages())
    for path in ("/flaky", "/linked.png", "/shown.png"):
        assert set(statuses(file, site.url(path))) == {200}


def test_a_patch_mends_pages_that_met_a_wall_or_needed_a_browser(org, site, tmp_path):
    app = "<div id=root></div><script>root.innerHTML = '<h1>Drawn by a script</h1>'</script>"
    site.serve({"/": page("/news", "/app"), "/app": Reply(app)})
    site.serve({"/news": redirect("/consent?back=/news", 302)})
    site.fallback = Reply("<form method=post><button>Accept</button></form>")
    crawl = org.crawl(site.url())
    assert [it["code"] for it in crawl.info()["concerns"]] == ["wall", "needs_browser"]

    site.serve({"/news": page(title="The news")})
    assert crawl.patch(retryIncomplete=True)["concerns"] == []
    assert crawl.paths() == ["/", "/app", "/news"]
    texts = {it["url"]: it.get("text") for it in checked_files(crawl, tmp_path)[-1].pages}
    assert texts[site.url("/app")] == "Drawn by a script"
    [drawn] = crawl.pages(url=site.url("/app"))
    assert "Drawn by a script" in crawl.get(f"/pages/{drawn['id']}/markdown").text


def test_a_patch_adds_what_a_limit_left_out(org, site, tmp_path):
    site.serve({"/": page("/a", "/b"), "/a": page("/", "/c"), "/b": page(), "/c": page()})
    crawl = org.crawl(site.url(), limit=1)
    assert refusal(crawl.post("/patch", json={"retryIncomplete": True}))[1] == "nothing_to_patch"
    org.set_quotas(maxPagesPerCrawl=2)
    crawl.patch(addMissed=True)
    assert crawl.paths() == ["/", "/a"]
    assert urls_of(crawl, reason="limit").keys() == {"/b", "/c"}
    assert [(it["code"], it["count"]) for it in crawl.info()["concerns"]] == [("limit_reached", 2)]
    assert refusal(crawl.post("/patch", json={"addMissed": True}))[1] == "page_limit_reached"

    org.set_quotas(maxPagesPerCrawl=0)
    site.serve({"/": Reply("Members only", 403)})
    crawl.patch(addMissed=True, urls=[site.url()])
    assert (crawl.paths(), crawl.info()["concerns"]) == (["/", "/a", "/b", "/c"], [])
    assert refusal(crawl.post("/patch", json={"addMissed": True}))[1] == "nothing_to_patch"
    last = checked_files(crawl, tmp_path)[-1]
    assert statuses(last, site.url()) == [], "no player may show the worse capture"
