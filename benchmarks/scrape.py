"""a warm scrape, alone and beside a batch; and the Debian documentation crawled to markdown"""

import time
from contextlib import suppress
from pathlib import Path
from statistics import median, quantiles

import psutil

from benchmarks.measuring import report, timed
from tests.support import debian_docs
from tests.support.client import ok
from tests.support.instance import Instance
from tests.support.sdk import Scraping, article
from tests.support.site import Site

SCRAPES, BATCH_URLS = 300, 2000
ROLES = ("api", "controller", "scraper")


def run(folder: Path) -> None:
    with Instance(folder, host_rate=0) as stack:
        scraping = Scraping(stack.admin().new_org())
        _beside_a_batch(scraping)
        _crawl_to_markdown(stack, scraping)


def _beside_a_batch(scraping: Scraping) -> None:
    site = Site()
    site.fallback = article("A small page", "/a", "/b")

    def one() -> float:
        return timed(lambda: ok(scraping.http.post("/v2/scrape", json={"url": site.url()}))) * 1000

    idle = [one() for _ in range(SCRAPES + 20)][20:]
    urls = [site.url(f"/{number}") for number in range(BATCH_URLS)]
    job = ok(scraping.http.post("/v2/batch/scrape", json={"urls": urls}))["url"]
    while not site.hits("/0"):
        time.sleep(0.05)
    busy = []
    while _progress(scraping, job)["completed"] < BATCH_URLS:
        busy += [one() for _ in range(10)]
    site.close()
    idle_p95, busy_p95 = (quantiles(it, n=20)[-1] for it in (idle, busy))
    report(f"idle, {len(idle)} scrapes", f"median {median(idle):.1f} ms, p95 {idle_p95:.1f} ms")
    report(
        f"beside a batch of {BATCH_URLS}, {len(busy)} scrapes",
        f"median {median(busy):.1f} ms, p95 {busy_p95:.1f} ms, {busy_p95 / idle_p95:.1f} of idle",
    )


def _crawl_to_markdown(stack: Instance, scraping: Scraping) -> None:
    with debian_docs.serving() as url:
        before, started = _cpu_by_part(stack), time.perf_counter()
        job = ok(scraping.http.post("/v2/crawl", json={"url": url}))["url"]
        while (progress := _progress(scraping, job))["status"] == "scraping":
            time.sleep(0.5)
        seconds, after = time.perf_counter() - started, _cpu_by_part(stack)
    pages = progress["completed"]
    report(f"crawl to markdown, {pages} pages", f"{seconds:.1f} s, {progress['status']}")
    for part, cpu in after.items():
        report(f"  CPU a page: {part}", f"{(cpu - before[part]) / pages * 1000:.1f} ms")


def _progress(scraping: Scraping, job: str) -> dict:
    return ok(scraping.http.get(job, params={"skip": 10**9}))


def _cpu_by_part(stack: Instance) -> dict[str, float]:
    """Each with its descendants, living or ended."""

    def of_tree(root: psutil.Process) -> float:
        seconds = 0.0
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                seconds += sum(process.cpu_times()[:4])
        return seconds

    parts = {name: stack.role(name) for name in ROLES}
    parts |= {"MongoDB": stack.processes("/mongod ")[0], "S3": stack.processes("/garage -c")[0]}
    parts |= {"search": stack.role("search"), "all": psutil.Process(stack.process.pid)}
    return {name: of_tree(process) for name, process in parts.items()}
