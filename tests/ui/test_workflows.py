import re

from playwright.sync_api import expect

from tests.support.client import CRAWLER, VIEWER, ok
from tests.support.site import page

SEED = "http://a.test/docs/"


def test_an_empty_organisation_is_one_click_from_a_running_crawl(org, site, visit):
    site.serve({"/": page()})
    gate = site.hold("/")
    org.set_quotas(storageQuota=10**6, maxExecMinutesPerMonth=600)
    defaults = {"exclude": ["private"], "dedupeCollId": org.collect()}
    ok(org.post("/defaults/crawling", json=defaults))
    window = visit(org.new_member(CRAWLER), "")
    window.fill(Address_to_archive="no address")
    window.press("Start crawl")
    window.sees("Enter a web address")
    window.check("dashboard-empty")
    window.fill(Address_to_archive=f"a.test:{site.port}")
    window.press("Start crawl")
    window.page.wait_for_url(re.compile("/items/."))
    (crawl,) = org.items("/crawls")
    assert crawl["id"] in window.page.url
    config = org.workflow(crawl["cid"])["config"]
    assert (config["exclude"], config["dedupe"]) == (["private"], "workflow")

    window.press("Dashboard", "link")
    running = window.role("region", "Running crawls")
    expect(running).to_contain_text(f"a.test:{site.port}")
    window.check("dashboard-running")
    gate.release()
    expect(window.role("table", "Latest items")).to_contain_text("Complete")
    expect(running).to_contain_text("Nothing is being crawled")
    expect(window.role("region", "Storage")).to_contain_text(re.compile("kB of 1 MB"))
    window.role("region", "Minutes by month").wait_for()
    window.check("dashboard")


def test_the_form_says_what_a_crawl_would_do(org, visit):
    window = visit(org.new_member(CRAWLER), "workflows/new")
    window.fill(Seeds="a.test/docs/\nsome <b>words\nhttps://a.test/docs/")
    window.sees("1 seed, 1 line left out, 1 duplicate, 1 repaired")
    expect(window.role("table", "Notes on lines")).to_contain_text("some <b>words")
    window.sees("Crawls every linked page under a.test/docs/.")
    window.role("textbox", "Would this page be crawled?").fill("a.test/old/1")
    window.sees("It is outside the scope.")
    window.choose("Pages to crawl", "The whole site")
    window.sees("It would be crawled")
    window.fill(Patterns_to_exclude="(")
    window.sees("A pattern to exclude is not valid")
    window.fill(Patterns_to_exclude="/old/")
    window.sees("It matches the exclusion /old/")

    window.choose("Run", "Every month")
    window.fill(Time="08:30")
    window.role("combobox", "Time zone").fill("Tokyo")
    window.press("Asia/Tokyo", "option")
    expect(window.role("list", "Next runs").get_by_text("08:30")).to_have_count(5)
    window.press("Limits")
    window.fill(Size_limit_in_GB="0.5")
    window.press("Browser")
    window.choose("Pages are loaded", "Without a browser")
    window.press("Login and identity")
    window.fill(Language_to_ask_for="Danish")
    window.press("Login and identity")
    window.press("Save")
    window.sees("Use a language code")
    window.check("workflow-form")
    window.fill(Language_to_ask_for="da", Sign_of_being_logged_in="#me", Actions_to_allow="(")
    window.press("Save")
    expect(window.role("textbox", "Actions to allow")).to_have_attribute("aria-invalid", "true")
    window.fill(Actions_to_allow="/export")
    window.press("Save")
    window.sees("No crawls yet")
    saved = org.workflow(org.items("/crawlconfigs")[0]["id"])
    wanted = {"name": "a.test/docs", "firstSeed": "https://a.test/docs/", "maxCrawlSize": 5 * 10**8}
    wanted |= {"schedule": "30 8 1 * *", "scheduleTimezone": "Asia/Tokyo"}
    assert saved.items() >= wanted.items()
    config = {"scopeType": "host", "exclude": ["/old/"], "lang": "da", "renderer": "http"}
    config |= {"loggedInCheck": "#me", "allowActions": ["/export"]}
    assert saved["config"].items() >= config.items()
    window.press("Settings", "tab")
    window.sees("At 08:30, on day 1 of the month (Asia/Tokyo)")
    window.sees("#me")
    window.sees("/export")
    window.check("workflow-settings")

    window.press("More actions")
    window.press("Duplicate", "menuitem")
    file = {"name": "sites.csv", "mimeType": "text/csv", "buffer": b"URL,Title\nb.test,B\nc.test,C"}
    window.page.locator("input[type=file]").set_input_files(file)
    window.sees("2 seeds, 1 line left out, 2 repaired")
    window.press("Save")
    window.press("Seeds", "tab")
    window.sees("https://c.test/")
    window.press("More actions")
    window.press("Delete", "menuitem")
    window.press("Delete workflow")
    window.role("table", "Workflows").wait_for()
    assert [it["id"] for it in org.items("/crawlconfigs")] == [saved["id"]]


