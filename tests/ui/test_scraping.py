import json
import re

from playwright.sync_api import expect

from tests.support.client import Crawl, ok
from tests.support.sdk import Scraping, article
from tests.support.site import Reply, come_back_later

MARKUP = '<pre>&lt;img src="/api/planted"&gt;</pre><img alt="Otter" src="/otter.png">'


def saved(window, button):
    with window.page.expect_download() as download:
        window.press(button)
    return download.value.path().read_text()


def test_a_scrape_is_shown_as_text_with_code_that_does_the_same(org, site, visit, monkeypatch):
    site.serve({"/": article("Otters", "/next", extra=MARKUP), "/gone": Reply("Gone", 410)})
    window = visit(org, "scrape")
    for url, words in ((org.server, "never crawled"), (site.url("/gone"), "410")):
        window.fill(URL=url)
        window.press("Scrape")
        expect(window.role("alert")).to_contain_text(words)

    window.fill(URL=site.url())
    window.press("Screenshot", "checkbox")
    window.press("Scrape")
    expect(window.role("textbox", "Markdown")).to_have_value(re.compile("# Otters.*<img", re.S))
    expect(window.page.locator("main img")).to_have_count(0)
    window.check("scrape")
    markdown = saved(window, f"Download a.test-{site.port}.md")
    window.press("Screenshot", "tab")
    expect(window.page.locator("main img")).not_to_have_js_property("naturalWidth", 0)

    window.press("Screenshot", "checkbox")
    window.press("Never", "radio")
    monkeypatch.setenv("CRAWLYARD_TOKEN", Scraping(org).key)
    exec(window.role("textbox", "Python").input_value(), made := {})
    assert made["page"].markdown == markdown

    window.press("Archive the page", "checkbox")
    window.press("Scrape")
    expect(window.role("link", "Replay the archived capture")).to_be_visible()
    window.check("archived scrape")
    exec(window.role("textbox", "Python").input_value(), made)
    assert made["page"]["markdown"] == markdown
    window.press("Replay the archived capture", "link")
    window.sees("It is kept, and does not expire")
    window.page.goto(made["page"]["metadata"]["captureUrl"])
    expect(window.replayed().get_by_role("heading", name="Otters")).to_be_visible()


def test_a_jobs_crawl_is_steered_read_as_markdown_and_kept(org, site, visit):
    site.serve({"/": article("Otters", "/next", "/later"), "/next": article("Herons")})
    site.serve({"/later": come_back_later()})
    job = Scraping(org).sync.start_crawl(site.url())
    window = visit(org, f"items/{job.id}?tab=queue")
    window.sees("some time after it ends")
    Crawl(org, job.id).wait_for_pages(2)
    window.press("Stop")
    window.press("Stop crawl")
    window.sees(re.compile(r"is deleted, on \d"))

    window.press("Markdown", "tab")
    window.role("button", "Herons", exact=False).click()
    expect(window.role("textbox", "Markdown")).to_have_value(re.compile("^# Herons"))
    window.check("markdown")
    lines = saved(window, "All pages as JSON Lines").splitlines()
    assert json.loads(lines[0])["markdown"].startswith("# Otters")
    window.press("Keep")
    window.sees("does not expire")
    assert ok(org.get(f"/crawls/{job.id}/job"))["kept"]
