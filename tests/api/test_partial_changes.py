"""A request changes what it names and nothing else, and a name that means nothing is refused."""

from concurrent.futures import ThreadPoolExecutor
from uuid import UUID, uuid4

import pytest

from tests.support.client import ok, refusal
from tests.support.site import page

SEED = "http://a.test/"


def change(org, cid, **config):
    ok(org.patch(f"/crawlconfigs/{cid}", json={"config": config}))
    return org.workflow(cid)["config"]


def set_defaults(org, **defaults):
    return org.post("/defaults/crawling", json=defaults)


def test_a_config_keeps_what_a_change_leaves_out(org):
    config = {"scopeType": "host", "exclude": ["old"], "limit": 9, "lang": "da"}
    config |= {"sessionPool": {"size": 7}, "paths": {"belowSeed": True}}
    cid = ok(org.add_workflow(SEED, config=config))["id"]
    before = org.workflow(cid)["config"]
    assert change(org, cid) == before
    assert change(org, cid, include="x") == before | {"include": "x"}
    assert change(org, cid, scopeType=None)["scopeType"] == "custom"
    after = change(org, cid, lang=None, sessionPool={"maxUses": 2}, paths={"maxSegments": 3})
    assert (after["lang"], after["exclude"], after["limit"]) == (None, ["old"], 9)
    assert after["sessionPool"] == before["sessionPool"] | {"maxUses": 2}
    assert after["paths"] == before["paths"] | {"maxSegments": 3}
    reset = change(org, cid, sessionPool={"size": None}, paths={"belowSeed": None})
    assert reset["sessionPool"] == after["sessionPool"] | {"size": 1000}
    assert reset["paths"] == after["paths"] | {"belowSeed": False}
    assert change(org, cid, sessionPool=False, exclude=[])["sessionPool"] is False


def test_changes_that_are_made_at_once_all_stay(org):
    cid = ok(org.add_workflow(SEED))["id"]
    wanted = {"limit": 1, "depth": 2, "lang": "da", "exclude": ["x"], "blockAds": True}
    with ThreadPoolExecutor(len(wanted)) as pool:
        list(pool.map(lambda name: change(org, cid, **{name: wanted[name]}), wanted))
    assert org.workflow(cid)["config"].items() >= wanted.items()


def test_seeds_and_a_seed_file_take_each_others_place(org):
    file_id = ok(org.upload_seeds("http://b.test/"))["id"]
    cid = ok(org.add_workflow(SEED))["id"]

    def seeds_after(**config):
        return change(org, cid, **config)["seedFileId"], org.workflow(cid)["firstSeed"]

    assert seeds_after(seedFileId=file_id) == (file_id, "http://b.test/")
    assert seeds_after(limit=1) == (file_id, "http://b.test/")
    assert seeds_after(seeds=[SEED]) == (None, SEED)


@pytest.mark.parametrize(
    "config",
    [
        {"limt": 1},
        {"seeds": [{"url": SEED, "limt": 1}]},
        {"sessionPool": {"limt": 1}},
        {"paths": {"limt": 1}},
    ],
)
def test_an_unknown_key_in_a_config_is_refused_by_name(org, config):
    cid = ok(org.add_workflow(SEED))["id"]
    for reply in (
        org.add_workflow(SEED, config=config),
        org.patch(f"/crawlconfigs/{cid}", json={"config": config}),
        org.post("/crawlconfigs/check-scope", json={"url": SEED, "config": config}),
    ):
        problem = ok(reply, 422)["detail"][0]
        assert (problem["loc"][-1], problem["msg"]) == ("limt", "There is no field named limt")


