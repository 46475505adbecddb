import base64
import io
import json
import secrets

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.client import CRAWLER, ok, refusal
from tests.support.modern_site import html
from tests.support.site import Reply, come_back_later, redirect
from tests.support.waiting import eventually

PRIVATE = [f"/private/{number}" for number in range(6)]
FORM = """<form method="post"><input name="secret" type="password" style="position:fixed;inset:0;width:400px;height:200px;background:red">
</form><script>localStorage.theme = "dark"</script>"""


class Members:
    """Each private page links to the next, and to the way out."""

    def __init__(self, site):
        self.token = None
        self.pages_left = 1000
        site.serve({"/login": self._login, "/logout": self._logout})
        site.serve(dict.fromkeys(PRIVATE, self._private))

    def _login(self, request):
        if request.body != b"secret=open+sesame":
            return html(FORM)
        self.token = secrets.token_hex(12)
        return Reply(
            status=303, headers={"Location": PRIVATE[0], "Set-Cookie": f"id={self.token}; HttpOnly"}
        )

    def _logout(self, _):
        self.token = None
        return redirect("/login", 302)

    def _private(self, request):
        if self.pages_left <= 0 or f"id={self.token}" not in request.headers.get("Cookie", ""):
            return redirect("/login", 302)
        self.pages_left -= 1
        links = "".join(
            f'<a href="{it}"></a>'
            for it in ["/logout", *PRIVATE[PRIVATE.index(request.path) :][:2]]
        )
        body = f"Members only{links}<br><script>document.write(localStorage.theme)</script>"
        return html(body, headers={"Set-Cookie": f"id={self.token}; HttpOnly; Path=/"})


def ready(org, browser):
    return eventually(lambda: "url" in (it := ok(org.get(f"/profiles/browser/{browser}"))) and it)


def log_in(org, site, **options):
    """As a person would: look, click, type."""
    browser = ok(org.post("/profiles/browser", json={"url": site.url("/login"), **options}))[
        "browserid"
    ]
    with connect(
        org.server.replace("http", "ws") + ready(org, browser)["url"], proxy=None, max_size=None
    ) as socket:

        def see(path, red):
            """The address shows before the page does, so the picture counts too."""

            def shown():
                frame = json.loads(socket.recv(60))
                picture = Image.open(io.BytesIO(base64.b64decode(frame["data"])))
                assert picture.size == (frame["width"], frame["height"])
                is_red = picture.getpixel((300, 150))[1] < 100
                return frame["url"] == site.url(path) and is_red == red

            eventually(shown)

        see("/login", red=True)
        socket.send('{"type": "navigate", "url": "file:///"}')
        assert "must start with http" in eventually(
            lambda: json.loads(socket.recv(30)).get("message")
        )
        for message in (
            *(
                {"type": it, "x": 50, "y": 50, "button": "left"}
                for it in ("mousePressed", "mouseReleased")
            ),
            {"type": "insertText", "text": "open sesam"},
            {"type": "keyDown", "key": "e"},
            {"type": "keyDown", "key": "Enter", "keyCode": 13},
        ):
            socket.send(json.dumps(message))
        see(PRIVATE[0], red=False)
    return browser


def test_a_saved_login_serves_both_lanes_and_shows_nowhere(org, site, stack):
    members = Members(site)
    browser = log_in(org, site)
    assert ok(org.post(f"/profiles/browser/{browser}/ping"))["origins"] == [site.url("")]
    saved = {"browserid": browser, "name": "Member", "tags": ["press"]}
    profile = ok(org.post("/profiles", json=saved))["id"]
    assert ok(org.get("/profiles/tagCounts"))["tags"] == [{"tag": "press", "count": 1}]
    assert refusal(org.post(f"/profiles/browser/{browser}/ping")) == (404, "no_such_browser")
    eventually(lambda: not stack.processes(browser))
    (listed,) = org.items("/profiles")
    assert (listed["origins"], listed["resource"]["size"]) == (
        [site.url("")],
        org.info()["bytesStoredProfiles"],
    )

    for renderer, text in (("http", "Members only"), ("browser", "Members only\ndark")):
        crawl = org.crawl(
            site.url(PRIVATE[0]),
            scopeType="host",
            renderer=renderer,
            workflow={"profileid": profile},
        )
        download = crawl.download()
        assert (crawl.paths(), {it["text"] for it in download.pages}) == (PRIVATE, {text})
        assert (
            members.token.encode() not in download.files[0].raw_records + crawl.get("/logs").content
        )
        assert (
            crawl.info()["profileName"]
            == org.workflow(crawl.workflow_id)["profileName"]
            == "Member"
        )
    assert site.hits("/logout") == 0
    with stack.database() as database:
        stored = repr(
            [
                list(database[it].find())
                for it in ("profiles", "profile_logins", "run_sessions", "runs")
            ]
        )
    assert members.token not in stored + stack.output

    in_use = ok(org.delete(f"/profiles/{profile}"))
    assert (in_use["error"], in_use["crawlconfigs"]) == (
        "in_use",
        ok(org.get(f"/profiles/{profile}"))["crawlconfigs"],
    )
    for workflow in in_use["crawlconfigs"]:
        ok(org.patch(f"/crawlconfigs/{workflow['id']}", json={"profileid": ""}))
    ok(org.post("/defaults/crawling", json={"profileid": profile, "lang": "de"}))
    assert ok(org.delete(f"/profiles/{profile}"))["success"]
    defaults = org.info()["crawlingDefaults"]
    assert (defaults["profileid"], defaults["lang"]) == (None, "de")
    assert org.info()["bytesStoredProfiles"] == 0
    assert refusal(org.add_workflow(site.url(), profileid=profile)) == (404, "profile_not_found")


