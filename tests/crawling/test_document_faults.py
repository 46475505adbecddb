"""Documents, while tesseract is broken or stuck."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.client import Crawl, ok
from tests.support.instance import Instance
from tests.support.made_documents import joined, line, pdf, scan
from tests.support.sdk import Scraping
from tests.support.site import Reply
from tests.support.waiting import eventually

TYPED = pdf(line("Typed first page"))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Its tesseract first runs the script `fault`."""
    folder, real = tmp_path_factory.mktemp("faults"), shutil.which("tesseract")
    (folder / "fault").touch()
    (folder / "tesseract").write_text(f'#!/bin/sh\ncd {folder}\n. ./fault\nexec {real} "$@"\n')
    (folder / "tesseract").chmod(0o755)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
        with Instance(folder) as started:
            yield started


@pytest.fixture
def fault(stack):
    yield (script := stack.folder / "fault")
    script.write_text("")


@pytest.mark.parametrize("passes", [True, False])
def test_a_crawls_scan_is_tried_again_and_at_last_its_layer_is_kept(stack, fault, site, passes):
    org = stack.admin().new_org()
    url = site.serve({"/": Reply(joined(TYPED, scan("Herons")), mime="application/pdf")})
    workflow = ok(org.add_workflow(url, config={"ocr": True}))["id"]
    fault.write_text("exit 1")
    org.run(workflow).wait()
    with stack.database() as database:
        failed = {"kind": "read_documents_slowly", "errors": {"$gt": 0}}
        eventually(lambda: database.tasks.find_one(failed))
        if passes:
            fault.write_text("")

        def is_given_up():
            return not database.tasks.update_one(failed, {"$set": {"errors": 9}}).matched_count

        eventually(lambda: (passes or is_given_up()) and org.items("/search", q="typed"))
    assert len(org.items("/search", q="herons")) == passes


def test_a_typed_pdf_does_not_wait_for_other_callers_scans(stack, fault):
    def parse(data):
        reply = Scraping(stack.admin().new_org()).http.post("/v2/parse", files={"file": data})
        return ok(reply)["data"]["markdown"]

    fault.write_text("touch stuck-$$; while [ -s fault ]; do sleep 0.1; done")
    with ThreadPoolExecutor() as pool:
        scans = [pool.submit(parse, scan("Herons")) for _ in range(2)]
        eventually(lambda: len(list(stack.folder.glob("stuck-*"))) >= 2)
        assert parse(TYPED) == "Typed first page"
        fault.write_text("")
        assert [it.result() for it in scans] == ["Herons"] * 2


def test_stuck_ocr_holds_up_no_other_job_and_ends_when_cancelled(stack, fault, site):
    scraping = Scraping(stack.admin().new_org())
    url = site.serve({"/": Reply(joined(TYPED, scan("Herons")), mime="application/pdf")})

    def start(**options):
        reply = scraping.http.post("/v2/batch/scrape", json={"urls": [url], **options})
        return f"/v2/batch/scrape/{ok(reply)['id']}"

    fault.write_text("touch job-waits; while [ -s fault ]; do sleep 0.1; done")
    stuck = [start(parsers=[{"type": "pdf", "mode": "auto"}]) for _ in range(4)]
    for job in stuck:
        Crawl(scraping.org, job.rpartition("/")[2]).wait()
    eventually((stack.folder / "job-waits").exists)
    assert scraping.ended(start())["status"] == "completed"
    for job in stuck:
        ok(scraping.http.delete(job))
        (document,) = scraping.ended(job)["data"]
        assert (document["markdown"], "cancelled" in document["warning"]) == (
            "Typed first page",
            True,
        )
