"""Adding pages to a finished crawl, and mending its failures."""

import json

from tests.support.client import ok, refusal
from tests.support.reports import checked_report, urls_of
from tests.support.site import Reply, come_back_later, image, page, redirect
from tests.support.waiting import eventually


def checked_totals(org, crawl, collection):
    """Every place that counts the item's pages or bytes agrees with what it holds."""
    info, files, pages = crawl.info(), crawl.download().files, crawl.pages()
    size = sum(len(it.data) for it in files)
    assert (info["fileSize"], info["fileCount"]) == (size, len(files))
    captured = sum(0 < it["status"] < 400 for it in pages)
    assert totals(org, crawl) == (size, size, captured)
    collected = ok(org.get(f"/collections/{collection}/replay.json"))
    assert (collected["totalSize"], collected["pageCount"]) == (size, captured)
    for replay in (ok(crawl.get("/replay.json")), collected):
        assert sorted(it["size"] for it in replay["resources"]) == sorted(
            len(it.data) for it in files
        )
        assert {it["filename"] for it in pages} <= {it["name"] for it in replay["resources"]}
    return checked_report(crawl)


def totals(org, crawl):
    metrics = ok(org.get("/metrics"))
    size = org.workflow(crawl.workflow_id)["totalSize"]
    return metrics["storageUsedBytes"], size, metrics["pageCount"]


def test_failures_are_superseded_and_nothing_sealed_changes(org, site, stack, tmp_path):
    site.serve(
        {
            "/": page("/broken", "/moved", "/styled", "/fine", "/private", "/never"),
            "/styled": page(extra='<link rel="stylesheet" href="/s.css"><p>Text'),
            "/s.css": Reply("p { background: url(/bg.png) }", mime="text/css"),
            **dict.fromkeys(("/fine", "/private", "/landing", "/deeper"), page(extra="Words")),
        }
    )
    crawl = org.crawl(site.url(), exclude="private")
    collection = org.collect(crawl.id)
    before, [sealed] = crawl.info(), crawl.download().files
    [broken] = crawl.pages(url=site.url("/broken"))
    ok(crawl.post(f"/pages/{broken['id']}/notes", json={"text": "Mend this"}))
    assert refusal(crawl.post("/patch", json={})) == (400, "nothing_to_patch")
    assert crawl.post("/patch", json={"urls": ["ftp://a.test/"]}).status_code == 422

    site.serve(
        {
            "/broken": page("/deeper", title="Mended", extra='<img src="/n|w.png">'),
            "/moved": redirect("/landing"),
            "/bg.png": image("bg"),
            "/n%7Cw.png": image("new"),
            "/fine": Reply("Down", 403),
        }
    )
    after = crawl.patch(retryFailed=True, urls=[site.url("/private"), site.url("/fine")])
    for field in ("state", "finished", "started", "stopping"):
        assert after[field] == before[field]
    assert (after["patchCount"], after["fileCount"]) == (1, 2)
    assert (site.hits("/"), site.hits("/deeper")) == (1, 0)
    pages = {it["url"]: it for it in crawl.pages()}
    assert {url: it["status"] for url, it in pages.items()} == {
        **dict.fromkeys(
            map(site.url, ("/", "/broken", "/styled", "/fine", "/private", "/landing")), 200
        ),
        site.url("/never"): 404,
    }
    mended = pages[site.url("/broken")]
    assert (mended["id"], mended["title"], len(mended["notes"])) == (broken["id"], "Mended", 1)
    assert (
        mended["filename"] != pages[site.url()]["filename"] == pages[site.url("/fine")]["filename"]
    )
    report = checked_totals(org, crawl, collection)
    assert set(urls_of(crawl, outcome="failed")) == {"/never"}
    assert set(urls_of(crawl, outcome="skipped")) == {"/deeper"}

    first, second = crawl.download().files
    assert first.data == sealed.data
    second.validate(tmp_path)
    assert {site.url("/bg.png"), site.url("/n%7Cw.png")} <= {it.url for it in second.captures}
    assert site.url("/fine") not in {it["url"] for it in second.pages}
    assert json.loads(second.zip.read("reports/summary.json")) == report
    assert not [line for line in second.log if line in first.log]

    # In replay the pages now have their text and pictures, also one with a `|` in its path.
    run = crawl.run_qa()
    scored = {it["url"]: it["qa"] for it in ok(crawl.get(f"/qa/{run}/pages"))["items"]}
    assert scored.keys() == pages.keys()
    assert {it["textMatch"] for it in scored.values()} == {1}
    replayed = crawl.download(f"/qa/{run}").resources
    for path, picture in (("/styled", "/bg.png"), ("/broken", "/n%7Cw.png")):
        seen = json.loads(replayed[f"urn:pageinfo:{site.url(path)}"])
        assert seen["urls"][site.url(picture)]["status"] == 200

    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert totals(org, crawl) == (0, 0, 0)
    with stack.database() as database:
        eventually(lambda: not database.runs.find_one({"item_id": crawl.id}))
        assert not database.ledger.find_one({"run_id": crawl.id})


