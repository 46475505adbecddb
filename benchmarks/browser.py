"""100 pages of the PostgreSQL manual in 2 tabs, from "run" to a sealed WACZ, beside Crawlee"""

import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import report, spread, timed
from crawlyard.capture.browser.program import browser_spec
from crawlyard.settings import Settings
from tests.support import debian_docs
from tests.support.client import Org
from tests.support.instance import Instance

PAGES, TABS, ROUNDS = 100, 2, 3
HERE = Path(__file__).parent


def run(folder: Path) -> None:
    python = _install_peer(folder / "peer")
    with debian_docs.serving() as site, Instance(folder, host_rate=0, host_concurrency=16) as stack:
        org, url = stack.admin().new_org(), f"{site}postgresql/index.html"
        peer, ours = [], {False: [], True: []}
        for _ in range(ROUNDS):
            peer.append(_crawlee(python, url))
            for screenshots, rates in ours.items():
                rates.append(60 * PAGES / timed(partial(_crawl, org, url, screenshots)))
    report("Crawlee, no archive", spread(peer, "pages a minute"))
    for screenshots, rates in ours.items():
        ratio = f"{median(rates) / median(peer):.2f} times Crawlee's speed"
        label = f"Crawlyard, {'with' if screenshots else 'no'} screenshots"
        report(label, f"{spread(rates, 'pages a minute')}, {ratio}")


def _install_peer(venv: Path) -> Path:
    uv, python = Path(sys.executable).with_name("uv"), venv / "bin/python"
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, venv], check=True)
    options = ["--quiet", "--compile-bytecode", "--python", python]
    subprocess.run(
        [uv, "pip", "install", *options, "-r", HERE.parent / "requirements/peers.txt"], check=True
    )
    return python


def _crawlee(python: Path, url: str) -> float:
    arguments = [url, str(PAGES), str(TABS), browser_spec(Settings()).program]
    said = subprocess.check_output(
        [python, HERE / "peers/with_crawlee.py", *arguments], text=True, cwd=python.parent
    )
    pages, seconds = map(float, said.split()[-2:])
    assert pages >= PAGES, said
    return 60 * pages / seconds


def _crawl(org: Org, url: str, screenshots: bool) -> None:
    crawl = org.crawl(url, renderer="browser", limit=PAGES, workers=TABS, screenshots=screenshots)
    assert crawl.info()["stats"]["done"] == PAGES
