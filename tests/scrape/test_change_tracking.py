"""The changeTracking format."""

import re

from tests.support.client import ok
from tests.support.model_server import said_in
from tests.support.sdk import Scraping, article
from tests.support.site import Reply


def priced(price):
    return {"/": article("Kettle", extra=f"<p>Price: {price}</p>")}


def track(http, url, **options):
    formats = ["markdown", {"type": "changeTracking", **options}]
    return ok(http.post("/v2/scrape", json={"url": url, "formats": formats}))["data"]


def test_a_page_is_new_the_same_changed_and_removed(sdk, site):
    def scrape():
        formats = ["markdown", {"type": "changeTracking", "modes": ["git-diff"]}]
        return sdk.scrape(site.url(), formats=formats, max_age=0).change_tracking

    site.serve(priced(1))
    first, second = scrape(), scrape()
    assert (first["changeStatus"], first["previousScrapeAt"]) == ("new", None)
    assert (second["changeStatus"], bool(second["previousScrapeAt"])) == ("same", True)
    site.serve(priced(2))
    third = scrape()
    assert third["changeStatus"] == "changed"
    assert "\n-Price: 1\n+Price: 2\n" in third["diff"]["text"]
    site.serve({"/": Reply("Gone", 410)})
    assert scrape()["changeStatus"] == "removed"


def test_an_outage_is_no_change(scraping, site):
    track(scraping.http, site.serve(priced(1)))
    during = track(scraping.http, site.serve({"/": Reply("Away", 500, "text/plain")}))
    assert ("changeTracking" in during, "500" in during["warning"]) == (False, True)

    def cut_short(handler):
        handler.begin("text/html", 5000)
        handler.wfile.write(b"<h1>Kettle</h1>")

    assert "nothing was compared" in track(scraping.http, site.serve({"/": cut_short}))["warning"]
    assert track(scraping.http, site.serve(priced(1)))["changeTracking"]["changeStatus"] == "same"


def test_tags_and_organisations_have_histories_of_their_own(scraping, admin, site):
    url = site.serve(priced(1))
    with admin.new_org() as other, Scraping(other).http as theirs:
        seen = [track(scraping.http, url), track(scraping.http, url, tag="a"), track(theirs, url)]
    assert {it["changeTracking"]["changeStatus"] for it in seen} == {"new"}


def test_fields_that_changed(scraping, site, model):
    model.answer = lambda it: {"name": "Kettle", "price": re.search(r"Price: (.)", said_in(it))[1]}
    options = {"modes": ["json"], "prompt": model.word}
    track(scraping.http, site.serve(priced(1)), **options)
    assert model.asked == []
    changes = track(scraping.http, site.serve(priced(2)), **options)["changeTracking"]
    assert changes["json"] == {"price": {"previous": "1", "current": "2"}}


def test_a_job_is_compared_with_an_earlier_scrape(scraping, site):
    track(scraping.http, site.serve(priced(1)))
    url = site.serve(priced(2))
    job = scraping.sync.batch_scrape([url], formats=["markdown", "changeTracking"], poll_interval=1)
    assert job.data[0].change_tracking["changeStatus"] == "changed"
