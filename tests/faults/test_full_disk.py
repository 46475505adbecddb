"""A disk of its own fills up in the middle of a crawl."""

import subprocess
from contextlib import contextmanager, suppress

import pytest

from crawlyard.protocol.states import FINAL
from tests.support.archives import assert_whole
from tests.support.instance import Instance
from tests.support.waiting import eventually

pytestmark = pytest.mark.faults


@pytest.fixture
def disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1g", "tmpfs", folder]).returncode:
        pytest.skip("mounting a small disk needs root")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def full(folder):
    """Gives a way to take up what has been freed since."""
    with (folder / "filler").open("wb", buffering=0) as filler:

        def fill():
            with suppress(OSError):
                while filler.write(bytes(2**20)):
                    pass

        fill()
        yield fill
    (folder / "filler").unlink()


def test_a_full_scratch_disk_is_named_and_costs_no_page(tmp_path, disk, site):
    paths, site.delay = site.serve_pages(400, images=True), 0.05
    with Instance(tmp_path, scratch_dir=disk) as stack:
        crawl = stack.admin().new_org().start(site.url()).wait_for_pages(5)
        with stack.explaining(crawl):
            with full(disk) as fill:

                def workers_have_given_up():
                    fill()
                    return crawl.get("/logs").text.count("found its scratch disk full") >= 4

                eventually(workers_have_given_up)
            assert_whole(crawl.wait(), site, paths, tmp_path)


def test_sealing_waits_for_room(tmp_path, disk, site):
    paths, gate = site.serve_pages(20, images=True), site.hold("/page/0019")
    with Instance(tmp_path, scratch_dir=disk) as stack:
        crawl = stack.admin().new_org().start(site.url()).wait_for_pages(20)
        with stack.explaining(crawl):
            stack.role("controller").suspend()
            gate.release()
            crawl.wait_for_pages(21)
            # Elsewhere, or the end of the run's processes would make room.
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", disk], check=True)
            try:
                with full(disk):
                    stack.role("controller").resume()
                    eventually(lambda: "scratch disk is full" in crawl.get("/errors").text)
            finally:
                subprocess.run(["umount", "--lazy", disk], check=True)
            assert_whole(crawl.wait(), site, paths, tmp_path)


def test_a_full_data_directory_is_named_and_the_crawl_goes_on_once_there_is_room(
    tmp_path, disk, site
):
    paths, site.delay = site.serve_pages(400, images=True), 0.05
    stack = Instance(tmp_path, scratch_dir=tmp_path)
    stack.data_dir = disk / "data"
    with stack:
        crawl = stack.admin().new_org().start(site.url()).wait_for_pages(5)
        with stack.explaining(crawl):
            reported = {it["id"] for it in crawl.pages()}
            with full(disk) as fill:
                eventually(lambda: fill() or f"{stack.data_dir} is full" in stack.output)
            eventually(lambda: crawl.get().json().get("state") in FINAL, 300)
            assert_whole(crawl, site, paths, tmp_path)
            assert reported <= {it["id"] for it in crawl.download().pages}
