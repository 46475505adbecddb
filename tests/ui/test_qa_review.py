import re

from playwright.sync_api import expect

from tests.support.client import CRAWLER, VIEWER
from tests.support.modern_site import html
from tests.support.site import page

# What these write is there at capture, and missing in replay.
LOSING = "<script>if (!('_wb_wombat' in window)) document.write(`{}`)</script>"
NOTE = "<b>The colours</b> are lost"


def test_a_crawl_is_checked_reviewed_from_the_keyboard_and_rated(org, site, visit):
    hours = "<h1>Opening hours</h1><p>Monday to Friday</p>"
    style = LOSING.format("<style>body { background: #06c }</style>")
    words = LOSING.format("<p>Closed on bank holidays</p>")
    site.serve({"/": page("/unstyled", "/wordless", title="Front")})
    site.serve({"/unstyled": html(hours + style, "Unstyled <i>")})
    site.serve({"/wordless": html(hours + words, "Wordless")})
    crawl = org.crawl(site.url(), renderer="auto", workflow={"name": "Town library"})
    window = visit(org.new_member(CRAWLER), f"items/{crawl.id}?tab=qa")
    window.sees("This crawl has not been checked")
    window.check("qa-empty")
    window.press("Start QA")
    expect(window.role("region", "QA run")).to_contain_text("Complete")
    titles = window.role("table", "Scored pages").get_by_role("link")
    expect(titles).to_have_text(["Unstyled <i>", "Wordless", "Front"])
    expect(window.role("region", "Screenshot match")).to_contain_text("Under 50%: 1")
    expect(window.role("img", f"Thumbnail of {site.url('/unstyled')}")).to_have_js_property(
        "naturalWidth", 640
    )
    window.check("qa")

    def reviewing(title):
        expect(window.role("heading", title)).to_be_visible()
        expect(window.role("group", "Review")).to_have_attribute("aria-busy", "false")

    keys = window.page.keyboard
    window.press("Review pages", "link")
    reviewing("Unstyled <i>")
    for side in ("As captured", "In replay"):
        expect(window.role("img", side)).to_have_js_property("naturalWidth", 1920)
    keys.press("n")
    keys.type(f"{NOTE}\n")
    expect(window.role("textbox", "New note")).to_have_value("")
    window.sees(NOTE)
    keys.press("r")
    reviewing("Wordless")
    window.sees("Lost in replay: Closed on bank holidays")
    window.check("qa-review")
    keys.press("k")
    reviewing("Unstyled <i>")
    window.page.reload()
    expect(window.role("region", "Page under review")).to_contain_text("Rejected")
    replay = re.compile(rf"/items/{crawl.id}\?tab=replay&url=.*unstyled&ts=")
    expect(window.role("link", "Open in replay")).to_have_attribute("href", replay)

    # Here each verdict takes its page out of the list, and none may be skipped for that.
    window.choose("Show", "With no verdict")
    reviewing("Wordless")
    keys.press("a")
    reviewing("Front")
    window.sees("captured without a browser")
    keys.press("a")
    window.sees("That was the last page of this list.")
    window.sees("2 approved, 1 rejected and 0 to go")
    reviewing("Front")
    expect(window.role("region", "Page under review")).to_contain_text("Approved")
    keys.press("c")
    window.sees("1 approved, 1 rejected and 1 to go")
    window.press("Fair")
    window.sees("Rated fair.")
    assert crawl.info()["reviewStatus"] == 3
    assert {
        it["title"]: (it["approved"], [note["text"] for note in it["notes"]])
        for it in crawl.pages()
    } == {"Unstyled <i>": (False, [NOTE]), "Wordless": (True, []), "Front": (None, [])}

    viewer = visit(org.new_member(VIEWER), f"items/{crawl.id}?tab=qa")
    expect(viewer.role("region", "Overall rating")).to_contain_text("Fair")
    viewer.sees("Under 50%: 1")
    expect(viewer.role("tabpanel").get_by_role("button")).to_have_count(0)


def test_the_review_says_what_a_reader_cannot_do(org, site, visit):
    site.serve({"/": html("""<h1>Prices</h1><button onclick="fetch('/trade')">Trade</button>""")})
    crawl = org.crawl(site.url(), renderer="browser", behaviors="autoscroll")
    crawl.run_qa()
    window = visit(org.new_member(CRAWLER), f"items/{crawl.id}?tab=qa")
    window.press("Review pages", "link")
    expect(window.role("region", "Broken in replay")).to_contain_text(
        f"{site.url('/trade')}: It is not in the archive, and “Trade” needs it."
    )
    window.check("qa-faults")
