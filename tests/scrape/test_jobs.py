"""Crawls and batches, through the official clients."""

import asyncio
import hashlib
import hmac
import json
from uuid import UUID

import pytest
from firecrawl.v2.types import ScrapeOptions, WebhookConfig
from firecrawl.v2.utils.error_handler import FirecrawlError
from websockets.sync.client import connect

from tests.support.client import VIEWER, Crawl, ok
from tests.support.sdk import Scraping, article, failure
from tests.support.site import Reply, come_back_later, redirect
from tests.support.waiting import eventually

APP = '<div id="root"></div><script>root.innerHTML = "<h1>Drawn " + "late</h1>"</script>'


def paths(job, site):
    return sorted(it.metadata.source_url.removeprefix(site.url("")) for it in job.data)


def start(scraping, path, **body):
    return f"{path}/{ok(scraping.http.post(path, json=body))['id']}"


def test_a_crawl_is_an_ordinary_crawl_whose_documents_lead_to_its_archive(sdk, org, site):
    links = (
        "/docs/a",
        "/docs/a/",
        "/docs/gone",
        "/docs/dropped",
        "/docs/private",
        "/docsy",
        "/docs/app",
    )
    site.serve(
        {
            "/docs": article(
                "Front", *links, extra='<img src="/logo.png"><script src="/s.js"></script>'
            ),
            "/docs/a": article("A"),
            "/docs/a/": article("A"),
            "/docs/app": Reply(APP),
            "/docs/listed": article("Listed"),
            "/docs/dropped": redirect("http://nowhere.invalid/"),
            "/robots.txt": Reply("User-agent: *\nDisallow: /docs/private", mime="text/plain"),
            "/sitemap.xml": Reply(
                f"<urlset><url><loc>{site.url('/docs/listed')}</loc></url></urlset>"
            ),
        }
    )
    job_id = sdk.start_crawl(
        site.url("/docs"), scrape_options=ScrapeOptions(formats=["markdown", "links"])
    ).id
    job = eventually(
        lambda: (it := sdk.get_crawl_status(job_id)).status != "scraping" and it, interval=0.3
    )

    assert (job.status, job.total, job.completed, job.warning) == ("completed", 5, 5, None)
    assert [it.rstrip("/") for it in paths(job, site)] == [
        "/docs",
        "/docs/a",
        "/docs/app",
        "/docs/gone",
        "/docs/listed",
    ]
    found = {it.metadata.url: it for it in job.data}
    front, app = found[site.url("/docs")], found[site.url("/docs/app")]
    assert (front.markdown.startswith("# Front"), len(front.links)) == (True, len(links))
    assert (app.markdown.strip(), app.metadata.extras["renderer"]) == ("# Drawn late", "browser")
    assert found[site.url("/docs/gone")].metadata.status_code == 404
    problems = sdk.get_crawl_errors(job_id)
    assert {it.url for it in problems.errors} == {site.url("/docs/gone"), site.url("/docs/dropped")}
    assert problems.robots_blocked == [site.url("/docs/private")]

    about = front.metadata.extras
    digest = hashlib.sha256(site.routes["/docs"].body.encode()).hexdigest()
    assert (about["crawlId"], about["renderer"], about["payloadDigest"]) == (
        job_id,
        "http",
        f"sha256:{digest}",
    )
    assert [(it["id"], it["jobKind"], it["cid"]) for it in org.items("/crawls")] == [
        (job_id, "crawl", None)
    ]
    archived = {it["id"]: it for it in Crawl(org, job_id).download().pages}
    assert archived[about["pageId"]]["ts"] == about["capturedAt"]
    assert (site.hits("/logo.png"), site.hits("/docs"), site.hits("/docsy")) == (1, 1, 0)
    assert sdk.cancel_crawl(job_id) is False


