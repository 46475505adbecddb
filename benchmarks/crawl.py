"""the Debian documentation on loopback, from "run" to a sealed WACZ, beside other crawlers"""

import shutil
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import Usage, report, spread
from benchmarks.peers import Peers
from tests.support import debian_docs
from tests.support.client import Org, ok
from tests.support.instance import Instance
from tests.support.waiting import eventually

ROUNDS, WIDTH, LEAST_PAGES = 5, 16, 2300


def run(folder: Path) -> None:
    peers = Peers(folder / "peers")
    with Instance(folder, host_rate=0, host_concurrency=WIDTH) as stack:
        org = stack.admin().new_org()

        def peer(script: str, url: str) -> float:
            pages, seconds = peers.run(script, url, WIDTH)
            assert pages > LEAST_PAGES, (script, pages)
            return seconds

        def ours(url: str, scale: int) -> float:
            _, seconds = _crawl(stack, org, _workflow(org, url, scale))
            _tidy(org)
            return seconds

        with debian_docs.serving() as url:
            _wget(url, folder / "wget")  # Fills the site's cache.
            _compare(
                {
                    "wget -r -l inf -p --warc-file": lambda: _wget(url, folder / "wget"),
                    "Scrapy": lambda: peer("with_scrapy", url),
                    "Crawlee": lambda: peer("with_crawlee_over_http", url),
                    "a bare loop": lambda: peer("bare_loop", url),
                },
                partial(ours, url),
            )
            # Apart from the timed rounds, because sampling takes CPU from them.
            crew = partial(stack.role("controller").children, recursive=True)
            with Usage(crew, shared_once=True) as usage:
                pages, _ = _crawl(stack, org, _workflow(org, url, 1))
            _tidy(org)
        per_page = usage.cpu_seconds / pages * 1000
        report(f"worker, parser and Redis, {pages} pages", f"{per_page:.2f} ms of CPU a page")
        report("their peak memory, together", f"{usage.peak_bytes / 1e6:.0f} MB")
        with debian_docs.serving(delay=0.05) as url:
            print("  with 50 ms added to each response:")
            _compare({"Scrapy": lambda: peer("with_scrapy", url)}, partial(ours, url))


def _compare(peers: dict[str, Callable[[], float]], ours: Callable[[int], float]) -> None:
    """In turns, because the machine's speed drifts."""
    own = {f"Crawlyard, scale {it}": partial(ours, it) for it in (1, 2)}
    times = {name: [] for name in own | peers}
    for _ in range(ROUNDS):
        for name, crawl in (own | peers).items():
            times[name].append(crawl())
    best = min(median(times[it]) for it in own)
    for name, seconds in times.items():
        ratio = f"; Crawlyard has {median(seconds) / best:.2f} times its speed"
        report(name, spread(seconds) + ratio * (name in peers))


def _tidy(org: Org) -> None:
    """Search indexes a crawl after it is sealed, which is not to slow the next crawler."""
    eventually(lambda: not ok(org.get("/search", params={"q": ""}))["indexing"], interval=0.5)


def _wget(url: str, folder: Path) -> float:
    folder.mkdir(exist_ok=True)
    options = ["-r", "-l", "inf", "-p", "--warc-file=site"]
    started = time.perf_counter()
    status = subprocess.run([*debian_docs.wget(url), *options, url], cwd=folder).returncode
    seconds = time.perf_counter() - started
    assert status in (0, 8), status  # 8: the documentation has some broken links.
    shutil.rmtree(folder)
    return seconds


def _workflow(org: Org, url: str, scale: int) -> str:
    return str(ok(org.add_workflow(url, config={"renderer": "http"}, scale=scale))["id"])


def _crawl(stack: Instance, org: Org, workflow_id: str) -> tuple[int, float]:
    """Its pages and seconds. Frequent polls would slow it, so its end is read from its row."""
    started, crawl = time.time(), org.run(workflow_id)
    eventually(lambda: crawl.info()["finished"], interval=1)
    with stack.database() as database:
        item = database.items.find_one(crawl.id)
    assert item["state"] == "complete", item
    return item["stats"]["done"], item["finished"].timestamp() - started