def test_browsertrixs_fields_and_our_own_replies_are_accepted(org, stack):
    names = """seedFileId scopeType include exclude depth limit extraHops lang blockAds workers
        behaviorTimeout pageLoadTimeout pageExtraDelay postLoadDelay headless generateWACZ logging
        combineWARC useSitemap useRobots failOnFailedSeed failOnContentCheck behaviors userAgent
        customBehaviors selectLinks clickSelector alwaysAddBehaviorLinks saveStorage"""
    of_a_seed = "scopeType include exclude sitemap allowHash depth extraHops"
    seed = {"url": SEED, **dict.fromkeys(of_a_seed.split())}
    config = dict.fromkeys(names.split()) | {"sessionPool": {}, "paths": {}}
    cid = ok(org.add_workflow(seed, config=config))["id"]
    with stack.database() as database:
        database.workflows.update_one({"_id": UUID(cid)}, {"$set": {"config.from_later": 1}})
    workflow = org.workflow(cid)
    workflow["config"]["seeds"] = org.items(f"/crawlconfigs/{cid}/seeds")
    assert not ok(org.patch(f"/crawlconfigs/{cid}", json=workflow))["settings_changed"]
    ok(org.post("/crawlconfigs/", json=workflow))

    ok(set_defaults(org, proxyId=None, customBehaviors=[], dedupeCollId=org.collect()))
    ok(set_defaults(org, **org.info()["crawlingDefaults"]))
    ok(org.add_workflow(SEED))


def test_a_new_workflow_gets_the_defaults_that_it_does_not_name(org, site):
    cookie = "a.test\tFALSE\t/\tFALSE\t0\tid\t1"
    profile = ok(org.post("/profiles/cookies", params={"name": "Member"}, content=cookie))["id"]
    ok(set_defaults(org, exclude=["private"], lang="da", userAgent="Old", blockAds=True))
    ok(set_defaults(org, crawlTimeout=600, profileid=profile, userAgent=None))
    crawl = org.crawl(site.serve({"/": page("/open", "/private"), "/open": page()}))
    assert crawl.paths() == ["/", "/open"]
    workflow = org.workflow(crawl.workflow_id)
    assert (workflow["crawlTimeout"], workflow["profileid"]) == (600, profile)
    assert (workflow["config"]["lang"], workflow["config"]["userAgent"]) == ("da", None)
    question = {"url": f"{SEED}private", "config": {"seeds": [SEED]}}
    assert ok(org.post("/crawlconfigs/check-scope", json=question))["verdict"] == "excluded"

    own = {"exclude": [], "lang": None, "blockAds": False}
    cid = ok(org.add_workflow(SEED, config=own, crawlTimeout=0, profileid=None))["id"]
    assert change(org, cid, limit=1).items() >= own.items()
    assert (org.workflow(cid)["crawlTimeout"], org.workflow(cid)["profileid"]) == (0, None)


def test_defaults_that_no_workflow_could_have_are_refused(org, stack):
    assert ok(set_defaults(org, exclud=["x"]), 422)["detail"][0]["loc"] == ["body", "exclud"]
    reply = set_defaults(org, exclude=["["])
    assert refusal(reply) == (400, "invalid_regex")
    assert (reply.json()["field"], reply.json()["cause"]) == ("config.exclude", "missing ]: [")
    assert refusal(set_defaults(org, lang="Danish")) == (400, "invalid_lang")
    assert refusal(set_defaults(org, profileid=str(uuid4()))) == (404, "profile_not_found")
    assert refusal(set_defaults(org, crawlerChannel="beta")) == (404, "crawler_not_found")

    with stack.database() as database:  # As releases that did not check them stored them.
        stored = {"crawling_defaults": {"lang": "Danish"}}
        database.orgs.update_one({"_id": UUID(org.id)}, {"$set": stored})
    assert "crawling defaults" in ok(org.add_workflow(SEED), 400)["message"]
    ok(org.add_workflow(SEED, config={"lang": "da"}))


def test_an_organisation_keeps_the_settings_that_a_change_leaves_out(admin):
    new = {"name": str(uuid4()), "quotas": {"maxPagesPerCrawl": 5}}
    assert admin.post("/orgs/create", json=new | {"quotas": {"limt": 5}}).status_code == 422
    org = admin.within(ok(admin.post("/orgs/create", json=new))["id"])
    ok(org.post("/rename", json={"name": str(uuid4())}))
    for state in ({"readOnlyReason": "Unpaid"}, {}):
        ok(org.post("/read-only", json={"readOnly": True, **state}))
    info = org.info()
    assert (info["slug"], info["quotas"]["maxPagesPerCrawl"]) == (new["name"], 5)
    assert info["readOnlyReason"] == "Unpaid"
