from datetime import UTC, datetime, timedelta
from uuid import UUID, uuid4

from tests.support.client import CRAWLER, Crawl, ok, refusal
from tests.support.site import page
from tests.support.waiting import eventually

SEED = "http://a.test/"


def patch(org, workflow_id, **fields):
    reply = ok(org.patch(f"/crawlconfigs/{workflow_id}", json=fields))
    return reply["settings_changed"], reply["metadata_changed"]


def test_a_site_keeps_its_password_for_as_long_as_it_is_among_the_seeds(org, site):
    own, other = site.serve({"/": page()}), site.url(host="b.test")
    cid = ok(org.add_workflow(own.replace("://", "://me:pw@")))["id"]

    def logins_after(*lists):
        for seeds in lists:
            patch(org, cid, config={"seeds": seeds, "renderer": "http"})
        site.requests.clear()
        org.run(cid).wait()
        return {it.host for it in site.requests if it.headers["Authorization"]}

    assert logins_after([own, other]) == {"a.test"}
    assert logins_after([other], [own]) == set()


def test_changes_raise_the_revision_and_settings_save_the_old_one(org):
    cid = ok(org.add_workflow("http://me:pw@a.test", "http://b.test/", tags=["x"]))["id"]
    workflow = org.workflow(cid)
    assert (workflow["firstSeed"], workflow["seedCount"], workflow["config"]["seeds"]) == (
        SEED,
        2,
        None,
    )
    seeds = org.items(f"/crawlconfigs/{cid}/seeds")

    assert patch(org, cid, config=workflow["config"], tags=["x"]) == (False, False)
    assert patch(org, cid, config=workflow["config"] | {"seeds": seeds}) == (False, False)
    assert patch(org, cid, name="New", tags=None, description="Why") == (False, True)
    assert patch(org, cid, crawlTimeout=9, profileid="") == (True, False)
    assert patch(org, cid, config={"seeds": [{"url": "http://b.test/", "depth": 1}]}) == (
        True,
        False,
    )

    workflow = org.workflow(cid)
    assert (workflow["rev"], workflow["tags"], workflow["firstSeed"]) == (3, [], "http://b.test/")
    revisions = org.items(f"/crawlconfigs/{cid}/revs")
    assert [(it["rev"], it["crawlTimeout"], it["config"]["seeds"]) for it in revisions] == [
        (1, 0, seeds),
        (2, 9, seeds),
    ]


def test_a_crawl_keeps_the_seeds_and_settings_that_it_began_with(org, site):
    crawl = org.crawl(site.serve({"/": page()}), depth=3)
    patch(org, crawl.workflow_id, config={"seeds": [SEED, "http://b.test/"]})
    replay = ok(crawl.get("/replay.json"))
    assert (replay["firstSeed"], replay["seedCount"], replay["config"]["depth"]) == (
        site.url(),
        1,
        3,
    )
    assert [it["url"] for it in ok(crawl.get("/seeds"))["items"]] == [site.url()]


def test_list_filters_sorts_and_values(org, site):
    other = org.new_member(CRAWLER)
    ok(org.add_workflow(SEED, name="b", tags=["x", "y"], schedule="@yearly"))
    ok(other.add_workflow("http://b.test/", name="%41", tags=["x"], description="two words"))
    org.crawl(site.serve({"/": page()}), workflow={"name": "A"})

    def names(**query):
        return [it["name"] for it in org.items("/crawlconfigs", **query)]

    assert names() == ["b", "%41", "A"]
    assert names(sortBy="name", sortDirection=1) == ["%41", "A", "b"]
    assert names(sortBy="lastRun") == ["A", "%41", "b"]
    assert names(name="%41") == names(description="two%20words") == ["%41"]
    assert names(userid=org.items("/crawlconfigs")[1]["createdBy"]) == ["%41"]
    assert names(tag=["x", "y"]) == names(schedule=True) == names(firstSeed=SEED) == ["b"]
    assert names(tags=["x", "y"], tagMatch="or") == ["b", "%41"]
    assert names(lastCrawlState="complete", isCrawlRunning=False) == ["A"]
    assert names(isCrawlRunning=True) == names(profileIds=str(uuid4())) == []
    assert org.items("/crawlconfigs")[0]["config"] is None
    assert ok(org.get("/crawlconfigs/tags")) == ["x", "y"]
    assert ok(org.get("/crawlconfigs/tagCounts"))["tags"] == [
        {"tag": "x", "count": 2},
        {"tag": "y", "count": 1},
    ]
    values = ok(org.get("/crawlconfigs/search-values"))
    assert (values["descriptions"], len(values["workflowIds"])) == (["two words"], 3)
    assert ok(org.get("/crawlconfigs/crawler-channels"))["channels"][0]["id"] == "default"


