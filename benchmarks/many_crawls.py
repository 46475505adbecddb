"""twenty crawls in five organisations at once, each of its own host at 10 pages a second"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks import endless_site
from benchmarks.measuring import cpu_used, report, timed
from tests.support.client import Crawl, ok
from tests.support.instance import Instance
from tests.support.waiting import eventually

ORGS, EACH, PAGES = 5, 4, 2000
READS = ("/crawls", "/crawls/{}", "/crawls/{}/pages?pageSize=25", "/crawlconfigs")
PHASE_SECONDS = 90
"""Long enough for every worker to start, and to get past its first minute of quick commits."""


def run(folder: Path) -> None:
    settings = {"host_rate": 10, "host_aliases": "*=127.0.0.1"}
    with endless_site.serving() as site, Instance(folder, **settings) as stack:
        orgs = [stack.admin().new_org() for _ in range(ORGS)]
        started = time.perf_counter()
        with _costs(stack, "starting"):
            crawls = [
                org.start(f"{site.replace('127.0.0.1', f'site{number}.test')}{PAGES}/0")
                for number, org in enumerate(orgs * EACH)
            ]
            starting = _read_for_a_phase(crawls)
        with _costs(stack, "steady"):
            steady = _read_for_a_phase(crawls)
        for crawl in crawls:
            done = eventually(lambda: (it := crawl.info())["finished"] and it, 600, 1)  # noqa: B023
            assert (done["state"], done["pageCount"]) == ("complete", PAGES)
        report(f"{len(crawls)} crawls of {PAGES} pages", f"{time.perf_counter() - started:.0f} s")
    for name, times in {"starting": starting, "steady": steady, "both": starting + steady}.items():
        p95 = quantiles(times, n=20)[-1]
        report(f"API, {name}, {len(times)} reads", f"median {median(times):.0f}, p95 {p95:.0f} ms")


def _read_for_a_phase(crawls: list[Crawl]) -> list[float]:
    """Four requests, then a second's rest."""
    times, turns, end = [], cycle(crawls), time.monotonic() + PHASE_SECONDS
    while time.monotonic() < end:
        crawl = next(turns)
        for path in (it.format(crawl.id) for it in READS):
            times.append(timed(lambda: ok(crawl.org.get(path))) * 1000)  # noqa: B023
        time.sleep(1)
    return times


@contextmanager
def _costs(stack: Instance, phase: str) -> Iterator[None]:
    """All of each server's CPU time, so heartbeats and reads count towards the commits."""
    servers = {
        "api": stack.role("api"),
        "controller": stack.role("controller"),
        "MongoDB": stack.processes("/mongod ")[0],
        "S3": stack.processes("/garage -c")[0],
    }
    before = {name: cpu_used(it) for name, it in servers.items()}
    earlier, started = _commits(stack), time.perf_counter()
    psutil.cpu_percent()
    yield
    commits, seconds = _commits(stack) - earlier, time.perf_counter() - started
    report(f"{phase}: {commits} commits in {seconds:.0f} s", f"cores {psutil.cpu_percent()}% busy")
    for name, server in servers.items():
        used = (cpu_used(server) - before[name]) * 1000
        rate = used / seconds / (ORGS * EACH)
        report(f"  {name}", f"{used / commits:.0f} ms of CPU a commit, {rate:.1f} a worker-second")


def _commits(stack: Instance) -> int:
    with stack.database() as database:
        return sum(it["sequence"] for it in database.runs.find())
