"""A proxy in the user's shell is for the internet, and must not come between our own roles."""

import pytest

from tests.support.client import ok
from tests.support.instance import Instance
from tests.support.made_documents import line, pdf
from tests.support.sdk import Scraping, article
from tests.support.site import Reply
from tests.support.waiting import eventually


@pytest.mark.outside
def test_no_call_between_the_roles_goes_through_it(tmp_path, site, new_site, stack, monkeypatch):
    """`stack` is asked for so that the servers' programs are downloaded already."""
    proxy = new_site()
    proxy.fallback = Reply(status=502)
    url = site.serve({"/": article("Otters")})
    with monkeypatch.context() as shell:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"):
            shell.setenv(name, proxy.url("", host="127.0.0.1"))
        for name in ("no_proxy", "NO_PROXY"):
            shell.setenv(name, "")
        own = Instance(tmp_path).start()
    try:
        with own.admin() as admin, admin.new_org() as org, Scraping(org).http as http:
            org.crawl(url)
            eventually(lambda: ok(org.get("/search", params={"q": "otters"}))["total"])
            assert "Otters" in ok(http.post("/v2/scrape", json={"url": url}))["data"]["markdown"]
            # So large that the scraper pulls it from the api.
            files = {"file": ("report.pdf", pdf(line("Herons"), padding=20 * 2**20))}
            assert ok(http.post("/v2/parse", files=files))["data"]["markdown"] == "Herons"
    finally:
        own.stop()
    assert proxy.requests == []
