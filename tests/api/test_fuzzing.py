"""Schemathesis, against every operation of the OpenAPI document.

With FUZZ=thorough it also tries each parameter's boundary values, which takes some minutes.
"""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import ok
from tests.support.instance import Instance, environment
from tests.support.site import Reply, page

DEPTH = ["--phases=fuzzing", "--max-examples=4"]
if os.environ.get("FUZZ") == "thorough":
    DEPTH = ["--phases=coverage,fuzzing", "--max-examples=25"]


@pytest.mark.timeout(2400)
@pytest.mark.large
def test_no_generated_request_causes_a_server_error(tmp_path, site, new_site):
    site.serve({"/": page("/held")})
    site.hold("/held")
    # A stand-in, because the real scraper would fetch whatever URLs are generated.
    scraper = new_site()
    scraper.fallback = Reply('{"markdown": "Text", "metadata": {"url": "http://a.test/"}}')
    scraper.serve({"/tools": Reply('[{"name": "", "available": false, "problem": "None here."}]')})
    stand_in = {"scraper_url": f"http://127.0.0.1:{scraper.port}", "scraper_token": "t" * 16}
    with Instance(tmp_path, log_level="warning", **stand_in) as stack:
        admin = stack.admin()
        org = admin.new_org()
        crawl = org.start(site.url()).wait_for_pages(1)
        ids = {"oid": org.id, "crawl_id": crawl.id, "page_id": crawl.pages()[0]["id"]}
        ids["cid"] = ok(org.add_workflow(site.url()))["id"]
        ids["file_id"] = ok(org.upload_seeds(site.url()))["id"]
        ids["coll_id"] = org.collect(crawl.id, isPublic=True, slug="shown")
        ids |= {"org_slug": org.info()["slug"], "coll_slug": "shown"}
        parameters = "".join(f'"path.{name}" = "{value}"\n' for name, value in ids.items())
        (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}")

        # Without a controller nothing is crawled or delivered, whatever URLs are generated.
        controller = stack.role("controller")
        for worker in stack.workers(crawl.id):
            worker.suspend()
        controller.suspend()
        argv = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{stack.url}/api/openapi.json",
        ]
        argv += [
            "--checks=not_a_server_error",
            *DEPTH,
            "--seed=1",
        ]
        argv += [
            "--suppress-health-check=all",
            "--generation-database=none",
            "--max-redirects=0",
            "--no-color",
        ]
        argv += [f"--header=Authorization: Bearer {admin.token}"]
        ending = r"^(delete_(org|collection|workflow)|(stop|cancel)_crawl|stream_events)_"
        try:
            results = [
                subprocess.run(
                    [*argv, *chosen],
                    cwd=tmp_path,
                    env=environment(),
                    capture_output=True,
                    text=True,
                )
                for chosen in (
                    [f"--exclude-operation-id-regex={ending}"],
                    [f"--include-operation-id-regex={ending}", "--exclude-path-regex=events$"],
                    ["--include-path-regex=events$"],
                )
            ]
        finally:
            stack.stop(signal.SIGKILL)  # A graceful stop would let the controller wake.
    for result in results:
        assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-2000:]
        assert "Tested: 0" not in result.stdout
    assert "Traceback" not in stack.output
