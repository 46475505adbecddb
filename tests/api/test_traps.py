"""Hints of traps in the queue of a crawl that is allowed to follow them."""

import json
from datetime import UTC, datetime
from itertools import product
from uuid import uuid4

from tests.support.client import ok
from tests.support.reports import assert_adds_up, checked_report, urls_of
from tests.support.site import page

SEEN, NEXT_YEAR = 16, datetime.now(UTC).year + 1
ARTICLES = [f"/article/{number}" for number in range(SEEN + 60)]
MONTHS = [f"/events?month={NEXT_YEAR + n // 12}-{n % 12 + 1:02}" for n in range(SEEN)]
FACETS = [f"/shop?colour={colour}&size={size}" for colour, size in product(range(4), repeat=2)]


def with_new_session():
    return f"/news?PHPSESSID={uuid4().hex}"


def answer(handler):
    """Each page of a trap leads to one more."""
    path, _, query = handler.path.partition("?")
    if path == "/events":
        year, month = map(int, query.removeprefix("month=").split("-"))
        following = f"/events?month={year + month // 12}-{month % 12 + 1:02}"
        return page(following, title=f"Events in {month}/{year}", extra="Nothing is planned.")
    if path == "/shop":
        return page(f"{handler.path}1", title="Shop", extra="A shirt, a hat and a pair of shoes")
    if path == "/news":
        return page(with_new_session(), title="News", extra="The same news")
    return page(title=path, extra=f"A story that is told only at {path}")


def test_traps_are_flagged_a_large_section_is_not_and_the_exclusions_end_them(org, site):
    sessions = [with_new_session() for _ in range(SEEN)]
    first = ["/more", *ARTICLES[:SEEN], *MONTHS, *FACETS, *sessions]
    site.serve({**dict.fromkeys(first, answer), "/": page(*first), "/more": page(*ARTICLES)})
    gate = site.hold("the rest")
    site.fallback = lambda handler: gate.opened.wait() and answer(handler)
    crawl = org.start(site.url(), allowTraps=["."]).wait_for_pages(1 + len(first))
    assert_adds_up(ok(crawl.get("/report")))
    running = ok(crawl.get("/traps"))
    assert running["queued"] == running["examined"] == 60 + 1 + 2 * SEEN
    assert {it["kind"]: (it["confidence"], it["queued"]) for it in running["hints"]} == {
        "calendar": ("likely", 1),
        "facets": ("likely", SEEN),
        "session": ("likely", SEEN),
    }

    # A paused crawl has its text in a WACZ, and no Redis.
    ok(crawl.post("/pause"))
    assert checked_report(crawl.wait("paused"))["total"]["queued"] == running["queued"]
    assert ok(crawl.get("/traps")) == running
    for hint in running["hints"]:
        ok(crawl.post("/exclusions", params={"regex": hint["exclusion"]}))
    assert ok(crawl.get("/traps")) == {"queued": 60, "examined": 60, "hints": [], "leftOut": []}
    gate.release()
    ok(crawl.post("/resume"))
    assert crawl.wait().paths() == sorted({"/", *first, *ARTICLES})
    assert len(urls_of(crawl, reason="excluded")) == 1 + 2 * SEEN
    last = crawl.download().files[-1]
    assert json.loads(last.zip.read("reports/summary.json")) == checked_report(crawl)
