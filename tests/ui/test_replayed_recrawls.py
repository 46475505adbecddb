"""The player shows each deduplicated crawl as it was: alone, in a collection, and to visitors."""

from datetime import datetime

import pytest
from playwright.sync_api import expect

from tests.support.client import ok
from tests.support.recrawls import Changing, article, delete, workflow_of
from tests.support.site import Reply


@pytest.mark.outside
def test_an_unchanged_page_has_the_date_and_the_resources_of_its_own_crawl(org, site, visit):
    clock = "<script>document.write(`<time>${Date.now()}</time>`)</script>"
    front = article("front", extra=f'<link rel="stylesheet" href="/s.css"><h1>Otters</h1>{clock}')
    served, crawls = Changing(site, {"/": front}), {}
    workflow = workflow_of(org, site.url())
    for colour in ("rgb(0, 0, 1)", "rgb(0, 0, 2)", "rgb(0, 0, 3)"):
        served.replies["/s.css"] = Reply(f"h1 {{ color: {colour} }}", mime="text/css")
        site.delay = 1.1  # The player's clock counts in seconds.
        crawls[colour] = org.run(workflow).wait()
    window = visit()

    def assert_shown(player_path, colour):
        player, ts = ok(org.get(player_path))["url"], crawls[colour].pages()[0]["ts"]
        for _ in range(2):  # The second time, the player answers from what it remembers.
            window.page.goto("about:blank")
            window.go(f"{player}#url={site.url()}&ts={ts}")
            shown = window.page.frame_locator("iframe")
            expect(shown.locator("h1")).to_have_css("color", colour)
            assert int(shown.locator("time").inner_text()) / 1000 >= int(
                datetime.fromisoformat(ts).timestamp()
            )

    collection = org.collect(*(it.id for it in crawls.values()), access="public")
    for colour in reversed(crawls):
        assert_shown(f"/collections/{collection}/player", colour)
    delete(crawls.pop("rgb(0, 0, 1)"))
    for colour, crawl in crawls.items():
        assert_shown(f"/all-crawls/{crawl.id}/player", colour)
        assert_shown(f"/collections/{collection}/public/player", colour)
