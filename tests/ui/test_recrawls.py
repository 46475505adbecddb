import re
import secrets

from playwright.sync_api import expect

from tests.support.client import VIEWER, ok
from tests.support.site import Reply, image, page

CHOICE = "Unchanged content"


def save(org, window):
    window.press("Save")
    window.page.wait_for_url(re.compile(r"/workflows/[\da-f-]{36}$"))
    return org.workflow(window.page.url.rpartition("/")[2])


def test_a_new_workflow_stores_unchanged_content_once_and_others_keep_their_choice(org, visit):
    window = visit(org, "workflows/new")
    window.fill(Seeds="http://a.test/")
    window.check("recrawl-form")
    assert save(org, window)["config"]["dedupe"] == "workflow"
    window.press("Settings", "tab")
    window.sees("Stored once for the workflow")
    window.check("recrawl-settings")

    by_api = ok(org.add_workflow("http://a.test/"))["id"]
    assert save(org, window.go(f"workflows/new?copy={by_api}"))["config"]["dedupe"] == "off"
    window.go(f"workflows/{by_api}/edit")
    expect(window.role("combobox", CHOICE)).to_have_value("Stored again by every crawl")
    window.choose(CHOICE, "Stored once for the organisation")
    assert save(org, window)["config"]["dedupe"] == "org"


def test_the_organisations_defaults_and_a_collection_set_by_the_api_are_kept(org, visit):
    def add(choice=None):
        window.go("workflows/new").fill(Seeds="http://a.test/")
        if choice:
            window.choose(CHOICE, choice)
        return save(org, window)

    collection = org.collect()
    ok(org.post("/defaults/crawling", json={"dedupe": "off", "dedupeCollId": collection}))
    window = visit(org)
    assert add("Stored once for the workflow")["dedupeCollId"] is None
    added = add()
    assert (added["config"]["dedupe"], added["dedupeCollId"]) == ("off", collection)

    ok(org.post("/defaults/crawling", json={"dedupeCollId": None}))
    for path in (f"workflows/{added['id']}/edit", f"workflows/new?copy={added['id']}"):
        window.go(path).fill(Name=path)
        expect(window.role("textbox", CHOICE)).to_have_value("Stored once for a collection")
        assert save(org, window)["dedupeCollId"] == collection


def test_a_recrawl_shows_what_it_saved_and_how_a_page_has_changed(org, site, visit):
    def serve(words):
        site.serve({"/": page(title="News", extra=f'<p>{words}</p><img src="/logo.png">')})

    site.serve({"/logo.png": image(secrets.token_hex(100_000))})
    serve("Old line")
    first = org.crawl(site.url(), dedupe="workflow", workflow={"name": "The river"})
    site.serve({"/": Reply("Not now", 400)})
    org.run(first.workflow_id).wait("failed")
    serve("New line")
    last = org.run(first.workflow_id).wait()

    window = visit(org, f"workflows/{first.workflow_id}")
    expect(window.role("table", "Crawls")).to_contain_text(re.compile(r"1\d\d kB saved"))
    window.check("recrawl-list")
    window.go(f"items/{first.id}").press("Actions for The river")
    window.press("Delete", "menuitem")
    expect(window.role("dialog")).to_contain_text("reused by 1 other crawl and will be kept")
    window.check("recrawl-delete")

    window = visit(org.new_member(VIEWER), f"items/{last.id}")
    sizes = r"Stored[\d.]+ kBSaved1\d\d kBDownload1\d\d kBUnchanged responses1 of \d"
    expect(window.role("region", "Size")).to_contain_text(re.compile(sizes))
    expect(window.role("region", "Details")).to_contain_text("Stored once for the workflow")
    window.check("recrawl-overview")

    window.press("Replay", "tab")
    expect(window.archived.get_by_text("New line")).to_be_visible()
    window.check("recrawl-replay")
    window.press("History of this page", "link")
    rows = window.role("table", "Captures").locator("tbody tr")
    expect(rows).to_contain_text(["Changed", "Failed", "First"])
    window.check("page-history")
    window.press("What changed")
    expect(window.role("dialog")).to_contain_text(re.compile("Removed: Old line.*Added: New line"))
    window.check("page-history-diff")
    window.page.keyboard.press("Escape")
    window.press("Only this workflow's crawls", "switch")
    window.page.wait_for_url(re.compile(f"cid={first.workflow_id}"))
    rows.last.get_by_role("link").first.click()
    expect(window.archived.get_by_text("Old line")).to_be_visible()
