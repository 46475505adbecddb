"""a 1 GB crawl through `download`, beside a direct GET of the same WACZ from S3"""

import http.client
import os
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

from benchmarks.measuring import Usage, report, spread, timed
from tests.support.instance import Instance
from tests.support.site import Site

MEGABYTES = 1000


def run(folder: Path) -> None:
    def noise(request: object) -> None:
        request.begin("application/octet-stream", MEGABYTES * 10**6)
        request.wfile.writelines(os.urandom(10**6) for _ in range(MEGABYTES))

    site = Site()
    with Instance(folder) as stack:
        org = stack.admin().new_org()
        crawl = org.start(site.serve({"/": noise})).wait(seconds=600)
        key = next(key for key in stack.stored_objects(org.id) if key.endswith(".wacz"))
        direct = stack.s3().generate_presigned_url(
            "get_object", {"Bucket": "crawlyard", "Key": key}
        )
        ours = f"{org.base_url}crawls/{crawl.id}/download?auth_bearer={org.token}"
        rounds = [[timed(partial(_drain, url)) for url in (direct, ours)] for _ in range(6)][1:]
        peer, own = zip(*rounds, strict=True)
        report("direct from S3", spread(peer))
        report(
            "through the api", f"{spread(own)}, {median(peer) / median(own):.2f} times its speed"
        )

        api = stack.role("api")
        before = api.memory_info().rss
        with Usage(lambda: [api]) as usage:
            _drain(ours)
        report(
            "the api's memory: before, peak",
            f"{before / 1e6:.0f} MB, {usage.peak_bytes / 1e6:.0f} MB",
        )
    site.close()


def _drain(url: str) -> None:
    """The lightest client there is, so that the servers are what is measured."""
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request("GET", f"{parts.path}?{parts.query}")
    reply, buffer, size = connection.getresponse(), bytearray(2**20), 0
    while count := reply.readinto(buffer):
        size += count
    connection.close()
    assert size > MEGABYTES * 10**6, size
