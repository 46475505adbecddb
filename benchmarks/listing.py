"""lists and the stats CSV, with 100,000 crawls in one organisation"""

import random
import time
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from uuid import UUID, uuid4

from benchmarks.measuring import Usage, report, timed
from crawlyard.domain.items.tallies import tally_of
from tests.support.client import CRAWLER, Org, ok
from tests.support.instance import Instance
from tests.support.site import Site, page

CRAWLS = 100_000
SORTS = (
    "started finished fileSize firstSeed reviewStatus qaRunCount lastQAState lastQAStarted "
    "crawlExecSeconds pageCount"
)

_ITEMS = {"pageSize": 25, "sortBy": "started"}
FOR_THE_UI: dict[str, tuple[str, dict[str, str | int]]] = {
    "items, first page": ("/all-crawls", _ITEMS),
    "items, last page": ("/all-crawls", {**_ITEMS, "page": CRAWLS // 25}),
    "items by size": ("/all-crawls", {**_ITEMS, "sortBy": "fileSize"}),
    "items with a tag": ("/all-crawls", {**_ITEMS, "tag": "news"}),
    "tags": ("/all-crawls/tagCounts", {"onlySuccessful": "false"}),
    "names": ("/all-crawls/search-values", {}),
    "dashboard totals": ("/metrics", {}),
    "dashboard chart": ("/metrics/monthly", {}),
}


def run(folder: Path) -> None:
    with Instance(folder) as stack:
        org = stack.admin().new_org()
        filters = _fill(stack, org)
        orders = [{"sortBy": it, "sortDirection": way} for it in SORTS.split() for way in (1, -1)]
        _report_slowest("first 25, slowest of 20 orders", org, orders)
        for label, wanted in filters.items():
            _report_slowest(f"  with {label}", org, [wanted | order for order in orders])

        for label, (path, query) in FOR_THE_UI.items():
            ask = partial(org.get, path, params=query)
            ok(ask())
            report(f"the UI's {label}", f"{median(timed(ask) for _ in range(5)) * 1000:.0f} ms")

        api = stack.role("api")
        before = api.memory_info().rss
        with Usage(lambda: [api]) as usage:
            started = time.perf_counter()
            with org.stream("GET", "/crawls/stats") as reply:
                arrivals = [
                    (time.perf_counter() - started, it.count(b"\n")) for it in reply.iter_raw()
                ]
        assert sum(lines for _, lines in arrivals) == CRAWLS + 1
        first_row = next(at for at, lines in arrivals if lines > 1)
        report("CSV: first row, last row", f"{first_row:.2f} s, {arrivals[-1][0]:.2f} s")
        report("CSV: growth of the api's memory", f"{(usage.peak_bytes - before) / 1e6:.0f} MB")


def _report_slowest(label: str, org: Org, queries: list[dict[str, object]]) -> None:
    def seconds(query: dict[str, object]) -> float:
        ask = partial(org.items, "/crawls", pageSize=25, **query)
        return median(timed(ask) for _ in range(5))

    slowest, query = max(((seconds(query), query) for query in queries), key=lambda it: it[0])
    report(label, f"{slowest * 1000:.0f} ms ({query['sortBy']})")


def _fill(stack: Instance, org: Org) -> dict[str, dict[str, object]]:
    """Varied copies of one real crawl's row. Returns filters that match some of them."""
    site = Site()
    crawl = org.crawl(site.serve({"/": page()}))
    site.close()
    pick = random.Random(1)
    users = [
        UUID(ok(org.new_member(CRAWLER).get(f"{stack.url}/api/users/me"))["id"]) for _ in range(10)
    ]
    workflows = [uuid4() for _ in range(500)]
    with stack.database() as database:
        real = database.items.find_one({"_id": crawl.id})

        def copy(number: int) -> dict[str, object]:
            workflow, started = pick.randrange(500), real["started"] - timedelta(minutes=number)
            return real | {
                "_id": f"manual-{started:%Y%m%d%H%M%S}-{number:06}",
                "workflow_id": workflows[workflow],
                "name": f"Workflow {workflow}",
                "first_seed": f"https://site-{workflow}.test/",
                "user_id": pick.choice(users),
                "tags": pick.sample(["news", "gov", "daily", "art", "local", "test"], 2),
                "state": pick.choices(["complete", "failed", "stopped_by_user"], [90, 5, 5])[0],
                "started": started,
                "finished": started + timedelta(seconds=pick.randrange(5000)),
                "review_status": pick.choice([None, None, 1, 2, 3, 4, 5]),
                **{it: pick.randrange(10**6) for it in ("file_size", "page_count", "exec_seconds")},
            }

        rows = [copy(number) for number in range(1, CRAWLS)]
        database.items.insert_many(rows)
        tallies = {}
        for tally in map(tally_of, rows):
            tallies.setdefault(tally["_id"], tally | {"count": 0})["count"] += 1
        database.item_tallies.insert_many(tallies.values())
        database.orgs.update_one({"_id": UUID(org.id)}, {"$set": {"crawls_listed": CRAWLS}})
        database.client.admin.command("fsync")
    assert ok(org.get("/crawls", params={"pageSize": 1}))["total"] == CRAWLS
    return {
        "one state (90%)": {"state": "complete"},
        "two states (95%)": {"state": "complete,stopped_by_user"},
        "a rare state (5%)": {"state": "failed"},
        "a user (10%)": {"userid": str(users[0])},
        "a workflow (0.2%)": {"cid": str(workflows[0])},
        "a name (0.2%)": {"name": "Workflow 7"},
        "a first seed (0.2%)": {"firstSeed": "https://site-7.test/"},
        "a tag (33%)": {"tags": "news"},
        "both of two tags (7%)": {"tags": ["news", "gov"]},
        "either of two tags (60%)": {"tags": ["news", "gov"], "tagMatch": "or"},
        "a rating (14%)": {"reviewStatus": 5},
        "a state and a user (9%)": {"state": "complete", "userid": str(users[0])},
    }
