"""A crawl from its start to its replay, as an admin would steer it."""

from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support.archives import Wacz
from tests.support.client import OWNER, PASSWORD, VIEWER
from tests.support.site import come_back_later, page

MARKUP = "<img src=x onerror=alert(1)>"
FAR_AHEAD = datetime.now(UTC).year + 4
MONTHS = [f"/events?month={FAR_AHEAD + n // 12}-{n % 12 + 1:02}" for n in range(60)]


def test_log_in_crawl_exclude_live_and_replay(org, site, visit):
    escaped = MARKUP.replace("<", "&lt;")
    site.serve({"/": page("/story", "/gone", *MONTHS, "/late", title=escaped, extra="<h1>Front")})
    site.serve({"/story": page("/never-linked-in-scope", title="A story", extra="<h1>Once")})
    site.serve({"/late": come_back_later()})
    gates = [site.hold(path) for path in MONTHS]
    member = org.new_member(OWNER)
    window = visit(path="/")
    window.fill(Email=member.email, Password=PASSWORD)
    window.press("Log in")
    window.press("Archived items", "link")
    window.sees("Nothing is archived yet")

    crawl = org.start(site.url(), exclude=["never"], workflow={"name": "The parish"})
    window.page.reload()
    window.press("The parish", "link")
    window.sees(MARKUP)
    window.sees("trap: an endless calendar")
    window.check("crawl-running")

    window.press("Review the exclusion", "link")
    window.sees("queued URLs.")
    window.role("searchbox", "Regular expression").fill("(unclosed")
    expect(window.role("button", "Exclude")).to_be_disabled()
    expect(window.role("searchbox")).to_have_attribute("aria-invalid", "true")
    window.role("searchbox", "Regular expression").fill("month=2034")
    window.sees("Matches 12 of")
    window.role("switch").click(force=True)
    expect(window.page.locator("mark")).to_have_count(12)
    window.check("crawl-queue")
    window.press("Exclude")
    window.role("button", "Remove the exclusion month=2034").wait_for()
    assert not [url for url in crawl.queue()["results"] if "month=2034" in url]

    window.press("Replay", "tab")
    expect(window.archived.get_by_role("heading")).to_have_text("Front")
    with window.page.expect_download() as download:
        window.press("Download so far")
    assert site.url() in {it["url"] for it in Wacz(download.value.path().read_bytes()).pages}

    for gate in gates:
        gate.release()
    crawl.wait_for_pages(3 + 24)
    window.press("Pause")
    window.press("Resume")
    state = window.role("status", "State")
    expect(state).to_have_text("Running")
    window.press("Stop")
    window.press("Stop crawl")
    expect(state).to_have_text("Stopped")
    # Replay, open all the while, has moved on from the snapshot to the sealed files.
    window.role("button", MONTHS[0], exact=False).click()
    expect(window.archived.locator("title")).to_have_js_property("text", "Not found")
    assert not [asked for asked in site.requests if "2034" in asked.path]

    window.press("Errors and log", "tab")
    window.page.get_by_text("Errors", exact=True).click()
    window.sees(site.url("/gone"))
    window.check("crawl-log")

    # The site is not asked again, and a viewer may replay too.
    asked = len(site.requests)
    window = visit(org.new_member(VIEWER), f"items/{crawl.id}")
    window.sees("First pages")
    expect(window.role("button", "Actions for The parish")).to_have_count(0)
    window.check("crawl-finished")
    window.press("Replay", "tab")
    window.archived.get_by_role("link").first.click()
    expect(window.role("textbox", "Archived address")).to_have_value(site.url("/story"))
    window.page.reload()
    expect(window.archived.get_by_role("heading")).to_have_text("Once")
    window.check("replay")
    window.archived.get_by_role("link").click()
    expect(window.player.get_by_role("status")).to_contain_text("This page is not archived.")
    window.check("replay-missing")
    window.press("Back")
    expect(window.archived.get_by_role("heading")).to_have_text("Once")
    assert len(site.requests) == asked
