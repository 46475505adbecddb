"""100 writes in one organisation, at once against in turn; a crawl beside too many writes"""

import asyncio
import os
import time
from collections import Counter, defaultdict
from pathlib import Path
from statistics import median

from benchmarks import endless_site
from benchmarks.measuring import report, spread
from tests.support import writes
from tests.support.client import Client, Org
from tests.support.instance import Instance
from tests.support.waiting import eventually

COUNT, ROUNDS = 100, int(os.environ.get("ROUNDS", 3))
FLOOD_SECONDS = 30
_CLEARING_UP = ["purge_item", "collect_job"]


def run(folder: Path) -> None:
    with Instance(folder, max_scrape_jobs=COUNT) as stack, stack.admin() as admin:
        kinds = os.environ.get("KINDS", ",".join(writes.KINDS)).split(",")
        _compare(stack, admin, kinds, [stack.url])
        with stack.extra_role("api") as second, stack.extra_role("api") as third:
            report("Through three apis:", "")
            servers = [stack.url, second.url, third.url]
            _compare(stack, admin, ["collections", "crawl starts"], servers)
        _flood(stack, admin)


def _compare(stack: Instance, admin: Client, kinds: list[str], servers: list[str]) -> None:
    times: defaultdict[str, list[list[float]]] = defaultdict(list)
    for _ in range(ROUNDS):
        orgs = {at_once: admin.new_org() for at_once in (False, True)}
        for kind in kinds:
            times[kind].append(
                [_time(stack, org, kind, servers, at_once) for at_once, org in orgs.items()]
            )
    for kind, rounds in times.items():
        in_turn, at_once = map(median, zip(*rounds, strict=True))
        ratios = spread([second / first for first, second in rounds], "times")
        report(kind, f"{in_turn:.2f} s in turn, {at_once:.2f} s at once: {ratios}")


def _time(stack: Instance, org: Org, kind: str, servers: list[str], at_once: bool) -> float:
    calls = writes.KINDS[kind](org, COUNT)
    started = time.perf_counter()
    outcomes = writes.send(org, calls, at_once=at_once, servers=servers)
    seconds = time.perf_counter() - started
    assert not (failed := [it for it in outcomes if it.status != 200]), failed[0]
    # What the writes have left for the controller to do must not slow the next ones.
    with stack.database() as database:
        for run in database.runs.find({"active": True}):
            org.post(f"/crawls/{run['_id']}/cancel")
        eventually(lambda: not database.runs.find_one({"needs_controller": True}))
        eventually(lambda: not database.tasks.find_one({"kind": {"$in": _CLEARING_UP}}))
    return seconds


def _flood(stack: Instance, admin: Client) -> None:
    """New collections come half as fast again as they can be made."""
    org = admin.new_org()
    rate = 1.5 * COUNT / _time(stack, org, "collections", [stack.url], at_once=True)
    with endless_site.serving() as site:
        crawl = org.start(f"{site}1000000/0").wait_for_pages(1)
        with stack.database() as database:
            before, started = database.runs.find_one(crawl.id)["sequence"], time.perf_counter()
            answers = asyncio.run(_send_steadily(org, rate))
            commits = database.runs.find_one(crawl.id)["sequence"] - before
            pace = f"the crawl made {commits} commits in {time.perf_counter() - started:.0f} s"
    report(f"{rate:.0f} a second for {FLOOD_SECONDS} s", pace)
    for status, number in Counter(status for status, _ in answers).items():
        waits = [seconds for it, seconds in answers if it == status]
        report(f"  {number} got {status}", f"median {median(waits):.2f} s, most {max(waits):.2f} s")


async def _send_steadily(org: Org, rate: float) -> list[tuple[int, float]]:
    async def send_after(delay: float) -> tuple[int, float]:
        await asyncio.sleep(delay)
        started = time.perf_counter()
        outcome = await writes.send_one(session, org.server, org, writes.new_collection())
        return outcome.status, time.perf_counter() - started

    async with writes.new_session() as session:
        delays = (number / rate for number in range(int(rate * FLOOD_SECONDS)))
        return await asyncio.gather(*map(send_after, delays))