def test_refusals_in_a_row_are_no_block_and_search_has_the_new_text_alone(org, site, stack):
    closed = [f"/closed/{n}" for n in range(12)]
    site.fallback = Reply("Members only", 403)
    site.serve({"/": page(extra="Otters of old")})
    crawl = org.crawl(site.url())
    site.serve({"/": page(extra="Otters anew")})
    assert crawl.patch(urls=[site.url(it) for it in (*closed, "/")])["lastPatchState"] == "complete"
    assert len(crawl.pages()) == 13

    def snippets():
        reply = ok(org.get("/search", params={"q": "otters"}))
        return not reply["indexing"] and [it["snippet"] for it in reply["items"]]

    assert eventually(snippets) == ["Otters anew"]
    (stack.data_dir / "search" / org.id).rename(stack.folder / f"lost-{org.id}")
    assert eventually(snippets) == ["Otters anew"]


def test_a_patch_obeys_quotas_and_keeps_its_pages_however_it_ends(org, site, new_site):
    site.serve(dict.fromkeys(("/", "/quick", "/later"), page()))
    held = new_site().serve({"/": come_back_later()})
    crawl = org.crawl(site.url())
    collection = org.collect(crawl.id)
    body = {"urls": [site.url("/quick"), held]}
    assert refusal(crawl.post("/patch", json={"retryFailed": True})) == (400, "nothing_to_patch")
    org.set_quotas(maxPagesPerCrawl=2)
    assert refusal(crawl.post("/patch", json=body)) == (400, "page_limit_reached")
    org.set_quotas(maxPagesPerCrawl=0, storageQuota=1)
    assert refusal(crawl.post("/patch", json=body))[1] == "storage_quota_reached"

    org.set_quotas(storageQuota=0, maxConcurrentCrawls=1)
    other = org.start(held).wait("running")
    assert refusal(other.post("/patch", json=body)) == (400, "crawl_not_finished")
    run = ok(crawl.post("/patch", json=body))["started"]
    eventually(lambda: crawl.info()["activePatch"]["state"] == "waiting_org_limit")
    for path in ("/patch", "/qa/start"):
        assert refusal(crawl.post(path, json=body)) == (400, "patch_already_running")
    ok(org.post("/crawls/delete", json={"crawl_ids": [other.id]}))

    info = crawl.wait_for_pages(2).info()
    assert (info["state"], info["activePatch"]["id"]) == ("complete", run)
    assert crawl.download().page_urls == [site.url(), site.url("/quick")]
    ok(crawl.post("/stop"))
    info = crawl.wait_for_patch("stopped_by_user")
    assert (info["state"], info["stopping"], crawl.paths()) == ("complete", False, ["/", "/quick"])
    checked_totals(org, crawl, collection)

    ok(crawl.post("/patch", json={"urls": [site.url("/later"), held]}))
    ok(crawl.wait_for_pages(3).post("/cancel"))
    info = crawl.wait_for_patch("canceled")
    assert (info["state"], crawl.paths()) == ("complete", ["/", "/later", "/quick"])
    checked_totals(org, crawl, collection)

    ok(crawl.post("/patch", json=body))
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert totals(org, crawl) == (0, 0, 0)


def test_a_patch_under_a_lowered_limit_gives_a_freed_place_to_the_next_failure(org, site):
    failures = ("/a", "/b", "/c")
    crawl = org.crawl(site.serve({"/": page(*failures)}))
    org.set_quotas(maxPagesPerCrawl=2)
    site.serve({"/a": redirect("/b"), "/b": page(), "/c": page()})
    crawl.patch(retryFailed=True)
    assert site.hits("/c") == 2
