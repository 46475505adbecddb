"""crawls of 25,000 and of 250,000 small pages, each on a new platform"""

import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks import endless_site
from benchmarks.measuring import Usage, report
from tests.support.instance import Instance
from tests.support.waiting import eventually

SIZES = (25_000, 250_000)


def run(folder: Path) -> None:
    with endless_site.serving() as site:
        small, large = (_crawl(folder / str(it), site, it) for it in SIZES)
    report("time a page, large against small", f"{large / small:.2f}")


def _crawl(folder: Path, site: str, pages: int) -> float:
    with Instance(folder, host_rate=0, host_concurrency=16) as stack, ExitStack() as watching:
        org, controller = stack.admin().new_org(), stack.role("controller")
        parts: dict[str, list[psutil.Process]] = {
            "api": [stack.role("api")],
            "controller, which seals": [controller],
            "MongoDB": stack.processes("/mongod "),
        }
        started = time.perf_counter()
        crawl = org.start(f"{site}{pages}/0").wait_for_pages(1)
        [worker] = stack.workers(crawl.id)
        parts |= {
            "worker and parser": [worker, *worker.children()],
            "Redis": [stack.redis(crawl.id)],
        }
        usages = {name: watching.enter_context(Usage(it.copy)) for name, it in parts.items()}
        done = eventually(lambda: (it := crawl.info())["finished"] and it, 3600, 0.25)
        seconds = time.perf_counter() - started
        assert (done["state"], done["stats"]["done"]) == ("complete", pages), done
        watching.close()
        with stack.database() as database:
            commits = database.runs.find_one(crawl.id)["sequence"]
    report(
        f"{pages} pages, {commits} commits",
        f"{seconds:.0f} s, {seconds / pages * 1000:.2f} ms a page",
    )
    for name, usage in usages.items():
        cpu = usage.cpu_seconds / pages * 1000
        report(f"  {name}", f"{usage.peak_bytes / 1e6:.0f} MB, {cpu:.2f} ms of CPU a page")
    return seconds / pages
