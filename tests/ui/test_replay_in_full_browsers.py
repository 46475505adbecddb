"""Replay in Debian's Chromium and Firefox, whose rules for storage the headless shell lacks."""

import socket
from contextlib import closing
from types import SimpleNamespace
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.full_browsers import (
    NO_THIRD_PARTY_STORAGE,
    PRIVATE,
    full_chromium,
    full_firefox,
)
from tests.support.instance import ADMIN_EMAIL, ADMIN_PASSWORD, Instance
from tests.support.made_documents import line, pdf
from tests.support.site import Reply, Site, page
from tests.support.tls_front import tls_front

pytestmark = pytest.mark.outside

REPORT = pdf(line("The annual report"))
FRONT_PAGE = """<h1>Front page</h1><a id="plain" href="/report.pdf">Plain</a>
<a href="/moved" target="_blank">Redirected</a> <a href="/attached">Attached</a>
<a href="/report.pdf" download>Saved</a>"""
FIREFOX_PRIVATE = {"browser.privatebrowsing.autostart": True}
FIREFOX_NO_THIRD_PARTY_STORAGE = {"network.cookie.cookieBehavior": 1}


def archive_in(org):
    """A published crawl of a site that is switched off."""
    with closing(Site()) as site:
        attachment = {"Content-Disposition": "attachment; filename=report.pdf"}
        routes = {
            "/": page(extra=FRONT_PAGE),
            "/report.pdf": Reply(REPORT, mime="application/pdf"),
            "/moved": Reply(status=302, headers={"Location": "/report.pdf"}),
            "/attached": Reply(REPORT, mime="application/pdf", headers=attachment),
        }
        crawl = org.crawl(url := site.serve(routes))
    collection = org.collect(crawl.id, name="Shown", access="public", allowPublicDownload=False)
    slug = org.info()["slug"]
    player = ok(org.get(f"/collections/{collection}/public/player"))["url"]
    return SimpleNamespace(
        org=org,
        item=f"/orgs/{slug}/items/{crawl.id}?tab=replay",
        collection=f"/orgs/{slug}/collections/{collection}",
        public=f"/explore/{slug}/shown",
        embed=f'<iframe title="Replay" src="{player}#{urlencode({"url": url})}"></iframe>',
    )


@pytest.fixture(scope="module")
def archive(admin):
    with admin.new_org() as org:
        yield archive_in(org)


def log_in(window):
    window.role("textbox", "Email").fill(ADMIN_EMAIL)
    window.page.locator("input[type=password]").fill(ADMIN_PASSWORD)
    window.press("Log in")


def shows_front_page(window):
    expect(window.archived.get_by_role("heading")).to_have_text("Front page")


def replays_in_firefox(firefox, server, archive):
    firefox.go(f"{server}/api/docs")
    firefox.evaluate(f"localStorage.setItem('crawlyard.token', '{archive.org.token}')")
    firefox.go(server + archive.item)
    firefox.sees("Front page", depth=2)
    firefox.evaluate("document.getElementById('plain').click()", depth=2)
    firefox.sees("The annual report", depth=2)


def test_chromium_without_third_party_storage_replays_in_every_view(stack, archive, site):
    with full_chromium(stack.url, NO_THIRD_PARTY_STORAGE) as window:
        visited = []
        window.page.on("framenavigated", lambda it: visited.append(it.url))
        shows_front_page(window.go(stack.url.replace("127.0.0.1", "localhost") + archive.public))
        log_in(window.go(stack.url + archive.item))
        shows_front_page(window)
        assert urlsplit(window.page.url).hostname == "crawlyard.localhost"
        token = window.page.evaluate("localStorage.getItem('crawlyard.token')")
        assert token
        assert not any(token in it for it in visited)
        shows_front_page(window.go(stack.url + archive.collection))

        # The two are now one site, but still neither one origin nor able to become one.
        reach = """() => {
            try { document.domain = "crawlyard.localhost" } catch {}
            try { return top.localStorage.length } catch { return [originAgentCluster, "refused"] }
        }"""
        assert window.page.frames[1].evaluate(reach) == [True, "refused"]

        for link in ("Plain", "Redirected", "Attached", "Saved"):
            window.archived.get_by_role("link", name=link).click()
            expect(window.archived.get_by_text("The annual report")).to_be_visible()
            window.press("Back")

        site.serve({"/": page(extra=archive.embed)})
        window.go(site.url(host="b.test"))
        with window.page.context.expect_page() as opened:
            window.player.get_by_role("link", name="Open the archive in a new tab").click()
        expect(opened.value.frame_locator("iframe").get_by_role("heading")).to_have_text(
            "Front page"
        )
        assert not window.problems


@pytest.mark.parametrize("flags", [[], [PRIVATE]], ids=["default", "private"])
def test_chromium_replays_in_the_ui_and_in_another_sites_page(stack, archive, site, flags):
    with full_chromium(stack.url, *flags) as window:
        log_in(window.go(stack.url + archive.item))
        shows_front_page(window)
        window.archived.get_by_role("link", name="Plain").click()
        expect(window.archived.get_by_text("The annual report")).to_be_visible()
        site.serve({"/": page(extra=archive.embed)})
        shows_front_page(window.go(site.url(host="localhost")))


@pytest.mark.parametrize(
    "preferences",
    [{}, FIREFOX_PRIVATE, FIREFOX_NO_THIRD_PARTY_STORAGE],
    ids=["default", "private", "no third-party storage"],
)
def test_firefox_replays(stack, archive, preferences):
    with full_firefox(preferences) as firefox:
        replays_in_firefox(firefox, stack.url, archive)
        firefox.go(stack.url + archive.public)
        firefox.sees("Front page", depth=2)


def test_both_replay_over_https(tmp_path, authority):
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    names = ("crawl.example.test", "*.replay.example.test", "crawl.elsewhere.test")
    server, replay, elsewhere = (f"https://{it}:{port}" for it in names)
    with (
        Instance(tmp_path, replay_url=replay) as own,
        tls_front(listener, authority.issue_cert(*names), own.url),
        own.admin() as admin,
        admin.new_org() as org,
    ):
        archive = archive_in(org)
        with full_chromium(server, NO_THIRD_PARTY_STORAGE, authority=authority) as window:
            log_in(window.go(server + archive.item))
            shows_front_page(window)
            # An operator may have put the UI on another site than the archives.
            with window.go(elsewhere + archive.public).page.context.expect_page() as opened:
                window.sees("This archive opens in a tab of its own")
                window.check("replay-in-a-tab")
                window.press("Open in a new tab", "link")
            expect(opened.value.frame_locator("iframe").get_by_text("Front page")).to_be_visible()
        local = {"network.dns.localDomains": f"{names[0]},{names[1].replace('*', org.id)}"}
        with full_firefox(local, authority) as firefox:
            replays_in_firefox(firefox, server, archive)
