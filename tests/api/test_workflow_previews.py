from datetime import datetime
from zoneinfo import ZoneInfo

from tests.support.client import ok, refusal
from tests.support.site import page

SEED = "http://a.test/docs/"


def test_a_typed_list_is_read_as_a_file_is(org):
    def read(text):
        reply = ok(org.post("/crawlconfigs/check-seeds", json={"text": text}))
        return reply["urls"], [(it["line"], it["verdict"]) for it in reply["notes"]]

    notes = [(1, "repaired"), (3, "rejected"), (4, "duplicate")]
    assert read("a.test\n\nsome words\nhttps://a.test/") == (["https://a.test/"], notes)
    assert read("words") == ([], [(1, "rejected")])
    assert not org.items("/audit-log", action="check_seeds")


def test_the_scope_of_unsaved_settings(org):
    def ask(url, config=None, **fields):
        config = {"seeds": ["http://c.test/", SEED]} if config is None else config
        return org.post("/crawlconfigs/check-scope", json={"url": url, "config": config, **fields})

    def verdict(url, **config):
        return ok(ask(url, {"seeds": ["http://c.test/", SEED], **config}))["verdict"]

    assert verdict(SEED + "#top", exclude="docs") == "seed"
    assert verdict("https://www.a.test/docs/x") == "in_scope"
    assert verdict("http://a.test/x") == "out_of_scope"
    assert verdict("http://a.test/x", scopeType="host") == "in_scope"
    assert verdict("http://b.test/", extraHops=1) == "extra_hop"
    assert verdict(SEED + "x", depth=0) == "depth"
    own = {"seeds": [{"url": SEED, "exclude": ["y", "x$"]}]}
    assert ok(ask(SEED + "x", own)) == {"verdict": "excluded", "seed": SEED, "pattern": "x$"}

    any_id = workflow = ok(org.add_workflow(SEED))["id"]
    way_out = ok(ask(SEED + "logout", profileid=any_id))
    assert (way_out["verdict"], way_out["pattern"]) == ("excluded", None)
    assert "logs out" in way_out["action"]
    allowing = {"seeds": [SEED], "allowActions": "logout"}
    assert ok(ask(SEED + "logout", allowing, profileid=any_id))["verdict"] == "in_scope"
    assert ok(ask(SEED, {}, cid=workflow))["verdict"] == "seed"
    assert ok(ask(SEED, {"seedFileId": ok(org.upload_seeds(SEED))["id"]}))["verdict"] == "seed"

    assert refusal(ask(SEED, {})) == (400, "no_seeds")
    for regex in ("(", r"(?=a)(a|aa)+\1(?!a|!)!"):
        reply = ask(SEED + "a" * 200 + "!", {"seeds": [SEED], "exclude": regex})
        assert refusal(reply) == (400, "invalid_regex")
    assert not org.items("/audit-log", action="check_scope")


def test_next_runs(org):
    def ask(schedule, timezone="UTC"):
        query = {"schedule": schedule, "timezone": timezone}
        return org.get("/crawlconfigs/next-runs", params=query)

    zone = ZoneInfo("Europe/Copenhagen")
    runs = ok(ask("0 8 1 */3 *", zone.key))["runs"]
    assert runs == sorted(set(runs))
    assert [datetime.fromisoformat(it).astimezone(zone).hour for it in runs] == [8] * 5
    assert ok(ask("")) == {"runs": []}
    assert refusal(ask("61 * * * *")) == (400, "invalid_schedule")
    assert refusal(ask("@daily", "Mars")) == (400, "invalid_timezone")


def test_search_and_newest_revisions_first(org):
    workflow = ok(org.add_workflow(SEED, name="Parish (old)"))["id"]
    ok(org.add_workflow("http://b.test/", name="Other"))
    for part in ("SH (O", "a.test/d"):
        assert [it["id"] for it in org.items("/crawlconfigs", search=part)] == [workflow]
    for seconds in (1, 2):
        ok(org.patch(f"/crawlconfigs/{workflow}", json={"crawlTimeout": seconds}))
    revisions = org.items(f"/crawlconfigs/{workflow}/revs", sortDirection=-1)
    assert [it["rev"] for it in revisions] == [1, 0]


def test_monthly_metrics(org, site):
    crawl = org.crawl(site.serve({"/": page()})).info()
    months = ok(org.get("/metrics/monthly"))
    held = {"month": crawl["started"][:7], "items": 1, "pages": 1, "bytes": crawl["fileSize"]}
    assert len(months) == 12
    assert [it for it in months if it["items"]] == [held]
