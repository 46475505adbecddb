"""QA runs and jobs read back what was stored, and store segments of their own."""

import pytest

from tests.support.client import Crawl, ok, refusal
from tests.support.damage import DAMAGE, damage_object, damaged, keys_in
from tests.support.sdk import Scraping, article
from tests.support.site import Reply, image, page
from tests.support.waiting import eventually

pytestmark = pytest.mark.faults
APP = '<div id="root"></div><script>root.innerHTML = "<h1>Drawn " + "late</h1>"</script>'


def test_a_qa_run_keeps_no_scores_of_a_lost_segment(org, site, stack):
    crawl = org.crawl(
        site.serve({"/": article("Plain", "/app"), "/app": Reply(APP)}), renderer="auto"
    )
    with stack.database() as database:  # The replay of the second page then waits to be stopped.
        database.items.update_one({"_id": crawl.id}, {"$set": {"config.post_load_delay": 100}})
    run = ok(crawl.post("/qa/start"))["started"]
    eventually(lambda: ok(crawl.get(f"/qa/{run}/pages"))["items"])
    for key in keys_in(stack, org, "segments"):
        damage_object(stack, key, DAMAGE["missing"])
    ok(crawl.post("/qa/stop"))
    crawl.wait_for_qa(run, "failed")
    scored = [it["url"] for it in ok(crawl.get(f"/qa/{run}/pages"))["items"]]
    info = ok(crawl.get(f"/qa/{run}/replay.json"))
    assert site.url() not in scored
    assert info["stats"]["done"] == len(scored)
    assert "lost or damaged" in info["stateReason"]


def test_a_qa_runs_own_file_is_checked(org, site, stack):
    crawl = org.crawl(site.serve({"/": page()}))
    run = crawl.run_qa()
    [key] = keys_in(stack, org, f"files/{run}")
    with damaged(stack, key, "changed"):
        assert refusal(crawl.get(f"/qa/{run}/download")) == (500, "file_damaged")
        [mark] = ok(crawl.get("/qa"))[0]["damagedFiles"]
        assert key.endswith(mark["name"])
    crawl.download(f"/qa/{run}")
    assert ok(crawl.get("/qa"))[0]["damagedFiles"] == []


def test_a_qa_run_fails_when_the_file_that_it_replays_goes(org, site, stack):
    site.serve_pages(100)
    crawl = org.crawl(site.url())
    [key] = keys_in(stack, org, "files")
    run = ok(crawl.post("/qa/start"))["started"]
    damage_object(stack, key, DAMAGE["missing"])
    crawl.wait_for_qa(run, "failed")
    [mark] = crawl.info()["damagedFiles"]
    assert ok(crawl.get(f"/qa/{run}/replay.json"))["stateReason"] == mark["message"]


@pytest.mark.parametrize("path", ["/v2/crawl", "/v2/batch/scrape"])
def test_a_job_that_loses_a_segment_fails_and_says_so(org, site, stack, path):
    site.serve({"/": article("First", "/next", extra="<img src=/a.png>"), "/a.png": image()})
    site.serve({"/next": article("Next")})
    gate, scraping = site.hold("/next"), Scraping(org)
    body = {"url": site.url()} if "crawl" in path else {"urls": [site.url(), site.url("/next")]}
    crawl = Crawl(org, ok(scraping.http.post(path, json=body))["id"]).wait_for_pages(1)
    for key in keys_in(stack, org, "segments"):
        damage_object(stack, key, DAMAGE["missing"])
    gate.release()
    job = scraping.ended(f"{path}/{crawl.id}")
    assert job["status"] == "failed"
    assert "lost or damaged" in job["error"]
    captured = {
        it["url"] for it in ok(crawl.get("/urls?outcome=captured&kind=page&kind=resource"))["items"]
    }
    assert not captured & {site.url(), site.url("/a.png")}
