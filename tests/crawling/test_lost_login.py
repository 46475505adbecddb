"""The ways in which sites answer a visitor whose login has gone, and ways that only look so."""

import json

import pytest

from tests.support.client import ok
from tests.support.reports import urls_of
from tests.support.site import Reply, come_back_later, page, redirect
from tests.support.waiting import eventually

PAGES = [f"/{number}" for number in range(5)]
FORM = "<form method=post><input type=password></form>"
ESSAY = " ".join(f"word{letter}" * 2 for letter in "abcdefghij" * 12)
WALLS = {
    "redirect": redirect("/account/login?next=x", 302),
    "form in place": Reply(FORM),
    "notice": Reply("<h1>Login required</h1><a href=/account/login>Log in</a>"),
    "401": Reply(status=401),
    "404": Reply("Nothing here", 404),
    "unknown words": Reply("Ni chewch weld y dudalen hon"),
    "front page": redirect("/", 302),
}


class Club:
    """Each page leads to the next. The session ends when `last` has been served."""

    def __init__(self, site, org, wall, last=None, body="Minutes of the meeting"):
        self.org, self.wall, self.last, self.body = org, wall, last, body
        self.session = "first"
        site.serve(dict.fromkeys(PAGES, self._page) | {"/account/login": Reply(FORM), "/": page()})
        site.serve({"/account/login?next=x": Reply(FORM)})
        added = org.post("/profiles/cookies", params={"name": "A"}, content=self._cookies())
        self.workflow = {"profileid": ok(added)["id"]}

    def _cookies(self):
        return json.dumps([{"name": "id", "value": self.session, "domain": "a.test"}])

    def _page(self, request):
        if request.headers.get("Cookie") != f"id={self.session}":
            return self.wall(request) if callable(self.wall) else self.wall
        if request.path == self.last:
            self.session, self.last = "over", None
        return page(*PAGES[PAGES.index(request.path) :][1:2], extra=self.body)

    def log_in_again(self):
        self.session = "second"
        ok(self.org.put(f"/profiles/{self.workflow['profileid']}/cookies", content=self._cookies()))


def finish_after_a_new_login(club, crawl):
    club.log_in_again()
    ok(crawl.post("/resume"))
    assert crawl.wait().paths() == PAGES
    download = crawl.download()
    assert all("Minutes" in it["text"] for it in download.pages)
    return download


@pytest.mark.parametrize("wall", WALLS)
def test_a_login_that_ends_pauses_the_crawl_and_its_wall_is_not_archived(org, site, wall):
    club = Club(site, org, WALLS[wall], last="/2")
    crawl = org.start(site.url("/0"), workflow=club.workflow).wait("paused")
    assert "The login has expired" in crawl.info()["stateReason"]
    assert (crawl.paths(), crawl.queue()["results"]) == (PAGES[:3], [site.url("/3")])
    records = b"".join(it.raw_records for it in finish_after_a_new_login(club, crawl).files)
    assert records.count(f"WARC-Target-URI: {site.url('/3')}\r".encode()) == 2  # With its request.


def public_view(_):
    return page("/1", extra=f"<a href=/account/login>Sign in</a>{ESSAY}")


@pytest.mark.parametrize("wall", [WALLS["notice"], WALLS["404"], public_view])
def test_so_does_a_profile_that_had_expired_before(org, site, wall):
    club = Club(site, org, wall)
    club.session = "over"
    crawl = org.start(site.url("/0"), workflow=club.workflow).wait("paused")
    assert (crawl.pages(), site.url("/0") in crawl.info()["stateReason"]) == ([], True)
    finish_after_a_new_login(club, crawl)


def test_and_a_script_that_leaves_for_the_login_page(org, site):
    club = Club(site, org, Reply("<script>location = '/account/login'</script>"), last="/2")
    crawl = org.start(site.url("/0"), renderer=None, workflow=club.workflow).wait("paused")
    assert crawl.paths() == PAGES[:3]
    asked = site.hits("/3")
    ok(crawl.post("/resume"))  # With the same login.
    eventually(lambda: site.hits("/3") > asked)
    assert crawl.wait("paused").paths() == PAGES[:3]


@pytest.mark.parametrize("check", ["#account > b", "Signed as Bo"])
def test_logged_in_check_notices_what_nothing_else_shows(org, site, check):
    body = "<header id=account><b>Signed as\n Bo</b></header>Minutes<a href=/plain></a>"
    club = Club(site, org, page(extra="Minutes"), body=body)
    site.serve({"/plain": page(extra="Minutes to print")})
    crawl = org.crawl(site.url("/0"), loggedInCheck=check, workflow=club.workflow)
    assert crawl.paths() == [*PAGES, "/plain"]
    club.session = "over"
    crawl = org.run(crawl.workflow_id).wait("paused")
    assert (crawl.pages(), "loggedInCheck" in crawl.info()["stateReason"]) == ([], True)


def test_a_login_that_works_is_not_doubted_for_what_it_may_not_see(org, site):
    club = Club(site, org, WALLS["redirect"])
    closed = [f"/staff/{number}" for number in range(4)]
    front = f"<a href=/account/login>Sign in</a>{ESSAY}"
    site.serve({"/": page("/0", "/about", "/settings", *closed, extra=front)})
    site.serve(
        {"/about": page(extra=front), "/settings": page(extra=f"{FORM}<a href=/logout></a>")}
    )
    site.serve(dict.fromkeys(closed, WALLS["redirect"]))
    crawl = org.crawl(site.url(), workflow=club.workflow)
    assert urls_of(crawl, outcome="failed").keys() == set(closed)
    assert "Closed to this login" in urls_of(crawl)[closed[0]]["reason"]
    assert {*PAGES, "/", "/about", "/settings"} <= urls_of(crawl, outcome="captured").keys()


def test_a_login_that_ends_during_a_pause_is_noticed(org, site):
    club = Club(site, org, WALLS["unknown words"])
    served, site.routes["/3"] = site.routes["/3"], come_back_later()
    crawl = org.start(site.url("/0"), workflow=club.workflow).wait_for_pages(3)
    ok(crawl.post("/pause"))
    crawl.wait("paused")
    club.session, site.routes["/3"] = "over", served
    ok(crawl.post("/resume"))
    eventually(lambda: "The login has expired" in (crawl.info()["stateReason"] or ""))
    assert crawl.wait("paused").paths() == PAGES[:3]


def test_other_seeds_that_ask_for_a_login_do_not_pause_a_login_that_works(org, site):
    club = Club(site, org, WALLS["redirect"])
    site.serve({"b.test/x": Reply(FORM), "/about": public_view})
    seeds = [site.url("/about"), site.url("/x", "b.test"), site.url("/0")]
    crawl = org.crawl(*seeds, scopeType="page", workflow=club.workflow)
    assert crawl.paths() == ["/0", "/about", "/x"]
