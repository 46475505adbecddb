"""Firecrawl's JavaScript SDK, from npm."""

import fcntl
import json
import subprocess
from pathlib import Path

import pytest

from tests.support.conda import CACHE
from tests.support.sdk import article
from tests.support.site import come_back_later
from tools.frontend import npm, path_with_node

VERSION = "4.52.0"
SCRIPT = Path(__file__).with_name("use_sdk.cjs")


@pytest.fixture(scope="module")
def modules():
    folder = CACHE / f"firecrawl-js-{VERSION}"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder]
            npm("install", *options, f"@mendable/firecrawl-js@{VERSION}", cwd=folder)
            (folder / ".complete").touch()
    return folder / "node_modules"


@pytest.fixture
def javascript(modules, scraping):
    def run(call, argument, key=scraping.key):
        order = {"call": call, "argument": argument, "apiUrl": scraping.org.server, "apiKey": key}
        done = subprocess.run(
            ["node", "--experimental-websocket", "--no-warnings", SCRIPT],
            input=json.dumps(order),
            env={"PATH": path_with_node(), "NODE_PATH": str(modules)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return json.loads(done.stdout)

    return run


def titles(documents):
    return sorted(it["metadata"]["title"] for it in documents)


def test_scrape_map_crawl_batch_and_watchers(javascript, scraping, site, stack):
    pages = {"/": article("Home", "/one", "/two"), "/one": article("One"), "/two": article("Two")}
    url = site.serve(pages)
    got = javascript("all", url)
    assert got["scrape"]["markdown"].startswith("# Home")
    assert got["scrape"]["links"] == [site.url("/one"), site.url("/two")]
    assert got["refusal"] == {"status": 400, "code": "invalid_url"}
    assert {it["url"] for it in got["map"]["links"]} == set(map(site.url, pages))
    for name, field, expected in [
        ("crawl", "data", ["Home", "One", "Two"]),
        ("batch", "data", ["Home", "One"]),
        ("watchedCrawl", "documents", ["Home", "One", "Two"]),
        ("watchedBatch", "documents", ["Home", "One"]),
        ("watchedWithV1", "documents", ["Home", "One", "Two"]),
    ]:
        assert (got[name]["status"], titles(got[name][field])) == ("completed", expected), name

    wrong = scraping.key[::-1]
    refused = javascript("watch", {"id": got["crawl"]["id"], "kind": "crawl"}, wrong)
    assert (refused["status"], refused["documents"]) == ("failed", [])
    assert "API keys" in refused["error"]
    assert scraping.key not in stack.output
    assert wrong not in stack.output


def test_watchers_learn_that_a_job_was_cancelled(javascript, site):
    url = site.serve({"/": come_back_later()})
    ending = javascript("watchWithV1", {"url": url, "cancel": True})
    assert (ending["status"], ending["error"]) == ("failed", "The job was cancelled.")
    assert javascript("watch", {"id": ending["id"], "kind": "crawl"})["status"] == "cancelled"