def test_counts_follow_the_crawls_and_never_go_negative(org, site):
    site.serve_pages(3)
    first = org.crawl(site.url())
    size = first.info()["fileSize"]

    def counts():
        workflow = org.workflow(first.workflow_id)
        return [
            workflow[it]
            for it in ("crawlCount", "crawlSuccessfulCount", "totalSize", "lastCrawlId")
        ]

    for _ in range(2):
        ok(first.post("/cancel"))
    assert counts() == [1, 1, size, first.id]

    site.hold("/page/0002")
    second = org.run(first.workflow_id).wait_for_pages(1)
    assert org.workflow(first.workflow_id)["isCrawlRunning"]
    assert (
        refusal(org.delete(f"/crawlconfigs/{first.workflow_id}"))[1]
        == "crawl_running_cant_deactivate"
    )
    ok(second.post("/pause"))
    ok(second.wait("paused").post("/cancel"))
    second.wait("canceled")
    assert counts()[:2] == [2, 1]
    ok(org.post("/crawls/delete", json={"crawl_ids": [second.id]}))
    assert counts() == [1, 1, size, first.id]

    assert ok(org.delete(f"/crawlconfigs/{first.workflow_id}"))["status"] == "deactivated"
    assert (org.workflow(first.workflow_id)["inactive"], org.items("/crawlconfigs")) == (True, [])
    assert org.post(f"/crawlconfigs/{first.workflow_id}/run").status_code == 404


def test_a_workflow_that_never_ran_is_really_deleted(org, stack):
    cid = ok(org.add_workflow(SEED))["id"]
    patch(org, cid, config={"seeds": ["http://b.test/"]})
    assert ok(org.delete(f"/crawlconfigs/{cid}"))["status"] == "deleted"
    assert refusal(org.get(f"/crawlconfigs/{cid}")) == (404, "crawl_config_not_found")
    with stack.database() as database:
        assert database.seed_chunks.find_one({"org_id": UUID(org.id)}) is None


def test_each_field_of_a_request_reaches_the_checks_on_create_and_on_change(org):
    cid = ok(org.add_workflow(SEED))["id"]
    for fields, expected in (
        ({"config": {"lang": "danish"}}, (400, "invalid_lang")),
        ({"schedule": "every day"}, (400, "invalid_schedule")),
        ({"scheduleTimezone": "../../etc/passwd"}, (400, "invalid_timezone")),
        ({"crawlerChannel": "beta"}, (404, "crawler_not_found")),
        ({"profileid": str(uuid4())}, (404, "profile_not_found")),
        ({"proxyId": "dk"}, (404, "proxy_not_found")),
    ):
        assert refusal(org.add_workflow(SEED, **fields)) == expected
        assert refusal(org.patch(f"/crawlconfigs/{cid}", json=fields)) == expected
    assert org.workflow(cid)["rev"] == 0


def test_link_selectors_choose_the_links(org, site):
    site.serve({"/": page("/plain", extra='<i data-to="/chosen">'), "/chosen": page()})
    assert org.crawl(site.url(), selectLinks=["i[data-to]->@data-to"]).paths() == ["/", "/chosen"]


def test_each_tick_fires_once_among_three_controllers_with_the_seed_files_pages(org, site, stack):
    paths = site.serve_pages(3)[1:]
    file_id = ok(org.upload_seeds("\n".join(map(site.url, paths))))["id"]
    config = {"seeds": None, "seedFileId": file_id, "scopeType": "page"}
    cid = ok(org.add_workflow(config=config, schedule="0 8 29 2 *", scheduleTimezone="Asia/Tokyo"))[
        "id"
    ]
    assert org.workflow(cid)["nextRun"].endswith("-02-28T23:00:00Z")

    def tick(seconds_ago):
        due = datetime.now(UTC) - timedelta(seconds=seconds_ago)
        with stack.database() as database:
            database.workflows.update_one({"_id": UUID(cid)}, {"$set": {"next_run": due}})
        eventually(lambda: org.workflow(cid)["nextRun"].endswith("-02-28T23:00:00Z"))

    gate = site.hold(paths[0])
    with stack.extra_role("controller"), stack.extra_role("controller"):
        tick(-4)
        gate.wait_until_reached()
        tick(60)
        gate.release()
        fired, skipped = org.items("/crawls")
        assert skipped["state"] == "skipped_last_crawl_running"
        assert (fired["manual"], Crawl(org, fired["id"]).wait().paths()) == (False, paths)

        ok(org.post("/read-only", json={"readOnly": True}))
        tick(120)
        ok(org.post("/read-only", json={"readOnly": False}))
        org.set_quotas(storageQuota=1)
        tick(180)
        states = [it["state"] for it in org.items("/crawls")[2:]]
        assert states == ["skipped_org_readonly", "skipped_storage_quota_reached"]
    for part in ("replay.json", "pages", "logLines", "errors", "seeds", "report"):
        ok(org.get(f"/crawls/{skipped['id']}/{part}"))
    ok(org.post("/crawls/delete", json={"crawl_ids": [skipped["id"]]}))
    patch(org, cid, schedule="")
    assert org.workflow(cid)["nextRun"] is None
