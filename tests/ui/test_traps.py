"""An archivist sees what a finished crawl left out as a trap, and takes it back."""

from playwright.sync_api import expect

from tests.support.client import OWNER
from tests.support.site import Reply, page

ARTICLES = [f"/wiki/{it}" for it in ("Quay", "Pier", "Buoy")]


def test_a_trap_is_listed_and_taken_back(org, site, visit):
    site.serve({it: page(f"{it}?action=history", title=it) for it in ARTICLES})
    site.serve({"/": page(*ARTICLES)})
    site.fallback = Reply('<meta name="robots" content="noindex"><title>History</title>Edits')
    crawl = org.crawl(site.url())
    window = visit(org.new_member(OWNER), f"items/{crawl.id}")
    window.sees("2 URLs. These are histories")
    window.page.get_by_text("Examples", exact=True).click()
    window.check("crawl-traps")
    window.role("button", "Take back", exact=False).click()
    window.sees("Taken back.")
    crawl.wait_for_patch()
    expect(window.page.get_by_text("Left out as traps")).to_have_count(0)
    assert len(crawl.pages()) == 7
