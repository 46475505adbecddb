"""The forms do what was meant, however people type, click and move about."""

import re
from datetime import UTC, datetime
from uuid import UUID

from playwright.sync_api import expect

from tests.support.client import CRAWLER, ok
from tests.support.made_archives import record
from tests.support.site import page


def test_the_quick_start_stays_in_its_section_and_makes_one_workflow(org, site, visit):
    links = page("/docs/a", "/docs-old", "/blog")
    site.serve(dict.fromkeys(["/docs", "/docs/a", "/docs-old", "/blog"], links))
    ok(org.upload_seeds("http://a.test/"))
    org.set_quotas(storageQuota=1, maxExecMinutesPerMonth=10)
    window = visit(org.new_member(CRAWLER), "")
    window.fill(Address_to_archive=site.url("/docs"))
    window.sees(f"Crawls every linked page under a.test:{site.port}/docs/")
    window.press("Start crawl")
    window.sees("storage is used up")
    org.set_quotas(storageQuota=0, maxExecMinutesPerMonth=1)
    window.page.reload()
    window.role("button", "Start crawl").dblclick()
    window.page.wait_for_url(re.compile("/items/."))
    expect(window.role("status", "State")).to_have_text("Complete")
    (crawl,) = org.items("/crawls")
    assert len(org.items("/crawlconfigs")) == 1
    pages = org.items(f"/crawls/{crawl['id']}/pages")
    assert {it["url"] for it in pages} == {site.url("/docs"), site.url("/docs/a")}

    org.set_quotas(maxExecMinutesPerMonth=600, giftedExecMinutes=5)
    window.go("")
    expect(window.role("region", "Crawl minutes this month")).to_contain_text("of 605 min")
    expect(window.role("textbox", "Address to archive")).to_have_value("")


def test_a_half_filled_form_comes_back_and_its_numbers_are_read_or_refused(org, visit):
    window = visit(org.new_member(CRAWLER), "workflows/new")
    window.fill(Seeds="https://ann:s3cr@t@a.test/@ann\nbo:s3cr@b.test\nc.test:81/@c", Name="Half")
    window.choose("Run", "Every day")
    for place, zone in {
        "Mumbai": "Asia/Kolkata",
        "beijing": "Asia/Shanghai",
        "Kyiv": "Europe/Kyiv",
        "Denmark": "Europe/Copenhagen",
        "sao paulo": "America/Sao Paulo",
        "Seattle": "America/Los Angeles",
        "Munich": "Europe/Berlin",
    }.items():
        window.role("combobox", "Time zone").fill(place)
        expect(window.role("option").first).to_have_accessible_name(zone)
    window.press("Europe/Berlin", "option")
    window.press("Limits")
    for typed, problem in {
        "1.000": "can be read in two ways",
        "1,5": "Enter only a number",
        "-5": "cannot be negative",
        "1e3": "Enter only a number",
        "0.5": "Enter a whole number",
    }.items():
        window.fill(Page_limit=typed)
        window.press("Save")
        expect(window.role("alert").last).to_contain_text(re.compile(f"Page limit: .*{problem}"))
    window.role("textbox", "Time limit in minutes").press_sequentially("1.5")
    window.fill(Size_limit_in_GB="1 000")

    window.press("Dashboard", "link")
    window.page.go_back()
    window.page.reload()
    assert "s3cr" not in window.page.evaluate("JSON.stringify(localStorage)")
    seeds = "https://a.test/@ann\nb.test\nc.test:81/@c"
    expect(window.role("textbox", "Seeds")).to_have_value(seeds)
    window.sees("Passwords in addresses were not kept")
    window.press("Save")
    expect(window.role("textbox", "Page limit")).to_have_value("0.5")
    window.check("workflow-form-restored")
    window.role("textbox", "Page limit").clear()
    window.role("textbox", "Page limit").press_sequentially("1,000")
    window.role("button", "Save").evaluate("it => { it.click(); it.click(); }")
    window.sees("No crawls yet")
    (saved,) = (org.workflow(it["id"]) for it in org.items("/crawlconfigs"))
    wanted = {"name": "Half", "crawlTimeout": 90, "maxCrawlSize": 10**12}
    assert saved.items() >= (wanted | {"scheduleTimezone": "Europe/Berlin"}).items()
    assert saved["config"]["limit"] == 1000

    window.go("workflows/new")
    expect(window.role("textbox", "Name")).to_have_value("")
    window.fill(Name="Another", Patterns_to_exclude="old")
    window.page.reload()
    window.press("Discard")
    expect(window.role("textbox", "Patterns to exclude")).to_have_value("")
    assert "Another" not in window.page.evaluate("JSON.stringify(localStorage)")


def test_a_skipped_run_is_listed_with_its_reason(org, site, stack, visit):
    gate = site.hold("/")
    crawl = org.start(site.serve({"/": page()}), workflow={"schedule": "@yearly"})
    with stack.database() as database:
        due = {"$set": {"next_run": datetime.now(UTC)}}
        database.workflows.update_one({"_id": UUID(crawl.workflow_id)}, due)
    window = visit(org, f"workflows/{crawl.workflow_id}")
    window.sees("was skipped, because the workflow's last crawl was still running")
    window.role("link", "Watch the crawl").wait_for()
    window.check("workflow-skipped")
    gate.release()


def test_replay_gives_the_date_of_the_capture_that_a_link_leads_to(org, visit):
    first = record("http://a.test/", b"<title>One</title><a href=/later>Later</a>")
    date = {"WARC-Date": "2026-03-04T05:06:07Z"}
    later = record("http://a.test/later", b"<title>Two</title>Spring", fields=date)
    item = ok(org.upload(first + later, "dates.warc"))["id"]
    window = visit(org, f"items/{item}?tab=replay&url=http://a.test/&ts=20260102030405")
    expect(window.role("region", "Pages")).to_contain_text("4 Mar 2026, 05:06")
    window.sees("Captured 2 Jan 2026, 03:04")
    window.archived.get_by_text("Later").click()
    window.sees("Captured 4 Mar 2026, 05:06")
    window.check("replay-dates")
