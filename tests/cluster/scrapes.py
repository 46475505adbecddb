from tests.support.client import ok
from tests.support.made_documents import line, pdf, rendered, saved
from tests.support.sdk import Scraping, article
from tests.support.site import Reply

DRAWN = '<!doctype html><div id="root"></div><script>root.innerHTML = "<h1>Drawn</h1>"</script>'


def assert_scrapes(org, site):
    """One page over HTTP, and one in the scraper's Chromium. Then a scan that needs a ticket."""
    site.serve({"/static": article("Static"), "/drawn": Reply(DRAWN)})
    with Scraping(org).http as http:
        for name, renderer in (("Static", "http"), ("Drawn", "browser")):
            asked = {"url": site.url(f"/{name.lower()}"), "renderer": renderer, "timeout": 100_000}
            document = ok(http.post("/v2/scrape", json=asked))["data"]
            assert f"# {name}" in document["markdown"]
            assert document["metadata"]["renderer"] == renderer
        large = saved(rendered(pdf(line("Scanned herons"))), "BMP")
        assert (
            ok(http.post("/v2/parse", files={"file": large}))["data"]["markdown"]
            == "Scanned herons"
        )
