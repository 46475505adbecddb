"""A trial run shows a site's size and traps, and leaves nothing behind."""

import re
from uuid import UUID, uuid4

from tests.support.client import ok, refusal
from tests.support.site import Reply, image, page, redirect
from tests.support.waiting import eventually


def ask(org, *seeds, config=None, **fields):
    config = {"renderer": "http", **({"seeds": seeds} if seeds else {}), **(config or {})}
    return org.post("/trials", json={"config": config, **fields})


def finished(org, started):
    path = f"/trials/{ok(started)['id']}"
    return eventually(lambda: (it := ok(org.get(path)))["finished"] and it, 120)


def named(parts, site):
    return {it["name"].replace(f":{site.port}", ""): it for it in parts}


def test_a_small_site_is_seen_whole_and_nothing_is_kept(org, site, stack):
    docs, other = [f"/docs/{it}" for it in "abc"], site.url("/shop", "b.test")
    links = *docs, "/item?id=1", "/item?id=2", "/moved", "/gone", "/private", other
    site.serve({it: page(title=it) for it in (*docs, "/item?id=1", "/item?id=2")})
    site.serve({"/": page(*links, extra="<img src=/logo.png>"), "/logo.png": image()})
    site.serve({"/moved": redirect("/docs/a"), "/docs/c": Reply("%PDF", mime="application/pdf")})
    ok(org.post("/defaults/crawling", json={"exclude": ["private"]}))

    trial = finished(org, ask(org, site.url()))

    result = trial["result"]
    assert (trial["state"], result["sawWholeSite"], result["traps"]) == ("complete", True, [])
    assert result["summary"].endswith("found 7 pages. 1 page did not load.")
    assert result["skipped"] == {"excluded": 1, "out_of_scope": 1}
    hosts, patterns = named(result["hosts"], site), named(result["patterns"], site)
    assert (hosts["a.test"]["pages"], hosts["a.test"]["resources"]) == (7, 1)
    assert (hosts["b.test"]["pages"], hosts["b.test"]["outOfScope"]) == (0, 1)
    assert {name: it["pages"] for name, it in patterns.items()} == {
        "a.test/docs/*": 3,
        "a.test/item?id=*": 2,
    }
    assert {it["name"]: it["count"] for it in result["types"]} == {
        "text/html": 6,
        "application/pdf": 1,
        "image/png": 1,
    }
    assert site.hits("/private") == 0

    def leftovers():
        names = "items workflows pages files ledger segments seed_lists seed_chunks"
        with stack.database() as database:
            return [it for it in names.split() if database[it].find_one({"org_id": UUID(org.id)})]

    eventually(lambda: not leftovers())
    assert not stack.stored_objects(org.id)
    assert org.info()["bytesStored"] == 0
    assert sum(org.info()["crawlExecSeconds"].values()) > 0


def test_a_larger_site_is_called_so_and_an_offered_exclusion_takes_effect(org, site):
    filters = [f"/find?a={a}&b={b}&c={c}" for a in range(4) for b in range(4) for c in range(4)]
    site.serve({"a.test/": page("/about", site.url("/", "b.test"), *filters)})
    site.fallback = page()
    workflow = ok(org.add_workflow(site.url(), config={"scopeType": "any"}))["id"]

    result = finished(org, ask(org, cid=workflow, maxPages=3))["result"]

    assert (result["sawWholeSite"], result["visited"], result["pages"]) == (False, 3, 67)
    assert "larger than what the trial saw" in result["summary"]
    assert len(site.requests) == 3
    [trap] = result["traps"]
    assert all(re.search(trap["exclusion"], site.url(it)) for it in filters)

    exclude = [trap["exclusion"], named(result["hosts"], site)["b.test"]["exclusion"]]
    result = finished(org, ask(org, cid=workflow, config={"exclude": exclude}))["result"]
    assert (result["sawWholeSite"], result["pages"]) == (True, 2)
    assert not org.workflow(workflow)["config"]["exclude"]


def test_a_trial_ends_at_its_time_limit_and_takes_its_turn(org, site):
    site.serve({"/": page("/held")})
    gate = site.hold("/held")
    org.set_quotas(maxConcurrentCrawls=1, maxPagesPerCrawl=9)
    first = ask(org, site.url(), maxSeconds=5)
    second = ask(org, site.url("/second"))
    ok(org.post(f"/trials/{ok(second)['id']}/stop"))

    assert ok(first)["maxPages"] == 9
    assert finished(org, second)["state"] == "stopped_by_user"
    trial = finished(org, first)
    assert "time limit" in trial["stateReason"]
    assert not trial["result"]["sawWholeSite"]
    assert site.hits("/second") == 0
    gate.release()


def test_the_guard_holds_and_a_failure_is_explained(org):
    trial = finished(org, ask(org, org.server))
    assert trial["state"] == "failed"
    assert "No page was captured" in trial["stateReason"]
    assert not trial["result"]["sawWholeSite"]


def test_what_cannot_be_tried_is_refused(org, site):
    assert refusal(ask(org)) == (400, "no_seeds")
    assert refusal(ask(org, site.url(), config={"exclude": "("})) == (400, "invalid_regex")
    assert ask(org, site.url(), maxPages=10**6).status_code == 422
    assert refusal(org.get("/trials/unknown")) == (404, "trial_not_found")
    ok(org.post("/read-only", json={"readOnly": True}))
    assert refusal(ask(org, site.url())) == (403, "org_set_to_read_only")


def test_a_trap_that_a_crawl_would_end_by_itself_is_named(org, site):
    site.fallback = lambda _: page(*(f"/{it};jsessionid={uuid4().hex}" for it in "abc"))
    result = finished(org, ask(org, site.url()))["result"]
    [trap] = result["traps"]
    assert "jsessionid" in trap["pattern"]
    assert (trap["endsByItself"], result["sawWholeSite"]) == (True, True)
