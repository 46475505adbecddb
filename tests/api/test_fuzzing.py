"""Schemathesis, against every operation of the OpenAPI document.

With FUZZ=thorough it also tries each parameter's boundary values, which takes some minutes.

Nothing fetches a generated URL: `fuzz_hooks` replaces each with the test's own, the scraper and the
search engine are stand-ins, and the controller is suspended.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import CRAWLER, ok
from tests.support.instance import Instance, environment
from tests.support.manual import ROOT
from tests.support.searxng import results
from tests.support.site import Reply, page

DEPTH = ["--phases=fuzzing", "--max-examples=4"]
if os.environ.get("FUZZ") == "thorough":
    DEPTH = ["--phases=coverage,fuzzing", "--max-examples=25"]
SCRAPE_API = "^/v[12]/"


@pytest.fixture
def scraper(new_site):
    scraper = new_site()
    scraper.fallback = Reply('{"markdown": "Text", "metadata": {"url": "http://a.test/"}}')
    scraper.serve(
        {
            "/tools": Reply('[{"name": "", "available": false, "problem": "None here."}]'),
            "/map": Reply('{"links": [{"url": "a"}], "dropped": 0, "stripped": 0, "warnings": []}'),
            "/parse": Reply('{"markdown": "Text", "metadata": {"format": "png"}}'),
            "/model": Reply('{"usage": {"model": ""}, "input_hash": "", "value": "Text"}'),
            "/load": Reply('{"taken": 0, "most": 1}'),
        }
    )
    return scraper


@pytest.fixture
def fuzzed(tmp_path, site, new_site, scraper):
    engine = new_site()
    engine.fallback = results(site.url())
    settings = {
        "scraper_url": f"http://127.0.0.1:{scraper.port}",
        "scraper_token": "t" * 16,
        "searxng_url": f"http://127.0.0.1:{engine.port}/",
        "llm_url": f"http://127.0.0.1:{scraper.port}/unused/",  # Only a real scraper asks it.
        "llm_model": "unused",
        "max_scrape_jobs": 1000,
    }
    with Instance(tmp_path, log_level="warning", **settings) as stack:
        try:
            yield stack
        finally:
            stack.stop(signal.SIGKILL)  # A graceful stop would let the controller wake.
    assert "Traceback" not in stack.output, stack.output[-6000:]


def fuzz(stack, site, token, ids, *chosen, checks="not_a_server_error"):
    parameters = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
    (stack.folder / "schemathesis.toml").write_text(f"[parameters]\n{parameters}")
    argv = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/api/openapi.json"]
    argv += [f"--checks={checks}", *DEPTH, "--seed=1", "--suppress-health-check=all"]
    argv += ["--generation-database=none", "--max-redirects=0", "--no-color"]
    argv += [f"--header=Authorization: Bearer {token}", *chosen]
    hooks = {
        "SCHEMATHESIS_HOOKS": "tests.support.fuzz_hooks",
        "PYTHONPATH": os.pathsep.join([str(ROOT / "backend"), str(ROOT)]),
        "FUZZED_SITE": site.url(),
    }
    result = subprocess.run(
        argv, cwd=stack.folder, env=environment() | hooks, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
    assert "Tested: 0" not in result.stdout


@pytest.mark.timeout(2400)
@pytest.mark.large
def test_no_generated_request_causes_a_server_error(fuzzed, site):
    site.serve({"/": page("/held")})
    site.hold("/held")
    admin = fuzzed.admin()
    org = admin.new_org()
    crawl = org.start(site.url()).wait_for_pages(1)
    ids = {"oid": org.id, "crawl_id": crawl.id, "page_id": crawl.pages()[0]["id"]}
    ids["cid"] = ok(org.add_workflow(site.url()))["id"]
    ids["file_id"] = ok(org.upload_seeds(site.url()))["id"]
    ids["coll_id"] = org.collect(crawl.id, isPublic=True, slug="shown")
    ids |= {"org_slug": org.info()["slug"], "coll_slug": "shown"}

    controller = fuzzed.role("controller")
    for worker in fuzzed.workers(crawl.id):
        worker.suspend()
    controller.suspend()
    ending = r"^(delete_(org|collection|workflow)|(stop|cancel)_crawl|stream_events)_"
    for chosen in (
        [f"--exclude-operation-id-regex={ending}", f"--exclude-path-regex={SCRAPE_API}"],
        [f"--include-operation-id-regex={ending}", "--exclude-path-regex=events$"],
        ["--include-path-regex=events$"],
    ):
        fuzz(fuzzed, site, admin.token, ids, *chosen)


@pytest.mark.timeout(2400)
@pytest.mark.large
def test_the_scrape_api_answers_generated_requests_as_its_document_says(fuzzed, site, scraper):
    org = fuzzed.admin().new_org()
    key = ok(org.post("/api-keys", json={"name": "fuzzing", "role": CRAWLER}))["key"]
    fuzzed.role("controller").suspend()
    start = {"json": {"url": site.url()}, "headers": {"Authorization": f"Bearer {key}"}}
    job_id = ok(org.post(f"{fuzzed.url}/v2/crawl", **start))["id"]
    checks = "not_a_server_error,content_type_conformance,response_schema_conformance"
    fuzz(fuzzed, site, key, {"job_id": job_id}, f"--include-path-regex={SCRAPE_API}", checks=checks)
    assert (scraper.hits("/scrape") > 0, scraper.hits("/map") > 0) == (True, True)
    assert (site.requests, {it["firstSeed"] for it in org.items("/crawls")}) == ([], {site.url()})
