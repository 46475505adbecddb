"""COMMIT: has that commit's code write a data directory and an export, and keeps them in `kept/`.

Make one for each release. None is ever made again or removed.
"""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.client import CRAWLER, ok
from tests.support.instance import Instance
from tests.support.site import Site, come_back_later, page

KEPT = Path(__file__).with_name("kept")
LISTS = ("crawls", "uploads", "crawlconfigs", "collections", "api-keys")
_LEFT_OUT = ("logs", "scratch", "lock", "garage.toml")


def fill(stack, site, folder):
    """Gives what the API then says."""
    org = stack.admin().new_org()
    site.serve_pages(3, images=True)
    site.serve({"/page/0001": page(title="Otters", extra="<p>An otter in the river")})
    crawl = org.crawl(site.url(), workflow={"tags": ["rivers"]})
    ok(crawl.post(f"/pages/{crawl.pages()[0]['id']}/notes", json={"text": "A note"}))
    (folder / "export.wacz").write_bytes(export := crawl.get("/download").content)
    org.collect(crawl.id, ok(org.upload(export))["id"])
    site.serve({"/front": page("/later"), "/later": come_back_later()})
    paused = org.start(site.url("/front")).wait_for_pages(1)
    ok(paused.post("/pause"))
    paused.wait("paused")
    return {
        "org": org.id,
        "member": org.new_member(CRAWLER).email,
        "key": ok(org.post("/api-keys", json={"name": "kept", "role": CRAWLER}))["key"],
        "crawl": crawl.id,
        "paused": paused.id,
        "pages": crawl.pages(),
        "sha256": hashlib.sha256(crawl.download().files[0].data).hexdigest(),
        "lists": {it: org.items(f"/{it}") for it in LISTS},
    }


def main(commit):
    (target := KEPT / commit).mkdir(parents=True)
    with TemporaryDirectory() as name:
        folder, site = Path(name), Site()
        source = subprocess.check_output(["git", "archive", commit, "backend"])
        subprocess.run(["tar", "x", "-C", folder], input=source, check=True)
        os.environ["PYTHONPATH"] = str(folder / "backend")
        with Instance(folder) as stack:
            (target / "said.json").write_text(json.dumps(fill(stack, site, target), indent=1))
            with stack.database() as database:  # It names the machine and its paths.
                database.client.local.startup_log.drop()
        site.close()
        with tarfile.open(target / "data.tar.xz", "w:xz") as kept:
            for path in stack.data_dir.iterdir():
                if path.name not in _LEFT_OUT:
                    kept.add(path, path.name, filter=_without_journal)


def _without_journal(member):
    """After a clean stop MongoDB does without it."""
    return None if "/journal/" in member.name else member


if __name__ == "__main__":
    main(sys.argv[1])
