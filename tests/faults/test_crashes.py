"""Processes are killed in the middle of a crawl. Nothing that was counted may be lost."""

import pytest

from tests.support.archives import assert_whole
from tests.support.site import Reply, image, page
from tests.support.waiting import eventually


@pytest.mark.parametrize("scale", [1, 2])
def test_killing_a_worker_and_then_redis_loses_nothing(org, site, stack, tmp_path, scale):
    paths = site.serve_pages(240, images=True)
    site.delay = 0.05
    gates = [site.hold(f"/page/{number:04}") for number in (80, 180)]
    crawl = org.start(site.url(), workflow={"scale": scale})

    gates[0].wait_until_reached()
    counted = {page["id"] for page in crawl.wait_for_pages(1).pages()}
    for worker in stack.workers(crawl.id):
        worker.kill()
    gates[0].release()

    gates[1].wait_until_reached()
    counted |= {page["id"] for page in crawl.pages()}
    stack.redis(crawl.id).kill()
    gates[1].release()

    assert_whole(crawl.wait(), site, paths, tmp_path)
    assert counted <= {page["id"] for page in crawl.download().pages}
    messages = " ".join(line["message"] for line in crawl.download().log)
    assert "killed by signal 9" in messages
    assert "Loading the queue again" in messages
    eventually(lambda: not stack.processes(crawl.id))
    eventually(lambda: list(stack.stored_objects(org.id).values()) == [org.info()["bytesStored"]])
    assert not list(stack.data_dir.glob(f"scratch/*/{crawl.id}"))


@pytest.mark.parametrize("renderer", ["http", "browser"])
def test_a_page_that_was_in_flight_is_archived_once(org, site, stack, renderer):
    site.serve({"/": page("/slow", "/other"), "/slow": page(extra='<img src="/i.png">')})
    site.serve({"/other": page(), "/i.png": image()})
    picture, other = site.hold("/i.png"), site.hold("/other")
    crawl = org.start(site.url(), renderer=renderer)
    picture.wait_until_reached()
    other.release()
    crawl.wait_for_pages(2)  # A commit has been made since the slow page's own response came.
    for worker in stack.workers(crawl.id):
        worker.kill()
    picture.release()
    archived = [it.url for file in crawl.wait().download().files for it in file.captures]
    assert (site.hits("/slow"), archived.count(site.url("/slow"))) == (2, 1)


def test_a_stylesheet_is_never_done_ahead_of_what_it_loads(org, site, stack, tmp_path):
    style = Reply("@font-face { src: url(font.woff) }", mime="text/css")
    site.serve({"/": page("/styled", "/plain"), "/plain": page(), "/font.woff": image()})
    site.serve({"/styled": page(extra='<link rel="stylesheet" href="s.css">'), "/s.css": style})
    font = site.hold("/font.woff")
    crawl = org.start(site.url())
    font.wait_until_reached()
    assert crawl.wait_for_pages(2).paths() == ["/", "/plain"]
    stack.workers(crawl.id)[0].kill()
    font.release()
    assert_whole(crawl.wait(), site, ["/", "/plain", "/styled"], tmp_path)


def test_only_the_url_that_keeps_killing_workers_is_failed(org, site, stack):
    def poison(_):
        for worker in eventually(lambda: started and stack.workers(started[0].id)):
            worker.kill()

    started = []
    site.serve_pages(12)
    site.delay = 0.1
    site.serve({"/page/0005": poison})
    started.append(org.start(site.url()))
    pages = started[0].wait().pages()
    assert len(pages) == 13
    assert {it["url"]: it["problem"] for it in pages if it["problem"]} == {
        site.url("/page/0005"): "It crashed or hung the worker each time that it was tried"
    }
