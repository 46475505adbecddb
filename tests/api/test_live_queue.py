"""Reading and editing the queue of a crawl that runs."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from types import SimpleNamespace
from uuid import uuid4

import pytest

from crawlyard.domain.runs.credentials import run_token
from crawlyard.protocol.entries import Entry, Sighting
from crawlyard.protocol.messages import Commit
from crawlyard.urls.scope import Skip
from tests.support.client import Client, ok, refusal
from tests.support.site import page
from tests.support.waiting import eventually


@pytest.fixture
def large_crawl(org, site):
    """A running crawl with thousands of URLs queued."""
    site.serve_pages(3000)
    site.delay = 0.2
    return org.start(site.url()).wait_for_pages(1)


def exclusion(crawl, method, regex):
    return crawl.org.request(method, f"/crawls/{crawl.id}/exclusions", params={"regex": regex})


def match_all(crawl, regex, **query):
    return crawl.get("/queueMatchAll", params={"regex": regex, **query})


def test_the_queue_is_read_in_order_while_running_paused_or_without_its_redis(
    large_crawl, site, stack
):
    def check():
        queue = large_crawl.queue(offset=2, count=50, regex="5$")
        assert queue["total"] > 2000
        assert (len(queue["results"]), queue["results"]) == (50, sorted(queue["results"]))
        assert queue["matched"] == [url for url in queue["results"] if url.endswith("5")]
        matches = ok(match_all(large_crawl, r"/2\d99$"))
        assert matches["matched"] == [site.url(f"/page/2{n}99") for n in range(10)]
        assert matches["nextOffset"] == -1

    check()
    stack.redis(large_crawl.id).kill()
    check()
    ok(exclusion(large_crawl, "POST", "never-matches"))
    ok(large_crawl.post("/pause"))
    large_crawl.wait("paused")
    check()
    for bad in ({"count": 10_001}, {"offset": -1}):
        assert large_crawl.get("/queue", params={"offset": 0, "count": 1} | bad).status_code == 422
    assert refusal(match_all(large_crawl, "(")) == (400, "invalid_regex")
    ok(large_crawl.post("/stop"))
    assert refusal(match_all(large_crawl.wait("stopped_by_user"), "x")) == (
        400,
        "crawl_not_running",
    )


def test_a_large_match_goes_on_from_its_cursor_while_the_queue_moves(org, site):
    links = [f"/{n:05}/{'x' * 60}" for n in range(15_000)]
    site.serve({"/": page(*links)})
    site.delay = 0.05
    crawl = org.start(site.url()).wait_for_pages(1)
    first = ok(match_all(crawl, "x$"))
    assert 0 < first["nextOffset"] == len(first["matched"]) < first["total"]
    eventually(lambda: crawl.queue(count=0)["total"] < first["total"] - 10)
    matched, reply = first["matched"], first
    while reply["nextOffset"] != -1:
        reply = ok(match_all(crawl, "x$", cursor=reply["nextCursor"]))
        matched += reply["matched"]
    assert matched == [site.url(link) for link in links[-len(matched) :]]


def test_an_exclusion_empties_the_queue_and_binds_workers_that_start_later(org, site, stack):
    bad = [f"/bad/{n}" for n in range(200)]
    site.serve({"/": page("/late", *bad, "/good"), "/good": page(), "/late": page("/bad/new")})
    site.delay = 0.3
    late = site.hold("/late")
    crawl = org.start({"url": site.url(), "exclude": "its-own"}).wait_for_pages(1)
    ok(org.patch(f"/crawlconfigs/{crawl.workflow_id}", json={"config": {"depth": 7}}))

    for method, regex, detail in (
        ("POST", "(", "invalid_regex"),
        ("POST", "", "invalid_regex"),
        ("DELETE", "/bad/", "exclusion_not_found"),
    ):
        assert refusal(exclusion(crawl, method, regex)) == (400, detail)
    assert org.workflow(crawl.workflow_id)["config"]["exclude"] is None
    ok(exclusion(crawl, "POST", "/bad/"))
    applied = time.monotonic()
    assert crawl.queue(regex="/bad/")["matched"] == []
    assert refusal(exclusion(crawl, "POST", "/bad/")) == (400, "exclusion_already_exists")
    configs = crawl.info()["config"], org.workflow(crawl.workflow_id)["config"]
    assert [(it["exclude"], it["depth"]) for it in configs] == [(["/bad/"], -1), (["/bad/"], 7)]

    eventually(lambda: site.hits("/good"))
    stack.workers(crawl.id)[0].kill()
    late.release()
    info = crawl.wait().info()
    assert not [it.path for it in site.requests if "/bad/" in it.path and it.at > applied + 2]
    assert site.hits("/bad/new") == 0
    tried = info["stats"]["done"] + info["stats"]["failed"]
    assert info["stats"]["found"] == tried == len(crawl.pages()) < 100
    assert stack.ledger(crawl.id)[site.url("/bad/199")]["reason"] == "excluded"
    assert refusal(exclusion(crawl, "POST", "x")) == (400, "crawl_not_running")


@pytest.mark.parametrize("added_live", [False, True])
def test_removing_an_exclusion_brings_back_what_it_kept_out(org, site, added_live):
    paths = site.serve_pages(60)
    site.delay = 0.1
    gate = site.hold("/page/0000")
    crawl = org.start(site.url(), exclude=[] if added_live else ["5.$"])
    gate.wait_until_reached()
    if added_live:
        ok(exclusion(crawl, "POST", "5.$"))
    ok(exclusion(crawl, "DELETE", "5.$"))
    gate.release()
    assert crawl.wait().paths() == paths
    assert org.workflow(crawl.workflow_id)["config"]["exclude"] == []


def test_what_a_stalled_worker_skipped_comes_back_and_blocked_ads_do_not(org, site, stack):
    advert = '<img src="http://doubleclick.net/x.gif">'  # Blocked, so never requested.
    site.serve({"/": page("/hub", "/held", extra=advert), "/hub": page("/kept-out")})
    site.fallback = page()
    hub, held = site.hold("/hub"), site.hold("/held")
    crawl = org.start(site.url(), exclude="kept-out", blockAds=True).wait_for_pages(1)
    ok(exclusion(crawl, "DELETE", "kept-out"))
    with stack.database() as database:
        eventually(lambda: not database.runs.find_one({"_id": crawl.id})["recheck_excluded_at"])
    token = run_token(stack.keys(), SimpleNamespace(org_id=org.id, id=crawl.id, epoch=1))
    seed = stack.ledger(crawl.id)[site.url("/hub")]["seed"]
    # The commit of a worker that still had the old rules, arriving after the recheck.
    late = Sighting(Entry(site.url("/late"), seed=seed, depth=1), Skip.EXCLUDED)
    commit = asdict(Commit(uuid4().hex, None, [], [late], []))
    ok(Client(stack.url, token).post(f"{stack.url}/internal/run/commit", json=commit))
    hub.release()
    held.release()
    assert crawl.wait().paths() == ["/", "/held", "/hub", "/kept-out", "/late"]


def test_a_catastrophic_regex_is_refused_or_harmless_and_stalls_nobody(org, site, anonymous):
    site.serve({"/": page(*(f"/{'a' * 80}/{n}" for n in range(2000)))})
    site.delay = 0.2
    crawl = org.start(site.url()).wait_for_pages(1)
    backtracking = "(a|aa)+(?=$)"
    with ThreadPoolExecutor(8) as pool:
        replies = [pool.submit(match_all, crawl, backtracking) for _ in range(8)]
        ok(anonymous.get("/settings"))
    assert {refusal(reply.result()) for reply in replies} == {(400, "invalid_regex")}
    assert refusal(exclusion(crawl, "POST", backtracking)) == (400, "invalid_regex")
    assert ok(match_all(crawl, "(a|aa)+$"))["matched"] == []


def test_a_slow_regex_in_a_workflow_is_reported_and_the_crawl_ends(org, site):
    site.serve({"/": page(f"/{'a' * 80}/x")})
    crawl = org.crawl(site.url(), exclude="(a|aa)+(?=$)")
    assert any("took more than" in line["message"] for line in crawl.errors())


def test_added_urls_are_fetched_and_their_links_keep_to_the_scope(org, site):
    site.serve(
        {
            "/in/": page("held"),
            "/in/held": page(),
            "/out": page("/in/new", "/out2"),
            "/in/new": page(),
        }
    )
    gate = site.hold("/in/held")
    crawl = org.start(site.url("/in/"), exclude="secret").wait_for_pages(1)
    urls = [site.url(path) for path in ("/out#top", "/in/", "/secret")]
    reply = ok(crawl.post("/urls", json={"urls": urls}))
    assert (reply["added"], reply["notAdded"]) == (
        1,
        {urls[1]: "already_known", urls[2]: "excluded"},
    )
    assert crawl.post("/urls", json={"urls": ["a.test"]}).json()["detail"][0]["loc"] == [
        "body",
        "urls",
        0,
    ]
    eventually(lambda: site.hits("/in/new"))
    gate.release()
    assert crawl.wait().paths() == ["/in/", "/in/held", "/in/new", "/out"]
    assert refusal(crawl.post("/urls", json={"urls": urls})) == (400, "crawl_not_running")


def test_an_exclusion_empties_the_queue_of_a_paused_crawl(long_crawl):
    ok(long_crawl.post("/pause"))
    ok(long_crawl.wait("paused").post("/exclusions", params={"regex": "page/(?!0999)"}))
    eventually(lambda: long_crawl.queue()["total"] == 1)
    ok(long_crawl.post("/resume"))
    assert long_crawl.wait().paths()[-1] == "/page/0999"


def test_urls_added_to_a_waiting_crawl_do_not_take_its_seeds_place(org, site, long_crawl):
    org.set_quotas(maxConcurrentCrawls=1)
    waiting = org.start(site.url("/page/0001"), limit=1).wait("waiting_org_limit")
    ok(waiting.post("/urls", json={"urls": [site.url("/page/0002")]}))
    ok(long_crawl.post("/cancel"))
    assert waiting.wait().paths() == ["/page/0001"]