def test_the_options_that_shape_a_crawl(scraping, site):
    outside = (site.url("/x", "b.test"), site.url("/y", "sub.a.test"))
    site.fallback = article("Any")
    site.serve(
        {
            "/docs/": article(
                "Front", "/blog/1?ref=a", "/blog/1?ref=b", "/blog/draft", "one", *outside
            ),
            "/docs/one": article("One", "two/three"),
            "/sitemap.xml": Reply(
                f"<urlset><url><loc>{site.url('/docs/listed')}</loc></url></urlset>"
            ),
        }
    )
    cases = [
        ({"sitemap": "only"}, {"/docs/listed"}),
        ({"maxDiscoveryDepth": 0}, {"/docs/listed"}),
        ({"sitemap": "skip", "limit": 2, "delay": 0.1}, {"/docs/one"}),
        (
            {"ignoreSitemap": True, "maxDepth": 2, "allowExternalLinks": True},
            {"/docs/one", *outside},
        ),
        (
            {
                "crawlEntireDomain": True,
                "allowSubdomains": True,
                "includePaths": ["^/blog/", "^/y$"],
                "excludePaths": ["draft$"],
                "ignoreQueryParameters": True,
            },
            {"/blog/1", outside[1]},
        ),
    ]
    jobs = [start(scraping, "/v1/crawl", url=site.url("/docs/"), **options) for options, _ in cases]
    for job, (options, expected) in zip(jobs, cases, strict=True):
        urls = {
            it["metadata"]["url"].removeprefix(site.url("")) for it in scraping.ended(job)["data"]
        }
        assert urls == {"/docs/", *expected}, options


def test_a_batch_answers_for_every_url_it_was_given(sdk, site):
    site.serve({"/a": article("A"), "/b": article("B"), "/to-a": redirect("/a")})
    urls = [site.url(it) for it in ("/a", "/b", "/a", "/to-a", "/missing")] + [
        "http://nowhere.invalid/"
    ]
    started = sdk.start_batch_scrape(
        [*urls, "http://[broken"], formats=["markdown"], max_concurrency=500
    )
    assert started.invalid_urls == ["http://[broken"]
    job = eventually(
        lambda: (it := sdk.get_batch_scrape_status(started.id)).status != "scraping" and it,
        interval=0.3,
    )

    assert (job.status, job.total, job.completed) == ("completed", 6, 6)
    assert sorted(it.metadata.source_url for it in job.data) == sorted(urls)
    found = {it.metadata.source_url: it for it in job.data}
    assert (found[urls[3]].markdown[:3], found[urls[3]].metadata.url) == ("# A", urls[0])
    assert "Host name not found" in found[urls[5]].metadata.error
    assert "lowered to 32" in found[urls[0]].warning
    errors = dict(sdk.get_batch_scrape_errors(started.id))["errors"]  # One client gives dicts.
    assert {dict(it)["url"] for it in errors} == set(urls[4:])


def test_a_page_by_a_similar_url_takes_no_place_and_a_lowered_limit_is_named(scraping, org, site):
    site.fallback = article("Any")
    url = site.serve({"/": article("Front", "/index.html", "/a", "/b", "/c")})
    org.set_quotas(maxPagesPerCrawl=3)
    job = scraping.ended(start(scraping, "/v2/crawl", url=url, limit=100, sitemap="skip"))
    assert sorted(it["metadata"]["url"] for it in job["data"]) == [url, f"{url}a", f"{url}b"]
    assert "limit was lowered to 3" in job["warning"]


def test_a_front_page_that_only_leads_to_its_index_does_not_end_the_crawl(scraping, site):
    url = site.serve({"/": Reply("<meta http-equiv=refresh content='0;url=/index.php'>")})
    site.serve({"/index.php": article("Front", "/a"), "/a": article("Behind")})
    job = scraping.ended(start(scraping, "/v2/crawl", url=url, sitemap="skip"))
    assert f"{url}a" in [it["metadata"]["url"] for it in job["data"]]


def test_a_host_that_blocks_costs_a_batch_only_its_own_urls(scraping, site, new_site):
    blocking = new_site()
    blocking.fallback = lambda _: article("Open") if not blocking.requests[1:] else Reply("No", 403)
    urls = [blocking.url(f"/{n}") for n in range(20)]
    site.serve({"/": article("Other")})
    job = scraping.ended(
        start(scraping, "/v2/batch/scrape", urls=[*urls, site.url()], maxConcurrency=1)
    )
    errors = [it["metadata"].get("error", "") for it in job["data"]]
    assert (job["status"], len(errors), errors.count("")) == ("completed", 21, 2)
    assert sum("Blocked: " in it for it in errors) == 19