def test_an_expired_login_pauses_the_crawl_and_a_new_one_finishes_it(org, site):
    members = Members(site)
    profile = ok(org.post("/profiles", json={"browserid": log_in(org, site), "name": "Member"}))[
        "id"
    ]
    members.pages_left = 3
    crawl = org.start(site.url(PRIVATE[0]), workflow={"profileid": profile}).wait("paused")
    assert "The login has expired" in crawl.info()["stateReason"]
    assert (crawl.paths(), crawl.queue()["results"]) == (PRIVATE[:3], [site.url(PRIVATE[3])])
    ok(org.patch(f"/crawlconfigs/{crawl.workflow_id}", json={"profileid": ""}))
    assert refusal(org.delete(f"/profiles/{profile}")) == (400, "profile_in_use")

    members.pages_left = 1000
    again = log_in(org, site, profileId=profile)
    ok(org.patch(f"/profiles/{profile}", json={"name": "Member", "browserid": again}))
    ok(crawl.post("/resume"))
    assert crawl.wait().paths() == PRIVATE


def test_a_new_login_that_does_not_work_pauses_the_crawl_again(org, site):
    members = Members(site)
    profile = ok(org.post("/profiles", json={"browserid": log_in(org, site), "name": "A"}))["id"]
    members.token = "another"
    crawl = org.start(site.url(PRIVATE[0]), workflow={"profileid": profile}).wait("paused")
    ok(org.patch(f"/profiles/{profile}", json={"name": "A", "browserid": log_in(org, site)}))
    members.token, asked = "another", site.hits(PRIVATE[0])
    ok(crawl.post("/resume"))
    eventually(lambda: site.hits(PRIVATE[0]) > asked)
    assert crawl.wait("paused").pages() == []


def test_a_password_field_on_every_page_is_no_expired_login_after_a_pause(org, site):
    Members(site)
    profile = ok(org.post("/profiles", json={"browserid": log_in(org, site), "name": "A"}))["id"]
    field = "<input type=password hidden>"
    site.serve({"/": html(f"{field}<a href='/next'></a>"), "/next": come_back_later()})
    crawl = org.start(site.url(), workflow={"profileid": profile}).wait_for_pages(1)
    ok(crawl.post("/pause"))
    crawl.wait("paused")
    site.serve({"/next": html(field)})
    ok(crawl.post("/resume"))
    assert crawl.wait().paths() == ["/", "/next"]


def test_a_reopened_profile_has_its_storage_and_a_page_can_empty_it(org, site):
    Members(site)
    profile = ok(org.post("/profiles", json={"browserid": log_in(org, site), "name": "A"}))["id"]
    report = "fetch(`/saw${location.pathname}/${localStorage.theme}`)"
    leave = ".then(() => { localStorage.clear(); location.href = '/after' })"
    site.serve({"/before": html(f"<script>{report}{leave}</script>")})
    site.serve({"/after": html(f"<script>{report}</script>")})
    ok(org.post("/profiles/browser", json={"url": site.url("/before"), "profileId": profile}))

    def seen():
        return [it.path for it in site.requests if it.path.startswith("/saw")]

    eventually(lambda: len(seen()) == 2)
    assert seen() == ["/saw/before/dark", "/saw/after/undefined"]


def test_a_browser_is_its_openers_alone_and_ends_when_closed_or_forgotten(org, site, stack):
    site.serve({"/": html("One"), "/other": html("Two")})
    assert refusal(
        org.post("/profiles/browser", json={"url": site.url(), "profileId": org.id})
    ) == (400, "invalid_base_profile")
    closed = ok(org.post("/profiles/browser", json={"url": site.url()}))["browserid"]
    assert ok(org.post(f"/profiles/browser/{closed}/ping")) == {"detail": "waiting_for_browser"}
    forgotten = ok(org.post("/profiles/browser", json={"url": site.url()}))["browserid"]
    viewing, server = ready(org, closed), org.server.replace("http", "ws")
    assert all(viewing.values())
    assert refusal(org.new_member(CRAWLER).get(f"/profiles/browser/{closed}")) == (
        404,
        "no_such_browser",
    )
    with pytest.raises(InvalidStatus):
        connect(
            f"{server}{viewing['path']}?password={ready(org, forgotten)['password']}", proxy=None
        )
    ok(org.post(f"/profiles/browser/{closed}/navigate", json={"url": site.url("/other")}))
    eventually(lambda: site.hits("/other"))

    with connect(server + viewing["url"], proxy=None) as socket:
        ok(org.delete(f"/profiles/browser/{closed}"))
        with pytest.raises(ConnectionClosed):
            eventually(lambda: not socket.recv(30))
    with stack.database() as database:
        long_ago = database.orgs.find_one()["created"].replace(year=2000)
        database.runs.update_one({"_id": forgotten}, {"$set": {"details.last_used": long_ago}})
        eventually(lambda: not database.runs.count_documents({"_id": {"$in": [closed, forgotten]}}))
    assert stack.processes(closed) + stack.processes(forgotten) == []
