"""twenty crawls in five organisations at once, each of its own host at 10 pages a second"""

import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks import endless_site
from benchmarks.measuring import report, timed
from tests.support.client import Crawl, ok
from tests.support.instance import Instance

ORGS, EACH, PAGES = 5, 4, 600
READS = ("/crawls", "/crawls/{}", "/crawls/{}/pages?pageSize=25", "/crawlconfigs")


def run(folder: Path) -> None:
    settings = {"host_rate": 10, "host_aliases": "*=127.0.0.1"}
    with endless_site.serving() as site, Instance(folder, **settings) as stack:
        orgs = [stack.admin().new_org() for _ in range(ORGS)]
        servers = {
            "api": stack.role("api"),
            "controller": stack.role("controller"),
            "MongoDB": stack.processes("/mongod ")[0],
            "S3": stack.processes("/garage -c")[0],
        }
        started, before = time.perf_counter(), _cpu(servers.values())
        crawls = [
            org.start(f"{site.replace('127.0.0.1', f'site{number}.test')}{PAGES}/0")
            for number, org in enumerate(orgs * EACH)
        ]
        times = _read_until_done(crawls)
        seconds, after = time.perf_counter() - started, _cpu(servers.values())
        assert {(it.info()["state"], it.info()["pageCount"]) for it in crawls} == {
            ("complete", PAGES)
        }
        with stack.database() as database:
            commits = sum(it["sequence"] for it in database.runs.find())
    report(f"{len(crawls)} crawls of {PAGES} pages, {commits} commits", f"{seconds:.0f} s")
    p95 = quantiles(times, n=20)[-1]
    report(
        f"the API meanwhile, {len(times)} reads", f"median {median(times):.0f} ms, p95 {p95:.0f} ms"
    )
    for name, first, last in zip(servers, before, after, strict=True):
        share = (last - first) / seconds / len(crawls) * 1000
        report(f"  {name}", f"{share:.1f} ms of CPU a second for each worker")


def _read_until_done(crawls: list[Crawl]) -> list[float]:
    """Four requests a second."""
    times, running = [], list(crawls)
    while running:
        crawl, replies = running.pop(0), []
        for path in (it.format(crawl.id) for it in READS):
            times.append(timed(lambda: replies.append(ok(crawl.org.get(path)))) * 1000)  # noqa: B023
        if not replies[1]["finished"]:
            running.append(crawl)
            time.sleep(1)
    return times


def _cpu(processes: Iterable[psutil.Process]) -> list[float]:
    return [sum(it.cpu_times()[:2]) for it in processes]
