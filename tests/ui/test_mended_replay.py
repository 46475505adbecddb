"""In replay, a link from a page of the crawl leads to what a patch has captured."""

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.site import Reply, page

LINKED = ("/broken", "/edited", "/item?id=1", "/item?id=2", "/fine")


def style(colour):
    return Reply(f"h1 {{ color: {colour} }}", mime="text/css")


def script(name):
    return Reply(f"document.body.append('{name} ran. ')", mime="text/javascript")


def cut_short(handler):
    handler.begin("text/javascript", 500)
    handler.wfile.write(b"docu")


def headed(text):
    links = "".join(f'<a href="{it}">{it}</a> ' for it in ("/", *LINKED))
    scripts = '<script src="/lost.js"></script><script src="/cut.js"></script>'
    return page(extra=f'<link rel="stylesheet" href="/s.css"><h1>{text}</h1>{links}{scripts}')


@pytest.mark.outside
def test_links_lead_to_the_patch_in_a_crawl_its_upload_and_a_public_collection(org, site, visit):
    site.serve({it: headed(f"Old {it}") for it in ("/", "/edited", "/item?id=1", "/fine")})
    site.serve({"/s.css": style("red"), "/cut.js": cut_short})
    crawl = org.crawl(site.url(), exclude="id=2")
    run = crawl.run_qa()
    site.serve({it: headed("Of another crawl") for it in ("/", *LINKED)})
    between = org.crawl(site.url())
    crawl.patch("failed", urls=[site.url(host="unknown.test")])  # Its file has only a report.

    site.serve({it: headed(f"New {it}") for it in LINKED} | {"/fine": Reply("Closed", 403)})
    site.serve({"/s.css": style("blue"), "/lost.js": script("Lost"), "/cut.js": script("Cut")})
    crawl.patch(urls=[site.url(it) for it in LINKED if it != "/item?id=1"])
    scored = {it["url"] for it in ok(crawl.get(f"/qa/{run}/pages"))["items"]}
    assert scored == {site.url(it) for it in ("/", "/item?id=1", "/fine")}
    counts = ok(
        crawl.get(
            f"/qa/{run}/stats", params={"textThresholds": "0.5", "screenshotThresholds": "0.5"}
        )
    )
    assert sum(it["count"] for it in counts["textMatch"] if it["lowerBoundary"] != "No data") == 3

    collection = org.collect(crawl.id, between.id, access="public")
    upload = ok(org.upload(crawl.get("/download").content))["id"]
    players = [
        ok(org.get(f"/all-crawls/{crawl.id}/player"))["url"],
        ok(org.get(f"/all-crawls/{upload}/player"))["url"],
        ok(org.get(f"/collections/{collection}/public/player"))["url"],
    ]
    window = visit()
    for player in players:
        window.go(f"{player}#url={site.url()}&ts={crawl.pages()[0]['ts']}")
        shown = window.page.frame_locator("iframe")
        for path, age, colour in [
            ("/broken", "New", "rgb(0, 0, 255)"),
            ("/edited", "New", "rgb(0, 0, 255)"),
            ("/item?id=2", "New", "rgb(0, 0, 255)"),
            ("/item?id=1", "Old", "rgb(255, 0, 0)"),
        ]:
            for link, heading in (("/", "Old /"), (path, f"{age} {path}"), ("/fine", "Old /fine")):
                shown.get_by_role("link", name=link, exact=True).click()
                expect(shown.locator("h1")).to_have_text(heading)
                expect(shown.locator("body")).to_contain_text("Lost ran. Cut ran.")
                if link == path:
                    expect(shown.locator("h1")).to_have_css("color", colour)
