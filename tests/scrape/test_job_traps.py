"""A crawl job leaves out traps as any crawl does."""

from uuid import uuid4

from tests.support.client import ok
from tests.support.site import page
from tests.support.trap_applications import prose


def test_a_job_gives_each_page_once_whatever_its_session_id(scraping, site):
    def answer(handler):
        links = (f"/{it}?PHPSESSID={uuid4().hex}" for it in "ab")
        return page(*links, extra=prose(handler.path[:2]))

    site.fallback = answer
    job = ok(scraping.http.post("/v2/crawl", json={"url": site.url(), "sitemap": "skip"}))
    assert len(scraping.ended(f"/v2/crawl/{job['id']}")["data"]) == 3