def test_a_batch_says_where_a_page_would_send_its_reader(scraping, site):
    url = site.serve({"/": Reply("<script>location.href = '/new'</script>Redirecting")})
    site.serve({"/whole": Reply("<script>location.href = '/new'</script>" + "Words. " * 50)})
    job = scraping.ended(start(scraping, "/v2/batch/scrape", urls=[url, f"{url}whole"]))
    errors = {it["metadata"]["sourceURL"]: it["metadata"].get("error") for it in job["data"]}
    assert (site.url("/new") in errors[url], errors[f"{url}whole"]) == (True, None)


def test_a_late_watcher_gets_no_frame_of_over_a_megabyte(scraping, site):
    site.fallback = Reply("Long text. " * 20_000, mime="text/plain")
    path = start(scraping, "/v1/batch/scrape", urls=[site.url(f"/{n}") for n in range(6)])
    scraping.ended(path)
    address = scraping.org.server.replace("http", "ws") + path
    login = {"Authorization": f"Bearer {scraping.key}"}
    with connect(address, additional_headers=login, proxy=None, max_size=2**20) as socket:
        first, *others, _ = map(json.loads, socket)
    assert len(first["data"]["data"]) + len(others) == 6


def test_results_are_only_added_to_and_come_in_pages(scraping, org, site):
    urls = [site.url(it) for it in site.serve_pages(130)]
    gate = site.hold("/page/0005")
    secret = {"headers": {"X-Token": "very-secret"}}
    path = start(scraping, "/v2/batch/scrape", urls=urls, maxConcurrency=2, **secret)
    early = eventually(lambda: (it := ok(scraping.http.get(path)))["completed"] and it)
    assert (early["status"], early["total"], early["next"].startswith(org.server + path)) == (
        "scraping",
        131,
        True,
    )
    gate.release()
    first = scraping.ended(path)
    last = ok(scraping.http.get(first["next"]))
    assert (len(first["data"]), len(last["data"]), "next" in last) == (100, 31, False)
    assert first["data"][: len(early["data"])] == early["data"]

    job_id, order = (
        path.rpartition("/")[2],
        [it["metadata"]["url"] for it in first["data"] + last["data"]],
    )
    assert [it.metadata.url for it in scraping.sync.get_batch_scrape_status(job_id).data] == order
    assert [
        it.metadata["url"] for it in scraping.v1.check_batch_scrape_status(job_id).data
    ] == order
    assert (site.most_at_once, {it.headers["X-Token"] for it in site.requests}) == (
        2,
        {"very-secret"},
    )
    crawl = Crawl(org, job_id)
    assert (
        b"very-secret"
        not in crawl.download().files[0].raw_records + crawl.get("/replay.json").content
    )


def test_a_cancelled_job_keeps_its_pages(sdk, org, site):
    url = site.serve({"/": article("Front", "/later"), "/later": come_back_later()})
    crawl_id, batch_id = (
        sdk.start_crawl(url).id,
        sdk.start_batch_scrape([url, site.url("/later")]).id,
    )
    eventually(
        lambda: (
            sdk.get_crawl_status(crawl_id).completed
            and sdk.get_batch_scrape_status(batch_id).completed
        ),
        interval=0.3,
    )
    assert [(it.id, it.team_id, it.url) for it in sdk.get_active_crawls().crawls] == [
        (crawl_id, org.id, url)
    ]
    assert sdk.get_queue_status().jobs_in_queue == 2

    assert (sdk.cancel_crawl(crawl_id), sdk.cancel_batch_scrape(batch_id)) == (True, True)
    for job_id, status in (
        (crawl_id, sdk.get_crawl_status),
        (batch_id, sdk.get_batch_scrape_status),
    ):
        job = eventually(lambda: (it := status(job_id)).status != "scraping" and it, interval=0.3)  # noqa: B023
        assert (job.status, paths(job, site)) == ("cancelled", ["/"])
        assert [it["url"] for it in Crawl(org, job_id).download().pages] == [url]
    assert (sdk.cancel_crawl(crawl_id), sdk.get_active_crawls().crawls) == (True, [])


