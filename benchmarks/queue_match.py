"""a regex over a live queue of 1,000,000 URLs, while another client keeps asking"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import quantiles

from benchmarks.measuring import report, spread, timed
from tests.support.client import Crawl, ok
from tests.support.instance import Instance
from tests.support.site import Site

URLS = 1_000_000
PATTERNS = {
    "no match": "/calendar/\\d+",
    "1 in 1,000": "000\\.html$",
    "look-ahead": "/(?!news)\\w+/\\d+/x",
}


def run(folder: Path) -> None:
    site = Site()
    site.fallback = lambda _: site.closing.wait() and None
    with Instance(folder) as stack:
        org = stack.admin().new_org()
        seeds = "".join(f"{site.url()}news/{n % 977}/an-article-{n:07}.html\n" for n in range(URLS))
        started = time.perf_counter()
        file = ok(org.upload_seeds(seeds))
        report("uploading them as a seed file", f"{time.perf_counter() - started:.1f} s")
        started = time.perf_counter()
        crawl = org.start(seedFileId=file["id"], pageLoadTimeout=3600).wait("running", 900)
        report("loading them into ledger and queue", f"{time.perf_counter() - started:.1f} s")

        report("another request, p95 when idle", _p95([timed(crawl.info) for _ in range(200)]))
        for label, regex in PATTERNS.items():
            with ThreadPoolExecutor(1) as pool:
                scans = pool.submit(
                    lambda it=regex: [timed(partial(_match_all, crawl, it)) for _ in range(5)]
                )
                others = []
                while not scans.done():
                    others.append(timed(crawl.info))
                    time.sleep(0.02)
            report(label, f"{spread(scans.result())}; other requests' p95 {_p95(others)}")
    site.close()


def _match_all(crawl: Crawl, regex: str) -> None:
    reply = ok(crawl.get("/queueMatchAll", params={"regex": regex}))
    assert reply["nextOffset"] == -1, "the scan stopped early"
    assert reply["total"] > URLS - 100, reply["total"]


def _p95(seconds: list[float]) -> str:
    return f"{quantiles(seconds, n=20)[-1] * 1000:.0f} ms"
