"""The account of every URL."""

import csv
import io
import json

from tests.support.client import ok, refusal
from tests.support.reports import checked_report, groups, urls_of
from tests.support.site import Reply, image, page, redirect

TOO_LONG = "/" + "x" * 8000


def sitemap(site, *paths):
    listed = "".join(f"<url><loc>{site.url(it)}</loc></url>" for it in paths)
    return Reply(f"<urlset>{listed}</urlset>", mime="application/xml")


def test_every_url_is_accounted_for(org, site, stack, tmp_path):
    links = ("/a", "/old", "/secret", "/odd", "/barred", TOO_LONG, site.url("/away", "b.test"))
    site.serve(
        {
            "/": page(*links, extra='<img src="/i.png"><img src="/no.png">'),
            "/sitemap.xml": sitemap(site, "/a", "/gone", "/only"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /barred", mime="text/plain"),
            "/a": page("/deep"),
            "/old": redirect("/new"),
            "/odd": Reply("x", mime="=cmd/x"),
            "/i.png": image(),
            **dict.fromkeys(("/new", "/only"), page()),
        }
    )
    seed = {"url": site.url(), "sitemap": site.url("/sitemap.xml")}
    crawl = org.crawl(seed, exclude="secret", useRobots=True, depth=1)
    report, urls = checked_report(crawl), urls_of(crawl)
    skipped = {path: it["reason"] for path, it in urls.items() if it["outcome"] == "skipped"}
    assert {path[:7]: reason for path, reason in skipped.items()} == {
        "/away": "out_of_scope",
        "/secret": "excluded",
        "/barred": "robots",
        "/deep": "depth",
        TOO_LONG[:7]: "trap",
    }
    assert {groups(report, "byReason")[it]["skipped"] for it in skipped.values()} == {1}
    assert {path: (it["kind"], it["outcome"], it["status"]) for path, it in urls.items()} == {
        **dict.fromkeys(("/", "/a", "/new", "/only", "/odd"), ("page", "captured", 200)),
        "/gone": ("page", "failed", 404),
        "/old": ("redirect", "captured", None),
        **dict.fromkeys(skipped, ("page", "skipped", None)),
        "/i.png": ("resource", "captured", 200),
        "/no.png": ("resource", "failed", 404),
        "/sitemap.xml": ("sitemap", "captured", 200),
    }
    assert (urls["/a"]["via"], urls["/a"]["inSitemap"]) == (site.url(), True)
    assert groups(report, "byType")["image/png"]["bytes"] == len(image().body)
    assert groups(report, "byStatus")["404"]["failed"] == 2
    assert groups(report, "byHost")[f"b.test:{site.port}"]["skipped"] == 1
    assert (report["sitemap"]["count"], report["sitemap"]["examples"]) == (3, [urls["/gone"]])
    for query, paths in (
        ({"outcome": "failed"}, {"/gone", "/no.png"}),
        ({"outcome": "failed,skipped", "inSitemap": True}, {"/gone"}),
        ({"reason": "excluded"}, {"/secret"}),
        ({"kind": "redirect"}, {"/old"}),
        ({"host": "b.test"}, {"/away"}),
        ({"search": ".PNG", "status": 200}, {"/i.png"}),
        ({"search": ".*\0"}, set()),
        ({"pageSize": 2, "page": 2}, set(list(urls)[2:4])),
    ):
        assert set(urls_of(crawl, **query)) == paths, query
    assert refusal(crawl.get("/urls", params={"outcome": "lost"})) == (400, "invalid_outcome")
    [too_long] = ok(crawl.get("/traps"))["leftOut"]
    taken_back = crawl.post("/traps/allow", json={"pattern": too_long["pattern"]})
    assert (too_long["regex"], refusal(taken_back)) == (None, (400, "url_too_long"))

    table = list(csv.DictReader(io.StringIO(crawl.get("/urls", params={"format": "csv"}).text)))
    assert [it["url"] for it in table] == [it["url"] for it in urls.values()]
    assert "'=cmd/x" in {it["mime"] for it in table}

    [wacz] = crawl.download().files
    wacz.validate(tmp_path)
    assert json.loads(wacz.zip.read("reports/summary.json")) == report
    assert wacz.rows("reports/urls.jsonl") == list(urls.values())
    assert "reports/urls.jsonl" in {it["path"] for it in wacz.manifest["resources"]}

    with stack.database() as database:  # As an earlier release wrote them.
        database.ledger.update_many(
            {"run_id": crawl.id}, {"$unset": {"served": 1, "in_sitemap": 1}}
        )
    assert checked_report(crawl)["total"] == report["total"] | {"bytes": 0}


def test_sitemap_entries_beyond_the_limit_stand_out(org, site):
    paths = [f"/p/{number}" for number in range(50)]
    site.serve({"/sitemap.xml": sitemap(site, *paths), **dict.fromkeys(["/", *paths], page())})
    crawl = org.crawl({"url": site.url(), "sitemap": site.url("/sitemap.xml")}, limit=5)
    report = checked_report(crawl)
    listed = report["sitemap"]
    assert (listed["count"], listed["captured"], listed["missed"]) == (50, 4, 46)
    assert {it["reason"] for it in listed["examples"]} == {"limit"}
    assert groups(report, "byReason")["limit"]["skipped"] == 46
    assert len(urls_of(crawl, inSitemap=True, outcome="skipped")) == 46
