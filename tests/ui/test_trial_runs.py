import re

from playwright.sync_api import expect

from tests.support.client import CRAWLER
from tests.support.site import page


def serve(site):
    site.fallback = page()
    site.serve({"/": page("/about", "/old/a", "/old/b", "http://b.test/")})
    return f"a.test:{site.port}/old/*", rf"^https?://a\.test:{site.port}/old/"


def test_a_pattern_from_a_trial_is_excluded_in_the_form_with_one_click(org, site, visit):
    pattern, exclusion = serve(site)
    window = visit(org.new_member(CRAWLER), "workflows/new")
    window.press("Start a trial run")
    window.sees("Enter a web address")
    window.fill(Seeds=site.url())
    window.press("Start a trial run")
    expect(window.role("table", "By pattern")).to_contain_text(pattern, timeout=120_000)
    window.sees("followed every link in scope, and found 4 pages")
    window.press(f"Exclude {pattern}")
    expect(window.role("textbox", "Patterns to exclude")).to_have_value(exclusion)
    window.check("workflow-trial")
    assert org.items("/crawlconfigs") == []


def test_the_quick_start_crawls_without_what_its_trial_excluded(org, site, visit):
    pattern, exclusion = serve(site)
    window = visit(org.new_member(CRAWLER), "")
    window.fill(Address_to_archive=site.url())
    window.press("Trial run")
    expect(window.role("table", "By pattern")).to_contain_text(pattern, timeout=120_000)
    window.press(f"Exclude {pattern}")
    window.check("dashboard-trial")
    window.press("Start the real crawl")
    window.page.wait_for_url(re.compile("/items/."))
    [crawl] = org.items("/crawls")
    assert org.workflow(crawl["cid"])["config"]["exclude"] == [exclusion]
