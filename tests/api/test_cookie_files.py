"""Login profiles that are made from the cookie files of other programs."""

import json
import secrets
import subprocess
from uuid import UUID

import pytest
from playwright.sync_api import sync_playwright

from crawlyard.capture.cookie_file import MAX_FILE_BYTES, read_cookie_file
from crawlyard.protocol.sessions import Cookie
from tests.support.client import ok, refusal
from tests.support.site import Reply, page


class Club:
    """Its front page shows whose login is used. A new login ends the one before."""

    def __init__(self, site):
        self.token = None
        self._site = site
        site.serve({"/login": self._login, "/": self._front})

    def _login(self, _):
        self.token = secrets.token_hex(12)
        return Reply(headers={"Set-Cookie": f"id={self.token}; HttpOnly; Path=/"})

    def _front(self, request):
        is_member = request.headers.get("Cookie") == f"id={self.token}"
        return page(title="Member" if is_member else "Guest")

    def file_from_curl(self):
        alias = f"a.test:{self._site.port}:127.0.0.1"
        command = ["curl", "-qsc-", "--noproxy", "*", "--resolve", alias, self._site.url("/login")]
        return subprocess.run(command, capture_output=True, check=True).stdout


def import_file(org, content, name="Member"):
    return org.post("/profiles/cookies", params={"name": name}, content=content)


def test_a_file_from_curl_logs_a_crawl_in_and_another_replaces_it(org, site, stack):
    club = Club(site)
    added = ok(import_file(org, club.file_from_curl()))
    assert added["cookies"] == {"kept": 1, "expired": 0, "unusable": 0}
    first_token, path = club.token, f"/profiles/{added['id']}"
    crawl = org.crawl(site.url(), workflow={"profileid": added["id"]})
    assert [it["title"] for it in crawl.pages()] == ["Member"]

    ok(org.put(f"{path}/cookies", content=club.file_from_curl()))
    assert [it["title"] for it in org.run(crawl.workflow_id).wait().pages()] == ["Member"]
    profile = ok(org.get(path))
    assert (profile["name"], profile["origins"]) == ("Member", ["https://a.test"])
    assert profile["resource"]["size"] == org.info()["bytesStoredProfiles"]
    with stack.database() as database:
        assert database.profiles.find_one({"_id": UUID(added["id"])})["version"] == 2
        stored = str(database.profile_logins.find_one({"_id": UUID(added["id"])}))
    everything = stored + json.dumps(profile) + org.get("/audit-log").text + stack.output
    assert first_token not in everything
    assert club.token not in everything


def test_playwrights_storage_state_brings_its_local_storage(org, site):
    with sync_playwright() as playwright:
        stored = [{"origin": site.url(""), "localStorage": [{"name": "who", "value": "Zoë"}]}]
        visitor = playwright.request.new_context(storage_state={"cookies": [], "origins": stored})
        state = visitor.storage_state()
    profile = ok(import_file(org, json.dumps(state)))["id"]
    site.serve({"/": page(extra="<script>document.title = localStorage.who</script>")})
    crawl = org.crawl(site.url(), renderer="browser", workflow={"profileid": profile})
    assert [it["title"] for it in crawl.pages()] == ["Zoë"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "#HttpOnly_.a.test\tTRUE\t/in\tTRUE\t0\tid\t1",
            Cookie("id", "1", ".a.test", "/in", secure=True, http_only=True),
        ),
        ("127.0.0.1:8000\tFALSE\t/\tFALSE\t0\tid\ta b=", Cookie("id", "a b=", "127.0.0.1")),
        ("localhost.local\tFALSE\t/\tFALSE\t\tid", Cookie("id", "", "localhost")),
        (".intranet  TRUE  /  FALSE  0  id  1", Cookie("id", "1", "intranet")),
        (
            """[{"domain": ".bücher.test", "hostOnly": false, "httpOnly": true, "name": "id",
            "path": "/", "sameSite": "no_restriction", "secure": true, "session": true,
            "storeId": null, "value": "1"}]""",
            Cookie("id", "1", ".xn--bcher-kva.test", "/", None, True, True, "None"),
        ),
        (
            """[{"domain": "a.test", "name": "id", "value": "1", "expires": -1, "sameSite": "None"},
            {"domain": "a.test", "name": "old", "value": "1", "expirationDate": 1000.5},
            {"domain": ".github.io", "name": "wide", "value": "1"},
            {"domain": "a.test", "name": "split", "value": "1\\r\\nHost: b.test"}]""",
            Cookie("id", "1", "a.test"),
        ),
    ],
)
def test_each_writers_way_of_putting_a_cookie_is_read(text, expected):
    for data in (text.encode(), f"{text}\r\n".encode("utf-16")):
        assert read_cookie_file(data).login.cookies == [expected]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("# Netscape HTTP Cookie File\n", (400, "no_cookies")),
        ("[]", (400, "no_cookies")),
        (".co.uk\tTRUE\t/\tFALSE\t0\tid\thush", (400, "no_cookies")),
        ("a.test\tFALSE\t/\tFALSE\t1000\tid\thush", (400, "cookies_expired")),
        ("id=hush; theme=dark", (400, "invalid_cookie_file")),
        ('[{"name": "id", "value": "hush"}]', (400, "invalid_cookie_file")),
        ('[{"name": "id", "value": "hush', (400, "invalid_cookie_file")),
        pytest.param("hush" * (MAX_FILE_BYTES // 4 + 1), (413, "cookie_file_too_large"), id="size"),
        pytest.param(
            "".join(f"{it}.test\tFALSE\t/\tFALSE\t0\tid\thush\n" for it in range(501)),
            (413, "cookie_file_too_large"),
            id="domains",
        ),
    ],
)
def test_a_file_without_a_login_is_refused_and_not_quoted(org, content, expected):
    reply = import_file(org, content)
    assert refusal(reply) == expected
    assert "hush" not in reply.text
    assert org.items("/profiles") == []
