"""Cookies, the session pool, and sites that turn a crawler away."""

from collections import Counter
from itertools import count

import pytest

from tests.support.client import ok
from tests.support.site import Reply, page
from tests.support.waiting import eventually


def chain(site, length, refuses=lambda _: False):
    """Each page links to the next, and gives a visitor without a cookie a new one."""
    visitors = count()

    def route(request):
        if refuses(request):
            return Reply("Go away", 403)
        number = int(request.path[1:])
        reply = page(*[f"/{number + 1}"] * (number + 1 < length))
        if "Cookie" not in request.headers:
            reply.headers["Set-Cookie"] = f"visitor={next(visitors)}; Max-Age=3600"
        return reply

    site.fallback = route
    return site.url("/0")


def cookies(site):
    return [it.headers.get("Cookie") for it in site.requests]


@pytest.mark.parametrize("renderer", ["http", "browser"])
def test_a_pool_changes_session_after_its_uses_and_each_keeps_its_agent(org, site, renderer):
    pool = {"maxUses": 3, "userAgents": [f"Agent/{n}" for n in range(50)]}
    org.crawl(chain(site, 7), sessionPool=pool, renderer=renderer, screenshots=False)
    assert cookies(site) == [None, *["visitor=0"] * 2, None, *["visitor=1"] * 2, None]
    agents = [it.headers["User-Agent"] for it in site.requests]
    assert (
        len(set(agents[:3])),
        len(set(agents[3:6])),
        set(agents) <= set(pool["userAgents"]),
    ) == (1, 1, True)


def test_a_blocked_session_is_replaced_and_its_page_is_not_lost(org, site):
    def refuses(request):
        return request.headers.get("Cookie") == "visitor=0" and int(request.path[1:]) >= 2

    crawl = org.crawl(chain(site, 5, refuses), sessionPool=True)
    assert [it["status"] for it in crawl.pages()] == [200] * 5
    assert site.hits("/2") == 4


def test_what_a_refusal_loaded_is_accounted_for_though_its_page_is_tried_again(org, site, stack):
    body = "<img src='/missing.png'>"
    site.serve({"/": lambda _: Reply(body, 200 if site.hits("/") > 1 else 403)})
    crawl = org.crawl(site.url(), sessionPool=True)
    assert stack.ledger(crawl.id, "resource")[site.url("/missing.png")]["outcome"] == "failed"


@pytest.mark.parametrize("pool", [False, True])
def test_cookies_outlive_a_killed_worker_and_a_pause_but_not_the_crawl(org, site, stack, pool):
    gates = site.hold("/3"), site.hold("/6")
    crawl = org.start(chain(site, 9), sessionPool=pool)
    with stack.database() as database:
        sessions, own, opened = database.run_sessions, {"run_id": crawl.id}, stack.keys().decrypt
        gates[0].wait_until_reached()
        crawl.wait_for_pages(3)
        # A pool's session may be stored once before it has its cookie.
        eventually(lambda: "visitor" in str([opened(it["state"]) for it in sessions.find(own)]))
        stored = sessions.find_one(own)
        assert "visitor" not in repr(stored)
        stack.workers(crawl.id)[0].kill()
        gates[0].release()

        gates[1].wait_until_reached()
        ok(crawl.post("/pause"))
        crawl.wait("paused")
        sessions.insert_one({**stored, "_id": f"{crawl.id}/other", "state": "damaged"})
        gates[1].release()
        ok(crawl.post("/resume"))
        assert len(crawl.wait().pages()) == 9
        eventually(lambda: not sessions.find_one(own))
    assert set(cookies(site)[1:]) == {"visitor=0"}
    assert "Skipped 1 stored sessions that were corrupt" in crawl.get("/logs").text


def test_one_forbidden_page_is_archived_and_holds_up_no_other(org, site):
    site.serve_pages(9)
    site.serve({"/page/0004": Reply("No", 403)})
    crawl = org.crawl(site.url())
    assert Counter(it["status"] for it in crawl.pages()) == {200: 9, 403: 1}
    assert crawl.download().captures[site.url("/page/0004")].body == b"No"
    assert len(site.requests) == 11  # And one, to see that a good page still loads.


def test_a_site_that_shuts_the_crawl_out_pauses_it_with_its_queue(org, new_site):
    """Two sites refuse everyone after ten pages. The third refuses only the later pages."""

    def refusing(site, status, everything):
        paths, served = [f"/{n:02}" for n in range(70)], []

        def route(request):
            shut = len(served) >= 10 if everything else request.path > "/09"
            if shut and site.is_shut:
                return Reply("Slow down", status)
            served.append(request.path)
            return page(*paths * (request.path == "/00"))

        site.fallback, site.is_shut = route, True
        return site, org.start(site.url("/00")), everything

    cases = [refusing(new_site(), *it) for it in ((403, True), (429, True), (403, False))]
    for site, crawl, everything in cases:
        info = crawl.wait("paused_rate_limit_time_reached").info()
        assert f"Blocked: a.test:{site.port}" in info["stateReason"]
        assert crawl.queue()["total"] == 70 - info["stats"]["done"] - info["stats"]["failed"] >= 10
        assert not everything or {it["status"] for it in crawl.pages()} == {200}
        site.is_shut = not everything
        ok(crawl.post("/resume"))
    for _, crawl, everything in cases:
        statuses = Counter(it["status"] for it in crawl.wait().pages())
        assert statuses == ({200: 70} if everything else {200: 10, 403: 60})
