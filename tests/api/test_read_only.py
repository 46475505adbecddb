"""A read-only organisation deletes and publishes nothing, and can still take access away."""

from datetime import UTC, datetime
from uuid import UUID

from tests.support.client import OWNER, VIEWER, new_address, ok, refusal
from tests.support.site import come_back_later, page
from tests.support.waiting import eventually

REFUSED = (403, "org_set_to_read_only")


def freeze(org):
    ok(org.post("/read-only", json={"readOnly": True}))


def test_nothing_is_deleted_or_published(org, site):
    crawl, owner = org.crawl(site.serve({"/": page()})), org.new_member(OWNER)
    private, unlisted = org.collect(crawl.id), org.collect(access="unlisted")
    ok(org.patch(f"/collections/{unlisted}", json={"allowPublicDownload": False}))
    item, ids = f"/crawls/{crawl.id}", {"crawl_ids": [crawl.id], "crawlIds": [crawl.id]}
    page_id, file_id = crawl.pages()[0]["id"], ok(org.upload_seeds(site.url()))["id"]
    freeze(org)
    for method, path, body in (
        *(("POST", f"/{it}/delete", ids) for it in ("crawls", "uploads", "all-crawls")),
        ("POST", f"{item}/cancel?discard=yes", None),
        ("POST", f"{item}/qa/delete", {"qa_run_ids": []}),
        ("POST", f"{item}/pages/{page_id}/notes/delete", {"delete_list": []}),
        ("DELETE", f"/crawlconfigs/{crawl.workflow_id}", None),
        ("DELETE", f"/files/{file_id}", None),
        ("DELETE", f"/profiles/{file_id}", None),
        ("DELETE", f"/collections/{private}", None),
        ("DELETE", f"/collections/{private}/thumbnail", None),
        ("POST", f"/collections/{private}/remove", ids),
        ("PATCH", item, {"collectionIds": []}),
        ("PATCH", f"/all-crawls/{crawl.id}", {"collectionIds": [private, unlisted]}),
        ("POST", "/collections", {"name": "New", "is_public": "yes"}),
        ("PATCH", f"/collections/{private}", {"access": "unlisted"}),
        ("PATCH", f"/collections/{private}", {"isPublic": True}),
        ("PATCH", f"/collections/{private}", {"access": "public", "isPublic": False}),
        ("PATCH", f"/collections/{unlisted}", {"access": "public"}),
        ("PATCH", f"/collections/{unlisted}", {"allowPublicDownload": True}),
        ("PATCH", f"/collections/{unlisted}", {"description": "News"}),
        ("POST", f"/collections/{unlisted}/add", ids),
        ("POST", f"/collections/{unlisted}/home-url", {"pageId": page_id}),
        ("POST", "/public-profile", {"enablePublicProfile": True}),
    ):
        for caller in (owner, org):
            assert refusal(caller.request(method, path, json=body)) == REFUSED, (path, body)
    ok(owner.patch(item, json={"name": "Renamed", "collectionIds": [private]}))
    ok(owner.patch(f"/collections/{private}", json={"description": "Seen by members"}))
    ok(owner.post(f"{item}/cancel"))
    assert crawl.download().pages


def test_access_can_still_be_taken_away(org, site, admin):
    crawl = org.crawl(site.serve({"/": page()}))
    public = f"/collections/{org.collect(crawl.id, access='public')}"
    ok(org.post("/public-profile", json={"enablePublicProfile": True}))
    member, key, guest = org.new_member(VIEWER), org.new_key(VIEWER), {"email": new_address()}
    ok(org.post("/invite", json=guest | {"role": VIEWER}))
    freeze(org)
    ok(org.patch(public, json={"access": "public", "allowPublicDownload": False}))
    ok(org.post(f"{public}/remove", json={"crawlIds": [crawl.id]}))
    ok(org.patch(public, json={"access": "unlisted"}))
    ok(org.patch(public, json=ok(org.get(public)) | {"isPublic": False}))
    assert ok(org.get(public))["access"] == "private"
    ok(org.post("/public-profile", json={"enablePublicProfile": False}))
    ok(org.post("/invites/delete", json=guest))
    ok(org.post("/remove", json={"email": member.email}))
    ok(org.delete(f"/api-keys/{key.key_id}"))
    ok(admin.delete(f"/orgs/{org.id}"))


def test_no_job_expires_and_no_crawl_joins_a_published_collection(org, site, stack):
    site.serve({"/": page(), "/front": page("/later"), "/later": come_back_later()})
    key, mine = org.new_key(OWNER), {"org_id": UUID(org.id), "kind": "expire_job"}
    job = ok(key.post(f"{stack.url}/v2/batch/scrape", json={"urls": [site.url()]}))["id"]
    private, public = org.collect(), org.collect(access="public")
    workflow = {"autoAddCollections": [private, public]}
    crawl = org.start(site.url("/front"), workflow=workflow).wait_for_pages(1)
    joined = f"/collections/{org.collect(crawl.id, access='public')}"
    with stack.database() as database:
        eventually(lambda: database.tasks.find_one(mine))
        freeze(org)
        database.tasks.update_one(mine, {"$set": {"due": datetime.now(UTC)}})
        eventually(lambda: database.tasks.find_one(mine)["claims"] > 1)
    ok(org.get(f"/crawls/{job}"))
    assert crawl.wait("stopped_org_readonly").info()["collectionIds"] == [private]
    assert ok(org.get(f"{joined}/public/replay.json"))["resources"] == []
    ok(org.post("/read-only", json={"readOnly": False}))
    eventually(lambda: org.get(f"/crawls/{job}").status_code == 404)
