from playwright.sync_api import expect

from tests.support.site import image, page


def test_a_crawl_with_gaps_is_not_shown_as_complete_until_they_are_mended(org, site, visit):
    site.serve({"/": page("/flaky", "/about", "/last", extra='<img src="/logo.png">')})
    site.serve({it: page(title=it) for it in ("/about", "/last")})
    org.crawl(site.url(), limit=3, workflow={"name": "The river"})
    site.serve({"/flaky": page(title="Mended"), "/logo.png": image()})

    window = visit(org, "items")
    expect(window.role("table", "Archived items")).to_contain_text("Has gaps")
    window.press("3 concerns")
    expect(window.role("dialog")).to_contain_text("1 page did not load. HTTP status 404.")
    window.check("concerns-in-list")
    window.page.keyboard.press("Escape")

    window.press("The river", "link")
    concerns = window.role("region", "This crawl is not whole")
    expect(concerns).to_contain_text(site.url("/last"))
    expect(window.role("region", "Summary")).to_contain_text("Pages2Did not load1")
    window.check("concerns")
    concerns.get_by_role("button", name="Retry failed").first.click()
    expect(concerns.get_by_role("listitem")).to_have_count(1)
    window.press("Add the missed pages")
    expect(window.role("status", "State")).to_have_text("Complete")
    expect(concerns).to_have_count(0)
