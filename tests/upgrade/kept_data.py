"""What the writer and the reader of a kept data directory agree on."""

import hashlib
import json
import os
import re
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.client import Client
from tests.support.site import Site

KEPT = Path(__file__).with_name("kept")
HOST, PORT = "kept.test", 18_931


def url(path="/"):
    return f"http://{HOST}:{PORT}{path}"


@contextmanager
def kept_site():
    """Gives the site that the stored URLs name, and the settings with which a server reaches it.

    Its port is part of those URLs, so it is the loopback address that keeps two tests apart.
    """
    address = ".".join(map(str, [127, *(os.getpid() + 2**16).to_bytes(3)]))
    settings = {"host_aliases": f"{HOST}={address},*=127.0.0.2", "allow_private": address}
    with closing(Site(address=address, port=PORT)) as site:
        yield site, settings


def replies(server, token, paths):
    """What a server says at each path: JSON, lines of text, or the hash of other bytes."""
    with Client(server, token) as client:
        return {path: _content(client.get(server + path)) for path in paths}


def _content(reply):
    if reply.status_code != 200:
        return f"Refused with {reply.status_code}: {reply.text}"
    kind = reply.headers["Content-Type"]
    if not re.search("json|text", kind):
        return hashlib.sha256(reply.content).hexdigest()
    # The server's port and the signatures of links differ from one start to the next.
    text = re.sub(r'http://127\.0\.0\.1:\d+|(?<=/data/)[^"]+', "", reply.text)
    if kind == "application/json":
        content = json.loads(text)
        if reply.url.path.endswith("/search"):  # Hits that score the same come in any order.
            content["items"].sort(key=lambda it: (it["url"], it["crawl_id"]))
        return content
    return [json.loads(it) if it.startswith("{") else it for it in text.splitlines()]
