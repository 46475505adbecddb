"""A scrape with `archive` gives a document that cites a capture, or leaves nothing behind."""

import hashlib
from urllib.parse import parse_qs, urlsplit
from uuid import UUID

import httpx
import pytest

from tests.support.client import VIEWER, Crawl, ok
from tests.support.made_documents import line, pdf
from tests.support.sdk import Scraping, article, failure
from tests.support.site import Reply, come_back_later, redirect
from tests.support.waiting import eventually


def archive(scraping, url, **options):
    return scraping.http.post("/v2/scrape", json={"url": url, "archive": True, **options})


def test_its_markdown_cites_a_capture_that_is_an_item_like_any_other(scraping, org, site, stack):
    url = site.serve({"/": article("Cached")})
    secret = {"headers": {"X-Token": "very-secret"}}
    ok(scraping.http.post("/v2/scrape", json={"url": url, **secret}))
    site.serve({"/": article("Platypus", "/next", extra='<img src="/logo.png">')})
    formats = ["markdown", "rawHtml", "changeTracking"]
    reply = archive(scraping, url, maxAge=3_600_000, formats=formats, odd=1, **secret)
    document = ok(reply)["data"]
    about, served = document["metadata"], site.routes["/"].body

    assert (document["markdown"][:10], document["rawHtml"]) == ("# Platypus", served)
    assert about["payloadDigest"] == f"sha256:{hashlib.sha256(served.encode()).hexdigest()}"
    assert (document["changeTracking"]["changeStatus"], document["warning"][-4:]) == ("new", "odd.")
    assert (site.hits("/"), site.hits("/logo.png"), site.hits("/next")) == (2, 1, 0)
    assert {it.headers["X-Token"] for it in site.requests} == {"very-secret"}
    link = urlsplit(about["captureUrl"])
    assert link.path == f"/orgs/{org.info()['slug']}/items/{about['crawlId']}"
    assert parse_qs(link.query)["url"] == [url]

    [item] = org.items("/crawls")
    crawl = Crawl(org, about["crawlId"])
    assert (item["id"], item["state"], item["jobKind"]) == (crawl.id, "complete", "scrape")
    assert org.info()["bytesStored"] == item["fileSize"] > 0
    wacz = crawl.download()
    assert [(it["id"], it["ts"]) for it in wacz.pages] == [(about["pageId"], about["capturedAt"])]
    assert crawl.get(f"/pages/{about['pageId']}/markdown").text == document["markdown"]
    [entry] = [it for it in org.items("/audit-log") if it["action"] == "archive_scrape"]
    assert entry["details"] == {"crawl_id": crawl.id}
    assert b"very-secret" not in wacz.files[0].raw_records + crawl.get("/replay.json").content
    hits = eventually(lambda: ok(org.get("/search", params={"q": "platypus"}))["items"])
    assert [it["crawl_id"] for it in hits] == [crawl.id]

    with stack.database() as database:
        due = {"kind": "expire_job", "org_id": UUID(org.id)}
        database.tasks.update_many(due, {"$currentDate": {"due": True}})
        eventually(lambda: not database.tasks.count_documents(due))
    job = ok(crawl.get("/job"))
    assert (job["status"], job["kept"], job["expiresAt"]) == ("completed", True, None)
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert org.info()["bytesStored"] == 0


def test_it_gives_the_page_at_which_a_reader_ends_up(scraping, site):
    site.serve({"/": redirect("/stub"), "/latest": article("Latest")})
    site.serve({"/stub": Reply("<meta http-equiv=refresh content='0;url=/latest'>")})
    document = ok(archive(scraping, site.url(), renderer="http"))["data"]
    about = document["metadata"]
    assert (about["sourceURL"], about["url"]) == (site.url(), site.url("/latest"))
    assert document["markdown"].startswith("# Latest")