def test_watchers_get_each_document_once(scraping, site):
    expected = sorted(site.url(it) for it in site.serve_pages(14))
    gate = site.hold("/page/0013")
    job_id = scraping.sync.start_crawl(site.url()).id
    seen, endings = [], []
    watcher = scraping.sync.watcher(job_id, kind="crawl", poll_interval=120)
    watcher.add_event_listener("document", lambda it: seen.append(it["data"]["metadata"]["url"]))
    watcher.add_event_listener("done", lambda it: endings.append(len(it["data"])))
    watcher.start()
    eventually(lambda: seen)
    gate.release()
    eventually(lambda: endings)
    watcher.stop()
    assert (sorted(seen), endings) == (expected, [15])

    async def watch_batch():
        client = scraping.new_async()
        started = await client.start_batch_scrape(expected[:3])
        return [it async for it in client.watcher(started.id, kind="batch", poll_interval=120)][-1]

    last = asyncio.run(watch_batch())
    assert (last.status, len(last.data)) == ("completed", 3)

    def frames(key):
        address = f"{scraping.org.server.replace('http', 'ws')}/v1/crawl/{job_id}"
        with connect(
            address, additional_headers={"Authorization": f"Bearer {key}"}, proxy=None
        ) as socket:
            return [json.loads(it)["type"] for it in socket]

    assert frames(scraping.key) == ["catchup", *["document"] * 5, "done"]
    assert frames("wrong") == ["error"]


def test_webhooks_come_in_order_signed_and_again_after_a_failure(scraping, org, site, new_site):
    receiver, statuses = new_site(), iter([500])
    receiver.fallback = lambda _: Reply(status=next(statuses, 200))
    url = site.serve({"/": article("Front", "/a"), "/a": article("A")})
    hook = {"url": receiver.url("/hook"), "headers": {"X-Own": "1"}, "metadata": {"n": "7"}}
    job_id = scraping.sync.start_crawl(url, webhook=WebhookConfig(**hook)).id
    eventually(lambda: receiver.hits("/hook") == 5)
    start(
        scraping,
        "/v2/batch/scrape",
        urls=["http://nowhere.invalid/"],
        webhook={"url": receiver.url("/end"), "events": ["failed"]},
    )
    eventually(lambda: receiver.hits("/end"))

    *bodies, failed = (json.loads(it.body) for it in receiver.requests)
    assert [it["type"].removeprefix("crawl.") for it in bodies] == [
        "started",
        "started",
        "page",
        "page",
        "completed",
    ]
    assert {(it["id"], it["metadata"]["n"]) for it in bodies} == {(job_id, "7")}
    assert bodies[2]["data"][0]["markdown"].startswith("# Front")
    assert (failed["type"], failed["success"]) == ("batch_scrape.failed", False)
    secret = ok(org.get("/webhook-secret"))["secret"].encode()
    for asked in receiver.requests[:5]:
        signature = "sha256=" + hmac.digest(secret, asked.body, "sha256").hex()
        assert (asked.headers["X-Firecrawl-Signature"], asked.headers["X-Own"]) == (signature, "1")


