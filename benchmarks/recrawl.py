"""the Debian documentation behind nginx, crawled again and again without a change"""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.measuring import Usage, report, spread
from tests.support import debian_docs, static_nginx
from tests.support.client import Crawl, Org, ok
from tests.support.instance import Instance
from tests.support.recrawls import workflow_of
from tests.support.waiting import eventually
from tests.support.web_ui import Browser

CRAWLS, ROUNDS, BROWSER_PAGES = int(os.environ.get("CRAWLS", 50)), 5, 100
TIMED_ROUNDS = 11
"""The two times are close, and single crawls vary by more than they differ."""


@dataclass
class Measured:
    crawl: Crawl
    seconds: float
    stored: int
    received: int


def run(folder: Path) -> None:
    (folder / "site").mkdir()
    serving = static_nginx.serving(folder / "site", debian_docs.INDEX, debian_docs.folders())
    with serving as site, Instance(folder, host_rate=0, host_concurrency=16) as stack:
        _over_http(stack, site)
        _in_the_browser(stack, site)
        _many_times(stack, site)


def _over_http(stack: Instance, site: static_nginx.Served) -> None:
    """In turns, because the machine's speed drifts."""
    plain, firsts, seconds = [], [], []
    for _ in range(TIMED_ROUNDS):
        org = stack.admin().new_org()
        plain.append(_crawl(stack, site, org, workflow_of(org, site.url, "off")))
        workflow = workflow_of(org, site.url)
        firsts.append(_crawl(stack, site, org, workflow))
        seconds.append(_crawl(stack, site, org, workflow))
    first, second = firsts[-1], seconds[-1]
    print(f"  over HTTP, {first.crawl.info()['stats']['done']} pages:")
    report("stored, first crawl against dedupe off", _share(first.stored, plain[-1].stored))
    report("stored, recrawl against first", _share(second.stored, first.stored))
    report("received, recrawl against first", _share(second.received, first.received))
    for name, crawls in (("dedupe off", plain), ("first crawl", firsts), ("recrawl", seconds)):
        report(f"time, {name}", spread([it.seconds for it in crawls]))
    ratios = [b.seconds / a.seconds for a, b in zip(firsts, seconds, strict=True)]
    report("time, each recrawl against its first", spread(ratios, "times"))


def _in_the_browser(stack: Instance, site: static_nginx.Served) -> None:
    print(f"  in the browser, the first {BROWSER_PAGES} pages that each manual links to:")
    for name in debian_docs.PACKAGES:
        org, url = stack.admin().new_org(), f"{site.url}{name}/index.html"
        workflow = workflow_of(org, url, renderer="browser", limit=BROWSER_PAGES)
        first, second = (_crawl(stack, site, org, workflow) for _ in range(2))
        report(f"stored, {name}", _share(second.stored, first.stored))


def _many_times(stack: Instance, site: static_nginx.Served) -> None:
    """The first five recrawls against the last five."""
    org = stack.admin().new_org()
    workflow = workflow_of(org, site.url)
    _crawl(stack, site, org, workflow)
    controller = stack.role("controller")
    crawls, peaks = [], []
    for _ in range(CRAWLS):
        # Search is left out: it indexes each crawl, whether that is deduplicated or not.
        with Usage(lambda: [stack.role("api"), controller, *controller.children(True)]) as usage:
            crawls.append(_crawl(stack, site, org, workflow))
        peaks.append(usage.peak_bytes / 1e6)
    print(f"  {CRAWLS} recrawls, while their memory is sampled:")
    for name, part in (("first", slice(ROUNDS)), ("last", slice(-ROUNDS, None))):
        report(f"time, {name} {ROUNDS}", spread([it.seconds for it in crawls[part]]))
        report(f"memory of api, controller and worker, {name} {ROUNDS}", spread(peaks[part], "MB"))
        report(f"stored, {name} {ROUNDS}", spread([it.stored / 1e6 for it in crawls[part]], "MB"))
    with Browser() as browser:
        opened = [
            [_open_replay(browser, it.crawl, f"{site.url}python/index.html") for it in pair]
            for pair in zip(crawls[:ROUNDS], crawls[-ROUNDS:], strict=True)
        ]
    for name, times in zip(("first", "last"), zip(*opened, strict=True), strict=True):
        report(f"replay shows a page, {name} {ROUNDS}", spread(times))


def _open_replay(browser: Browser, crawl: Crawl, url: str) -> float:
    """In a new browser profile, from the player's address to the page's heading."""
    player = ok(crawl.org.get(f"/all-crawls/{crawl.id}/player"))["url"]
    page = browser.window(crawl.org.server).page
    started = time.perf_counter()
    page.goto(f"{player}#url={url}")
    heading = page.frame_locator("iframe").locator("h1").first
    while not heading.count():
        page.wait_for_timeout(10)
    seconds = time.perf_counter() - started
    expect(heading).to_contain_text("Python")
    page.context.close()
    return seconds


def _crawl(stack: Instance, site: static_nginx.Served, org: Org, workflow_id: str) -> Measured:
    """Frequent polls would slow it, so its end is read from its row."""
    sent, stored = site.bytes_sent(), sum(stack.stored_objects(org.id).values())
    started, crawl = time.time(), org.run(workflow_id)
    eventually(lambda: crawl.info()["finished"], 900, interval=1)
    with stack.database() as database:
        item = database.items.find_one(crawl.id)
    assert item["state"] == "complete", item
    # Search indexes a crawl after it is sealed, which is not to slow the next one.
    eventually(lambda: not ok(org.get("/search", params={"q": ""}))["indexing"], interval=0.5)
    stored = sum(stack.stored_objects(org.id).values()) - stored
    assert stored == item["file_size"]
    seconds = item["finished"].timestamp() - started
    return Measured(crawl, seconds, stored, site.bytes_sent() - sent)


def _share(part: int, whole: int) -> str:
    return f"{part / 1e6:.2f} of {whole / 1e6:.2f} MB, {part / whole:.1%}"
