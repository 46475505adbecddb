"""the Debian documentation on loopback, from "run" to a sealed WACZ, beside wget"""

import shutil
import subprocess
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.measuring import Usage, report, spread, timed
from tests.support import debian_docs
from tests.support.client import Org, ok
from tests.support.instance import Instance

ROUNDS = 5


def run(folder: Path) -> None:
    with debian_docs.serving() as url, Instance(folder, host_rate=0, host_concurrency=16) as stack:
        org = stack.admin().new_org()
        _wget(url, folder / "wget")  # Fills the site's cache.
        peer, ours = [], {1: [], 2: []}
        for _ in range(ROUNDS):
            peer.append(timed(partial(_wget, url, folder / "wget")))
            shutil.rmtree(folder / "wget")
            for scale, times in ours.items():
                times.append(timed(partial(_crawl, org, _workflow(org, url, scale))))
        report("wget -r -l inf -p --warc-file", spread(peer))
        for scale, times in ours.items():
            ratio = median(peer) / median(times)
            report(f"Crawlyard, scale {scale}", f"{spread(times)}, {ratio:.2f} times wget's speed")

        # Apart from the timed rounds, because sampling takes CPU from them.
        with Usage(partial(stack.role("controller").children, recursive=True)) as usage:
            pages = _crawl(org, _workflow(org, url, 1))
        per_page = usage.cpu_seconds / pages * 1000
        report(f"worker, parser and Redis, {pages} pages", f"{per_page:.2f} ms of CPU a page")
        report("their peak memory, together", f"{usage.peak_bytes / 1e6:.0f} MB")


def _wget(url: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    options = ["-r", "-l", "inf", "-p", "--warc-file=site"]
    status = subprocess.run([*debian_docs.wget(url), *options, url], cwd=folder).returncode
    assert status in (0, 8), status  # 8: the documentation has some broken links.


def _workflow(org: Org, url: str, scale: int) -> str:
    return str(ok(org.add_workflow(url, config={"renderer": "http"}, scale=scale))["id"])


def _crawl(org: Org, workflow_id: str) -> int:
    return int(org.run(workflow_id).wait().info()["stats"]["done"])