def test_a_job_expires_with_its_crawl_unless_it_is_kept(scraping, org, stack, site):
    url = site.serve({"/": article("Front")})
    jobs = [
        start(scraping, "/v2/batch/scrape", urls=[url], **it) for it in ({"keep": True}, {}, {}, {})
    ]
    asked, by_hand, collected, left = (Crawl(org, it.rpartition("/")[2]) for it in jobs)
    assert [scraping.ended(it)["expiresAt"][:4] == "9999" for it in jobs] == [
        True,
        False,
        False,
        False,
    ]
    ok(by_hand.post("/job/keep"))
    org.collect(collected.id)
    assert [ok(it.get("/job"))["kept"] for it in (asked, by_hand, collected, left)] == [
        True,
        True,
        True,
        False,
    ]

    with stack.database() as database:
        owned = {"org_id": UUID(org.id)}
        due = {"kind": "expire_job", **owned}
        database.tasks.update_many(due, {"$currentDate": {"due": True}})
        eventually(lambda: not database.tasks.count_documents(due))
        assert [scraping.http.get(it).status_code for it in jobs] == [200, 200, 200, 404]
        assert left.get().status_code == 404
        eventually(lambda: not database.job_documents.count_documents({"job_id": left.id}))
        documents = sum(len(it["body"]) for it in database.job_documents.find(owned))
    assert org.info()["bytesStoredJobs"] == ok(org.get("/metrics"))["storageUsedJobs"] == documents
    eventually(
        lambda: sum(stack.stored_objects(org.id).values()) + documents == org.info()["bytesStored"]
    )


def test_jobs_are_refused_early_capped_and_each_organisations_own(scraping, admin, org, site):
    url = site.serve({"/": come_back_later()})
    for path, body, code in (
        ("/v2/crawl", {"url": url, "includePaths": ["("]}, "invalid_regex"),
        ("/v2/crawl", {"url": url, "prompt": "only the blog"}, "not_supported"),
        (
            "/v2/crawl",
            {"url": url, "scrapeOptions": {"renderer": "lightpanda"}},
            "renderer_unavailable",
        ),
        ("/v2/crawl", {"url": url, "webhook": "http://127.0.0.2/hook"}, "invalid_webhook_url"),
        ("/v2/batch/scrape", {"urls": [url], "actions": [{"type": "scrape"}]}, "not_supported"),
        (
            "/v2/batch/scrape",
            {"urls": [url, "nonsense"], "ignoreInvalidURLs": False},
            "invalid_url",
        ),
        ("/v2/batch/scrape", {"urls": [url] * 10_001}, "invalid_request"),
    ):
        assert failure(scraping.http.post(path, json=body)) == (400, code), body
    assert org.items("/crawls") == []

    org.set_quotas(maxConcurrentCrawls=1)
    ids = {scraping.sync.start_batch_scrape([url], idempotency_key="same").id for _ in range(2)}
    (job_id,) = ids
    waiting = [start(scraping, "/v2/crawl", url=url) for _ in range(19)]
    assert failure(scraping.http.post("/v2/crawl", json={"url": url})) == (429, "too_many_jobs")
    eventually(
        lambda: "Waiting for its turn" in ok(scraping.http.get(waiting[0])).get("warning", "")
    )

    stranger, viewer, path = (
        Scraping(admin.new_org()),
        Scraping(org, VIEWER),
        f"/v2/batch/scrape/{job_id}",
    )
    for reply in (
        stranger.http.get(path),
        stranger.http.get(f"{path}/errors"),
        stranger.http.delete(path),
    ):
        assert failure(reply) == (404, "job_not_found")
    assert (viewer.http.get(path).status_code, viewer.http.delete(path).status_code) == (200, 403)
    assert stranger.sync.get_active_crawls().crawls == []
    ok(org.post("/crawls/delete", json={"crawl_ids": [it["id"] for it in org.items("/crawls")]}))
    with pytest.raises(FirecrawlError, match="no such job"):
        scraping.sync.get_batch_scrape_status(job_id)


def test_the_waiting_calls_of_each_client(scraping, site):
    url = site.serve({"/": article("Front")})
    assert scraping.v1.crawl_url(url, limit=1).data[0].markdown.startswith("# Front")
    shot = scraping.awaited.batch_scrape(
        [url], options=ScrapeOptions(formats=["screenshot"]), poll_interval=1
    ).data[0]
    assert (shot.screenshot[:22], shot.markdown) == ("data:image/png;base64,", None)
    failed = scraping.sync.crawl("http://nowhere.invalid/", poll_interval=1)
    assert (failed.status, "Host name not found" in failed.warning) == ("failed", True)
    assert (
        scraping.awaited.get_credit_usage().remaining_credits
        == scraping.v1.get_credit_usage().data.remaining_credits
    )
