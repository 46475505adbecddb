"""from `crawlyard serve` to its ready line, with the servers already installed"""

import time
from pathlib import Path

from benchmarks.measuring import report, spread, timed
from tests.support.instance import Instance
from tests.support.site import Site, page


def run(folder: Path) -> None:
    stack, site = Instance(folder), Site()
    first, warm, to_request = timed(stack.start), [], {"first": [], "second": []}
    try:
        for _ in range(5):
            stack.stop()
            warm.append(timed(stack.start))
            org = stack.admin().new_org()
            for times in to_request.values():
                asked = time.monotonic()
                org.crawl(site.serve({"/": page()}))
                times.append(site.requests[-1].at - asked)
    finally:
        stack.stop()
        site.close()
    report("with a new data directory", f"{first:.2f} s")
    report("warm", spread(warm))
    for which, times in to_request.items():
        report(f'from "run" to a request, {which} crawl', spread(times))