def test_an_edit_keeps_what_the_form_does_not_show_and_a_viewer_only_looks(org, site, visit):
    seed = {"url": site.serve({"/": page()}), "depth": 3}
    hidden = {"sessionPool": {"size": 7}, "proxyRotation": "random", "clickSelector": "b"}
    shown = {"exclude": ["kept", "dropped here", "dropped there"], "pageLoadTimeout": 9}
    fields = {"name": "Parish news", "tags": ["local"], "crawlTimeout": 100, "schedule": "@yearly"}
    cid = ok(
        org.add_workflow(seed, config=hidden | shown, crawlFilenameTemplate="x.wacz", **fields)
    )["id"]
    ok(org.add_workflow(SEED, name="Other"))
    window = visit(org.new_member(CRAWLER), f"workflows/{cid}/edit")
    window.fill(Seeds=f"{seed['url']}\n{site.url(host='b.test')}")
    window.press("Limits")
    window.fill(Page_limit="5", Patterns_to_exclude="kept\ndropped there\ntyped")
    window.press("Browser")
    window.role("textbox", "Longest wait for a page, in seconds").clear()
    meanwhile = {"exclude": ["kept", "dropped here", "meanwhile"], "depth": 4}
    ok(org.patch(f"/crawlconfigs/{cid}", json={"config": meanwhile}))
    before = org.workflow(cid)
    window.press("Save")
    window.press("Revisions", "tab")
    window.sees("Page limit: None (now 5 pages)")
    window.sees(f"Seeds since added: {site.url(host='b.test')}")
    window.check("workflow-revisions")
    after = org.workflow(cid)
    changed = {name for name in after if after[name] != before[name]}
    assert changed - {"modified", "modifiedBy", "modifiedByName"} == {"rev", "config", "seedCount"}
    edited = {"limit": 5, "exclude": ["kept", "typed", "meanwhile"], "pageLoadTimeout": None}
    assert after["config"] == before["config"] | edited
    assert [it["depth"] for it in org.items(f"/crawlconfigs/{cid}/seeds")] == [3, None]

    window.go("workflows")
    window.press("Run Parish news")
    window.sees("Complete")
    window.check("workflows")

    window = visit(org.new_member(VIEWER), "workflows?q=parish")
    expect(window.role("row")).to_have_count(2)
    controls = window.page.locator("main").locator("a, button")
    changing = controls.filter(has_text=re.compile("^(Run|Edit|New|Start crawl|Save)"))
    expect(changing).to_have_count(0)
    window.press("Parish news", "link")
    expect(window.role("table", "Crawls")).to_contain_text("Complete")
    expect(changing.or_(window.role("button", "More actions"))).to_have_count(0)
    window.check("workflow")
    window.press("Dashboard", "link")
    window.role("region", "Pages by month").wait_for()
    expect(changing).to_have_count(0)
    window.go(f"workflows/{cid}/edit").sees("Your role does not allow this")
