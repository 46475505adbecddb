"""A page has its markdown however many commits pass between its response and its outcome."""

from contextlib import contextmanager
from dataclasses import asdict
from types import SimpleNamespace
from uuid import uuid4

import httpx

from crawlyard.archive.segment import SegmentWriter
from crawlyard.clock import iso_millis, now
from crawlyard.domain.runs.credentials import run_token
from tests.support.client import Crawl, ok
from tests.support.sdk import article
from tests.support.segments import add_response
from tests.support.site import image
from tests.support.waiting import eventually

COMMITS = 40


@contextmanager
def another_worker(stack, crawl):
    """Gives a function that commits to the run, so that commits need not be waited for."""
    token = run_token(stack.keys(), SimpleNamespace(org_id=crawl.org.id, id=crawl.id, epoch=1))
    with httpx.Client(trust_env=False, timeout=120) as http:

        def call(name, **body):
            headers = {"Authorization": f"Bearer {token}"}
            return ok(http.post(f"{stack.url}/internal/run/{name}", json=body, headers=headers))

        def commit(writer=None, settled=()):
            segment = {"segment_id": uuid4().hex, "layout": None}
            if writer:
                segment = {"segment_id": writer.id, "layout": asdict(writer.close())}
                [url] = call("uploads", **segment)
                http.put(url, content=b"".join(writer.read_part(0))).raise_for_status()
            call("commit", **segment, settled=list(settled), sightings=[], log=[])

        yield commit


def documents(scraping, crawl, count):
    def all_there():
        data = ok(scraping.http.get(f"/v2/crawl/{crawl.id}"))["data"]
        return len(data) == count and {it["metadata"]["url"]: it for it in data}

    return eventually(all_there)


def assert_reads(document, crawl, heading):
    assert document["metadata"].get("error") is None
    assert document["markdown"].startswith(heading)
    crawl.wait("complete")
    sealed = crawl.get(f"/pages/{document['metadata']['pageId']}/markdown")
    assert sealed.text == document["markdown"]


def test_a_page_that_waits_long_for_an_image_gets_its_markdown(scraping, org, site, stack):
    site.fallback = article("Other")
    site.serve({"/": article("Front", "/slow", "/quick", "/last")})
    site.serve({"/slow": article("Slow", extra="<img src=/slow.png>"), "/slow.png": image()})
    quick, slow, last = map(site.hold, ("/quick", "/slow.png", "/last"))
    crawl = Crawl(org, ok(scraping.http.post("/v2/crawl", json={"url": site.url()}))["id"])
    slow.wait_until_reached()
    quick.release()
    crawl.wait_for_pages(2)  # So the worker has cut a segment since the slow page's response.
    with another_worker(stack, crawl) as commit:
        for _ in range(COMMITS):
            commit()
    slow.release()
    document = documents(scraping, crawl, 3)[site.url("/slow")]  # Nothing is sealed yet.
    last.release()
    assert_reads(document, crawl, "# Slow")


def test_so_does_one_from_a_worker_of_the_first_release(scraping, org, site, stack, tmp_path):
    """Such a worker commits a response at once, and later a page that has no address."""
    gate = site.hold("/")
    seed, url, fetched = site.serve({"/": article("Front")}), site.url("/slow"), now()
    crawl = Crawl(org, ok(scraping.http.post("/v2/crawl", json={"url": seed}))["id"])
    gate.wait_until_reached()
    early, last = SegmentWriter(tmp_path), SegmentWriter(tmp_path)
    body = article("Slow").body.encode()
    page = {"id": str(uuid4()), "url": url, "ts": iso_millis(fetched), "status": 200}
    last.add_page(page)
    digest = add_response(early, url, body, fetched).digest
    page |= {"load_state": 3, "mime": "text/html", "size": len(body), "digest": digest}
    with another_worker(stack, crawl) as commit:
        commit(early)
        for number in range(COMMITS):
            add_response(other := SegmentWriter(tmp_path), f"{url}/{number}.png", b"", now())
            commit(other)
        commit(last, [{"entry": {"url": url, "depth": 1}, "outcome": "captured", "page": page}])
    document = documents(scraping, crawl, 1)[url]  # Nothing is sealed yet.
    gate.release()
    assert_reads(document, crawl, "# Slow")
