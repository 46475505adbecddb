"""Browsertrix's way to deduplicate: a workflow names a collection, which gets an index."""

import random
from uuid import uuid4

from tests.support.client import ok, refusal
from tests.support.site import Reply, page
from tests.support.waiting import eventually

LARGE = 50_000


def large(seed):
    return Reply(random.Random(seed).randbytes(LARGE), mime="application/octet-stream")


def stats_when_ready(org, at):
    def ready():
        shown = ok(org.get(at))
        return shown["indexState"] == "ready" and shown["indexLastSavedAt"] and shown["indexStats"]

    return eventually(ready)


def counts(stats):
    names = ("totalCrawls", "removedCrawls", "totalUrls", "uniqueHashes", "dupeUrls")
    return tuple(stats[it] for it in names)


def listed(org, path, **query):
    return [it["id"] for it in org.items(path, **query)]


def test_a_crawl_is_deduplicated_against_a_collection(org, site, anonymous):
    site.serve({"/": page("/a/", "/b"), "/a/": large(1), "/b": large(2), "/c": large(3)})
    first = org.crawl(site.url())
    coll_id, plain_id = org.collect(first.id, access="public"), org.collect()
    at = f"/collections/{coll_id}"
    assert ok(org.get(at))["indexState"] is None
    assert ok(org.post(f"{at}/dedupeIndex/create")) == {"success": True}
    stats = stats_when_ready(org, at)
    assert counts(stats) == (1, 0, 3, 3, 0)
    assert (stats["totalCrawlSize"], stats["updateProgress"]) == (first.info()["fileSize"], 1)
    assert listed(org, "/collections", hasDedupeIndex=True) == [coll_id]
    assert listed(org, "/collections", hasDedupeIndex=False) == [plain_id]

    site.serve({"/": page("/a/", "/b", "/c")})
    second = org.crawl(site.url(), workflow={"dedupeCollId": coll_id})
    stats, info = stats_when_ready(org, at), second.info()
    assert counts(stats) == (2, 0, 7, 5, 2)
    assert stats["conservedSize"] == info["dedupeStats"]["conservedSize"] > 1.9 * LARGE
    assert stats["estimatedRedundantSize"] == 0
    assert listed(org, "/crawlconfigs", dedupeCollId=coll_id) == [second.workflow_id]
    for path in ("/crawls", "/all-crawls"):
        assert listed(org, path, dedupeCollId=coll_id) == [second.id]
        assert listed(org, path, requiresCrawls=first.id) == [second.id]
        assert listed(org, path, requiredByCrawls=second.id) == [first.id]
        assert listed(org, path, hasRequiresCrawls=False) == [first.id]
        assert listed(org, path, hasRequiredByCrawls=True) == [first.id]
    replay = ok(second.get("/replay.json", params={"withDependencies": True}))
    [file] = replay["resources"]
    assert (file["fromDependency"], replay["missingRequiresCrawls"]) == (False, [])
    assert file["size"] == replay["fileSizeWithDeps"]
    whole = second.get("/download", params={"withDependencies": True}).content
    assert whole == second.get("/download").content
    collection = ok(org.get(f"{at}/replay.json"))
    assert collection["totalSize"] == sum(it["size"] for it in collection["resources"])

    public = f"/orgs/{org.id}{at}/public/replay.json"
    eventually(lambda: anonymous.get(public).status_code == 200)
    assert not [it for it in ok(anonymous.get(public)) if it.startswith("index")]

    ok(org.post("/crawls/delete", json={"crawl_ids": [first.id]}))
    assert counts(stats_when_ready(org, at)) == (2, 1, 7, 5, 2)
    assert ok(org.post(f"{at}/dedupeIndex/purge")) == {"updated": True}
    assert counts(stats_when_ready(org, at)) == (1, 0, 4, 4, 0)

    assert refusal(org.delete(at)) == (400, "not_allowed_while_dedupe_index_exists")
    assert ok(org.post(f"{at}/dedupeIndex/delete")) == {"deleted": True}
    assert ok(org.get(at))["indexStats"] is None
    third = org.run(second.workflow_id).wait()
    assert third.info()["dedupeStats"]["conservedSize"] > 2.9 * LARGE
    assert counts(stats_when_ready(org, at)) == (2, 0, 8, 4, 4)
    ok(org.post(f"{at}/dedupeIndex/delete", json={"removeFromWorkflows": True}))
    assert org.workflow(second.workflow_id)["dedupeCollId"] is None
    ok(org.delete(at))


def test_payloads_that_a_crawl_or_its_patch_stores_again_are_redundant(org, site):
    site.serve({"/": page("/a", "/b"), "/a": large(1), "/b": large(1)})
    crawl = org.crawl(site.url())
    at = f"/collections/{org.collect(crawl.id)}"
    ok(org.post(f"{at}/dedupeIndex/create"))
    stats = stats_when_ready(org, at)
    assert (counts(stats), stats["conservedSize"]) == ((1, 0, 3, 2, 1), 0)
    assert LARGE < stats["estimatedRedundantSize"] < 1.1 * LARGE
    crawl.patch(urls=[site.serve({"/c": large(1)}) + "c"])
    assert counts(stats_when_ready(org, at)) == (1, 0, 4, 2, 2)


def test_null_leaves_a_workflows_collection_and_a_blank_clears_it(org):
    coll_id, seed = org.collect(), "http://a.test/"
    reply = org.add_workflow(seed, dedupeCollId=str(uuid4()))
    assert refusal(reply) == (400, "invalid_collection_id")
    cid = ok(org.add_workflow(seed, dedupeCollId=coll_id))["id"]
    for sent, kept in ((None, coll_id), ("", None)):
        ok(org.patch(f"/crawlconfigs/{cid}", json={"dedupeCollId": sent}))
        workflow = org.workflow(cid)
        assert (workflow["dedupeCollId"], workflow["autoAddCollections"]) == (kept, [coll_id])
    assert org.items(f"/crawlconfigs/{cid}/revs")[0]["dedupeCollId"] == coll_id
