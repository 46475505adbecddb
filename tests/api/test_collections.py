import io
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from PIL import Image

from tests.support.archives import Download
from tests.support.client import ok, refusal
from tests.support.site import Reply, Site, page
from tests.support.waiting import eventually

EVENTS = ("addedToCollection", "removedFromCollection", "collectionDeleted")


def png():
    Image.new("RGB", (8, 8), "teal").save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


@pytest.fixture(scope="module")
def shelf(admin):
    """Two crawls that share a page, and whose files have the same name. No test changes them."""
    org, site = admin.new_org(), Site()
    site.serve({"/": page("/a", title="Front"), "/a": page(), "/b": page()})
    same = {"crawlFilenameTemplate": "same.wacz"}
    org.crawls = [
        org.start(site.url(), workflow={**same, "tags": ["news"]}),
        org.start(
            site.url("/a"), site.url("/b", "b.test"), workflow={**same, "tags": ["art", "news"]}
        ),
    ]
    org.ids, org.site = [it.wait().id for it in org.crawls], site
    yield org
    site.close()


def test_totals_pages_and_download_follow_the_members(shelf, tmp_path):
    first, second = shelf.ids
    at = f"/collections/{shelf.collect(first, first, name='Über/2026')}"
    assert ok(shelf.get(at))["pageCount"] == 2
    for _ in range(2):
        whole = ok(shelf.post(f"{at}/add", json={"crawlIds": [second]}))
    port = shelf.site.port
    assert (whole["crawlCount"], whole["pageCount"], whole["uniquePageCount"]) == (2, 4, 3)
    assert whole["totalSize"] == sum(it.info()["fileSize"] for it in shelf.crawls)
    assert (whole["tags"], whole["slug"], whole["resources"]) == (["news", "art"], "uber-2026", [])
    assert whole["topPageHosts"] == [
        {"host": f"a.test:{port}", "count": 3},
        {"host": f"b.test:{port}", "count": 1},
    ]
    assert whole["dateEarliest"] <= whole["dateLatest"]
    assert shelf.crawls[1].info()["collectionIds"].count(whole["id"]) == 1
    assert {it["id"] for it in shelf.items("/all-crawls", collectionId=whole["id"])} == {*shelf.ids}

    replay = ok(shelf.get(f"{at}/replay.json"))
    names = {it["name"] for it in replay["resources"]}
    assert len(names) == 2
    assert {it["filename"] for it in ok(shelf.get(replay["pagesQueryUrl"]))["items"]} == names
    assert {it["filename"] for it in replay["initialPages"]} == names
    assert len(ok(shelf.get("/collections/$all"))["Über/2026"]) == 2
    reply = shelf.get(replay["downloadUrl"])
    assert "%C3%9Cber-2026.wacz" in reply.headers["Content-Disposition"]
    download = Download(reply.content)
    assert len(download.pages) == 4
    download.validate(tmp_path)
    twice = shelf.items(f"{at}/pageUrlCounts", urlPrefix=shelf.site.url())[0]
    assert (twice["url"], twice["count"], len(twice["snapshots"])) == (shelf.site.url("/a"), 2, 2)

    (home,) = shelf.items(f"{at}/pages", url=shelf.site.url("/b", "b.test"))
    ok(shelf.post(f"{at}/home-url", json={"pageId": home["id"]}))
    assert ok(shelf.get(at))["homeUrl"] == home["url"]
    left = ok(shelf.post(f"{at}/remove", json={"crawlIds": [second]}))
    assert (left["crawlCount"], left["tags"], left["homeUrl"]) == (1, ["news"], None)
    assert shelf.post(f"{at}/home-url", json={"pageId": home["id"]}).status_code == 404
    assert shelf.post(f"{at}/add", json={"crawlIds": [second, "unknown"]}).status_code == 404
    assert ok(shelf.get(at))["crawlCount"] == 1
    ok(shelf.delete(at))
    assert refusal(shelf.get(at)) == (404, "collection_not_found")
    assert whole["id"] not in shelf.crawls[0].info()["collectionIds"]


def test_names_slugs_and_lists(org):
    def create(name, **fields):
        return org.post("/collections", json={"name": name, **fields})

    with ThreadPoolExecutor(4) as pool:
        assert (
            sorted(it.status_code for it in pool.map(create, ["b.* (c)"] * 4)) == [200] + [400] * 3
        )
    assert refusal(create("B.* (C)")) == (400, "collection_name_taken")
    assert refusal(create("Other", slug="B-C")) == (400, "collection_slug_taken")
    assert refusal(create("Other", slug="a/b")) == (400, "invalid_slug")
    assert create(" ").status_code == 422
    for name in ("B c", "Éclair", "???"):
        at = f"/collections/{org.collect(name=name)}"
    listed = org.items("/collections", sortBy="name")
    assert [it["slug"] for it in listed] == ["collection", "b-c-2", "b-c", "eclair"]
    assert [it["name"] for it in org.items("/collections", namePrefix="B.*")] == ["b.* (c)"]
    assert len(ok(org.get("/collections/search-values"))["names"]) == 4
    assert refusal(org.patch(at, json={})) == (400, "no_update_data")
    assert refusal(org.patch(at, json={"name": "eclair"})) == (400, "collection_name_taken")
    assert refusal(org.get(f"{at}/download")) == (400, "no_collection_resources")


