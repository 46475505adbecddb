"""An archived page runs its scripts, so it must be kept from logins and from other archives."""

import json
from urllib.parse import parse_qs, urlsplit
from uuid import uuid4

import httpx
from playwright.sync_api import expect

from tests.support.client import ok, refusal
from tests.support.foreign_archives import wacz
from tests.support.made_documents import line, pdf
from tests.support.site import Reply, page

# It is handed the real window, as if it had got round all that replay rewrites.
PRYING = """<h1>Hostile</h1><script>
window.pry = async (real, other) => {
  const above = real["t" + "op"], player = above[0];
  const attempt = async (it) => { try { return String(await it()); } catch { return "refused"; } };
  const read = (url) => attempt(async () => (await player.fetch(url)).text());
  return {
    player: await attempt(() => player.document.querySelector("iframe").title),
    storage: await attempt(() => JSON.stringify(player.localStorage) + player.document.cookie),
    databases: await attempt(async () => (await player.indexedDB.databases()).map((it) => it.name)),
    token: await attempt(() => above.localStorage.getItem("crawlyard.token")),
    app: await attempt(() => above.document.title),
    api: await read("/api/settings"),
    other: await read(other),
  };
};
</script>"""


def player_of(crawl):
    """Its host, and the signed path of the archive."""
    parts = urlsplit(ok(crawl.org.get(f"/all-crawls/{crawl.id}/player"))["url"])
    return parts.netloc, parse_qs(parts.query)["source"][0]


def test_an_archived_script_reads_neither_the_token_nor_another_orgs_replay(
    admin, org, site, visit, stack
):
    site.serve({"/secret": page(extra="<h1>Confidential")})
    with admin.new_org() as victim:
        secret = victim.crawl(site.url("/secret"))
        their_host, their_source = player_of(secret)
        window = visit(victim, f"items/{secret.id}?tab=replay")
    expect(window.archived.get_by_role("heading")).to_have_text("Confidential")
    theirs = window.page.frames[-1].url
    their_database = "db:" + theirs.split("/w/")[1].split("/")[0]

    site.serve({"/": page(extra=PRYING)})
    hostile = org.crawl(site.url())
    # In the same browser, while the other archive is open, and logged in to both.
    beside = window.beside(f"/orgs/{org.info()['slug']}/items/{hostile.id}?tab=replay")
    expect(beside.archived.get_by_role("heading")).to_have_text("Hostile")
    found = beside.page.frames[-1].evaluate("other => pry(window, other)", theirs)

    assert found["player"] == "Archived page", "the script has the run of its own origin"
    assert "db:" in found["databases"]
    assert their_database not in found["databases"]
    assert {found[it] for it in ("token", "app", "api", "other")} == {"refused"}
    assert admin.token not in json.dumps(found)

    def status(host, path):
        return httpx.get(
            stack.url + path, headers={"Host": host}, trust_env=False, timeout=120
        ).status_code

    host, source = player_of(hostile)
    assert [status(host, it) for it in (source, "/replay/")] == [200, 200]
    assert status(their_host, their_source) == 200
    for path in (their_source, "/", "/login", "/api/settings", "/metrics"):
        assert status(host, path) == 404, path
    assert status(host, source.replace(hostile.id, secret.id)) == 403
    assert status(urlsplit(stack.url).netloc, "/replay/") == 404


def test_a_visitor_who_may_not_download_reads_pages_and_pdfs(org, site, visit):
    report = Reply(pdf(line("The annual report")), mime="application/pdf")
    crawl = org.crawl(site.serve({"/": page("/report.pdf"), "/report.pdf": report}))
    org.collect(crawl.id, name="Shown", access="unlisted", allowPublicDownload=False)
    window = visit(path=f"/explore/{org.info()['slug']}/shown")
    window.archived.get_by_role("link").click()
    expect(window.archived.get_by_text("The annual report")).to_be_visible()


def test_a_single_origin_serves_only_the_organisation_that_was_first(admin, stack, monkeypatch):
    monkeypatch.setitem(stack.settings, "replay_url", f"https://{(host := f'{uuid4()}.test')}")
    with stack.extra_role("api") as api, admin.new_org() as first, admin.new_org() as second:
        items = {it: ok(it.upload(wacz("otter")))["id"] for it in (first, second)}

        def player(org, server=api.url):
            return org.get(f"{server}/api/orgs/{org.id}/all-crawls/{items[org]}/player")

        def status(org):
            """Of a link that is sound, because the api with a wildcard gave it."""
            [source] = parse_qs(urlsplit(ok(player(org, stack.url))["url"]).query)["source"]
            return org.get(api.url + source, headers={"Host": host}).status_code

        assert status(first) == 404
        assert ok(player(first))["url"].startswith(f"https://{host}/replay/")
        assert refusal(player(second)) == (409, "replay_origin_taken")
        assert "CRAWLYARD_REPLAY_URL" in player(second).json()["message"]
        assert [status(first), status(second)] == [200, 404]


def test_a_login_is_handed_over_only_for_its_ticket(admin, anonymous):
    ticket = ok(admin.post("/auth/handover"))
    assert admin.token not in ticket["ticket"]
    assert ok(anonymous.post("/auth/handover/redeem", json=ticket)) == {"token": admin.token}
    forged = anonymous.post("/auth/handover/redeem", json={"ticket": "é" + ticket["ticket"][1:]})
    assert refusal(forged) == (400, "invalid_ticket")
    assert anonymous.post("/auth/handover").status_code == 401


def test_the_app_and_the_api_reference_load_only_their_own_scripts(visit, anonymous, stack):
    policy = anonymous.get(f"{stack.url}/login").headers["Content-Security-Policy"]
    assert "script-src 'self';" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    visit(path="/api/docs").sees("live control")
