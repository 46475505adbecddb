"""`helm test`: the api reaches its servers, and a controller is at work. Changes nothing."""

import os
import re
import sys
import time
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

PATIENCE_SECONDS = 20
"""A Service takes a moment to lead to a pod that has just become ready."""


def read(path: str) -> str:
    login = {"Authorization": f"Bearer {os.environ['METRICS_TOKEN']}"}
    request = Request(os.environ["API_URL"] + path, headers=login)
    with build_opener(ProxyHandler({})).open(request, timeout=10) as reply:
        return reply.read().decode()


def problem() -> str | None:
    try:
        read("/readyz")
        controlled = re.search(r"^crawlyard_controllers [1-9]", read("/metrics"), re.M)
    except HTTPError as error:
        return f"{error.url} answered {error.code}: {error.read().decode()}"
    except OSError as error:
        return f"The api does not answer: {error}"
    return None if controlled else "No controller is running, so no crawl would start."


give_up = time.monotonic() + PATIENCE_SECONDS
while found := problem():
    if time.monotonic() > give_up:
        sys.exit(found)
    time.sleep(1)
print("The api reaches MongoDB and S3, and a controller is running.")