def test_an_error_page_and_a_file_are_archived_too(scraping, site):
    site.serve({"/gone": Reply("<h1>No more</h1>", 410)})
    site.serve({"/a.pdf": Reply(pdf([line("Annual report")]), mime="application/pdf")})
    gone = ok(archive(scraping, site.url("/gone"), renderer="http"))["data"]
    assert (gone["metadata"]["statusCode"], gone["markdown"].strip()) == (410, "# No more")
    file = ok(archive(scraping, site.url("/a.pdf"), parsers=[{"type": "pdf", "mode": "fast"}]))
    assert ("Annual report" in file["data"]["markdown"], file["data"]["metadata"]["numPages"]) == (
        True,
        1,
    )


@pytest.mark.large
def test_in_the_browser_and_with_the_model(scraping, site, model):
    url = site.serve({"/": Reply("<script>document.write('<h1>Drawn ' + 'late</h1>')</script>")})
    formats = ["markdown", "screenshot", "summary"]
    document = ok(archive(scraping, url, formats=formats, mobile=True))["data"]
    assert (document["markdown"].strip(), document["metadata"]["renderer"]) == (
        "# Drawn late",
        "browser",
    )
    assert (document["screenshot"][:22], bool(document["summary"])) == (
        "data:image/png;base64,",
        True,
    )
    assert "Mobile" in site.requests[0].headers["User-Agent"]


def test_what_cannot_be_archived_is_refused_before_anything_is_fetched(scraping, admin, org, site):
    url = site.serve({"/": article("Otters")})
    for options in (
        {"actions": [{"type": "scrape"}]},
        {"minAge": 1},
        {"formats": ["screenshot@fullPage"]},
        {"formats": [{"type": "screenshot", "quality": 50}]},
    ):
        reply = archive(scraping, url, **options)
        assert (failure(reply), "With archive" in reply.text) == ((400, "not_supported"), True)
    assert archive(Scraping(org, VIEWER), url).status_code == 403
    ok(org.upload_seeds(url))
    org.set_quotas(storageQuota=1)
    assert failure(archive(scraping, url)) == (402, "storage_quota_reached")
    ok(admin.post(f"/orgs/{org.id}/read-only", json={"readOnly": True}))
    assert failure(archive(scraping, url)) == (403, "org_set_to_read_only")
    assert (site.requests, org.items("/crawls")) == ([], [])


def test_a_failure_has_a_plain_scrapes_code_and_leaves_no_item(scraping, org, site):
    site.serve({"/": redirect("/logout")})
    for url, options, expected in (
        (org.server, {}, (403, "address_refused")),
        ("http://nowhere.invalid/", {}, (422, "SCRAPE_DNS_RESOLUTION_ERROR")),
        (site.url(), {"headers": {"Cookie": "a=b"}}, (422, "action_refused")),
    ):
        assert failure(archive(scraping, url, renderer="http", **options)) == expected
    assert (org.items("/crawls"), org.info()["bytesStored"], site.hits("/logout")) == ([], 0, 0)


def test_it_waits_for_a_slot_until_its_caller_gives_up(scraping, admin, org, site):
    url = site.serve({"/": come_back_later(), "/free": article("Otters")})
    org.set_quotas(maxConcurrentCrawls=1)
    ahead = org.start(url)
    eventually(lambda: site.hits("/"))
    late = archive(scraping, site.url("/free"), timeout=2000)
    assert (failure(late), "Waiting for its turn" in late.text) == ((408, "SCRAPE_TIMEOUT"), True)
    assert [it["id"] for it in org.items("/crawls")] == [ahead.id]

    with pytest.raises(httpx.ReadTimeout):
        body = {"url": site.url("/free"), "archive": True, "timeout": 300_000}
        scraping.http.post("/v2/scrape", json=body, timeout=1)
    eventually(lambda: len(org.items("/audit-log", action="archive_scrape")) == 2)
    eventually(lambda: [it["id"] for it in org.items("/crawls")] == [ahead.id])
    assert site.hits("/free") == 0
