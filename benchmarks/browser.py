"""100 pages of the PostgreSQL manual in 2 tabs, from "run" to a sealed WACZ, beside Crawlee"""

from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import report, spread, timed
from benchmarks.peers import Peers
from crawlyard.capture.browser.program import browser_spec
from crawlyard.settings import Settings
from tests.support import debian_docs
from tests.support.client import Org
from tests.support.instance import Instance

PAGES, TABS, ROUNDS = 100, 2, 3


def run(folder: Path) -> None:
    peers = Peers(folder / "peer")
    with debian_docs.serving() as site, Instance(folder, host_rate=0, host_concurrency=16) as stack:
        org, url = stack.admin().new_org(), f"{site}postgresql/index.html"
        peer, ours = [], {False: [], True: []}
        for _ in range(ROUNDS):
            peer.append(_crawlee(peers, url))
            for screenshots, rates in ours.items():
                rates.append(60 * PAGES / timed(partial(_crawl, org, url, screenshots)))
    report("Crawlee, no archive", spread(peer, "pages a minute"))
    for screenshots, rates in ours.items():
        ratio = f"{median(rates) / median(peer):.2f} times Crawlee's speed"
        label = f"Crawlyard, {'with' if screenshots else 'no'} screenshots"
        report(label, f"{spread(rates, 'pages a minute')}, {ratio}")


def _crawlee(peers: Peers, url: str) -> float:
    pages, seconds = peers.run("with_crawlee", url, PAGES, TABS, browser_spec(Settings()).program)
    assert pages >= PAGES, pages
    return 60 * pages / seconds


def _crawl(org: Org, url: str, screenshots: bool) -> None:
    crawl = org.crawl(url, renderer="browser", limit=PAGES, workers=TABS, screenshots=screenshots)
    assert crawl.info()["stats"]["done"] == PAGES