def test_publishing(shelf, anonymous):
    made = shelf.collect(shelf.ids[0], name="Shown", caption="<b>Ours</b>")
    at, gallery = f"/collections/{made}", f"/public/orgs/{shelf.info()['slug']}/collections"
    replay = f"/orgs/{shelf.id}{at}/public/replay.json"
    front = shelf.crawls[0].pages()[0]["id"]
    ok(shelf.crawls[0].post(f"/pages/{front}/notes", json={"text": "Confidential"}))
    ok(shelf.put(f"{at}/thumbnail", content=png()))
    for path in (replay, gallery, f"{gallery}/shown", f"{gallery}/shown/thumbnail"):
        assert anonymous.get(path).status_code == 404

    ok(shelf.patch(at, json={"access": "unlisted"}))
    ok(shelf.post("/public-profile", json={"enablePublicProfile": True, "publicDescription": "Hi"}))
    assert ok(anonymous.get(gallery))["collections"] == []
    reply = anonymous.get(replay)
    shown, pages = ok(reply), anonymous.get(ok(reply)["pagesQueryUrl"])
    for it in (reply, pages, anonymous.options(replay)):
        assert it.headers["Access-Control-Allow-Origin"] == "*"
        assert "Confidential" not in it.text
    assert ok(anonymous.get(shown["pagesQueryUrl"], params={"hasNotes": True}))["total"] == 2
    assert (
        len(Download(anonymous.get(shelf.server + shown["resources"][0]["path"]).content).pages)
        == 2
    )
    assert len(Download(anonymous.get(shown["downloadUrl"]).content).pages) == 2
    assert anonymous.get(shelf.server + shown["thumbnail"]["path"]).content == png()

    ok(shelf.patch(at, json={"isPublic": True, "name": "Renamed", "allowPublicDownload": False}))
    listed = ok(anonymous.get(gallery))
    assert (listed["org"]["description"], listed["collections"][0]["slug"]) == ("Hi", "renamed")
    assert ok(shelf.get(f"/collections/{shelf.collect(name='Shown')}"))["slug"] == "shown-2"
    assert ok(anonymous.get(f"{gallery}/shown"))["caption"] == "<b>Ours</b>"
    assert anonymous.get(f"{gallery}/renamed/thumbnail").headers["Content-Type"] == "image/png"
    assert refusal(anonymous.get(f"{gallery}/renamed/download")) == (403, "not_allowed")
    assert ok(shelf.get("/metrics"))["publicCollectionsCount"] == 1
    ok(shelf.patch(at, json={"isPublic": False}))
    assert anonymous.get(replay).status_code == 404


def test_a_thumbnail_is_a_picture_and_is_charged(org):
    at = f"/collections/{org.collect()}"
    for content in (b"", b"<svg onload='alert(1)'/>", png()[:-30]):
        assert refusal(org.put(f"{at}/thumbnail", content=content)) == (400, "invalid_thumbnail")
    assert org.put(f"{at}/thumbnail", content=bytes(3 * 2**20)).status_code == 413
    for remove in (f"{at}/thumbnail", at):
        for _ in range(2):
            ok(org.put(f"{at}/thumbnail", content=png()))
        ok(org.post("/recalculate-storage"))
        assert org.info()["bytesStored"] == len(png())
        ok(org.delete(remove))
        assert org.info()["bytesStored"] == 0


def test_a_crawl_joins_changes_and_leaves_with_a_webhook_for_each(org, site):
    site.serve({"/": page(), **{f"/{it}": Reply() for it in EVENTS}})
    ok(org.post("/event-webhook-urls", json={it: site.url(f"/{it}") for it in EVENTS}))
    unknown = [str(uuid4())]
    assert (
        refusal(org.add_workflow(site.url(), autoAddCollections=unknown))[1]
        == "invalid_collection_id"
    )
    first, second = org.collect(), org.collect()
    crawl = org.crawl(site.url(), workflow={"autoAddCollections": [first]})

    def totals(collection):
        return [ok(org.get(f"/collections/{collection}"))[it] for it in ("pageCount", "tags")]

    assert totals(first) == [1, []]
    assert [it["id"] for it in ok(crawl.get("/replay.json"))["collections"]] == [first]
    assert org.patch(f"/crawls/{crawl.id}", json={"collectionIds": unknown}).status_code == 400
    ok(org.patch(f"/all-crawls/{crawl.id}", json={"collectionIds": [second], "tags": ["new"]}))
    assert (totals(first), totals(second)) == ([0, []], [1, ["new"]])
    ok(org.delete(f"/collections/{first}"))
    assert org.workflow(crawl.workflow_id)["autoAddCollections"] == []
    ok(org.post("/all-crawls/delete", json={"crawl_ids": [crawl.id]}))
    assert totals(second) == [0, []]

    eventually(lambda: [site.hits(f"/{it}") for it in EVENTS] == [2, 1, 1])
    added = org.items("/webhooks", event="addedToCollection")[0]["body"]
    assert (added["itemIds"], added["collectionId"]) == ([crawl.id], first)
    assert added["downloadUrl"] == f"{org.server}/api/orgs/{org.id}/collections/{first}/download"


def test_a_task_goes_through_the_pages_of_a_large_collection(org, site, stack):
    crawl = org.crawl(site.serve({"/": page()}))
    with stack.database() as database:
        real = database.pages.find_one({"item_id": crawl.id})
        copies = [real | {"_id": uuid4(), "url": site.url(f"/{it}")} for it in range(5000)]
        database.pages.insert_many(copies)
        database.items.update_one({"_id": crawl.id}, {"$inc": {"page_count": len(copies)}})
    at = f"/collections/{org.collect(crawl.id)}"
    eventually(lambda: ok(org.get(at))["uniquePageCount"] == 5001)
