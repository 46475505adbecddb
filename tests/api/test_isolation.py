"""Every route of the OpenAPI document, tried by those who must not get through.

A new route fails `test_every_route_is_covered` until it is listed here.
"""

import re
from contextlib import contextmanager, nullcontext
from itertools import product
from uuid import UUID

import pytest

from tests.support.client import CRAWLER, OWNER, PASSWORD, VIEWER, Client, Org, ok, refusal
from tests.support.site import Reply, Site, page
from tests.support.waiting import eventually

SUPERUSER = 100
ORG = "/api/orgs/{oid}"
W, C = "/crawlconfigs/{cid}", "/crawls/{crawl_id}"
P, Q, B = C + "/pages/{page_id}", C + "/qa/{qa_run_id}", "/profiles/browser/{browser_id}"
L = "/collections/{coll_id}"


def in_sections(listing):
    sections = ("crawls", "uploads", "all-crawls")
    return ", ".join(listing.replace("*", it) for it in sections)


ITEM = "/*/{crawl_id}"
VIEWING_ITEMS = in_sections(
    f"""GET /*, GET /*/tagCounts, GET {ITEM}/replay.json, GET {ITEM}/download, GET {ITEM}/pages,
    GET {ITEM}/pagesSearch, GET {ITEM}/pages/{{page_id}},
    GET {ITEM}/pages/{{page_id}}/thumbnail, GET {ITEM}/pages/{{page_id}}/screenshot,
    GET {ITEM}/pages/{{page_id}}/markdown, GET {ITEM}/markdown.jsonl"""
)
ORG_ROUTES = {
    VIEWER: f"""GET , GET /metrics, GET /files, GET /files/{{file_id}}, GET /crawlconfigs,
        GET /crawlconfigs/tags, GET /crawlconfigs/tagCounts, GET /crawlconfigs/search-values,
        GET /crawlconfigs/next-runs, GET /metrics/monthly,
        GET {W}, GET {W}/seeds, GET {W}/revs, {VIEWING_ITEMS}, GET {C},
        GET /all-crawls/search-values, GET /collections, GET /collections/search-values,
        GET /collections/$all, GET {L}, GET {L}/replay.json, GET {L}/download, GET {L}/pages,
        GET {L}/markdown.jsonl,
        GET {L}/pageUrlCounts, GET /search, GET {C}/behaviorLogs, GET {C}/logLines,
        GET /all-crawls/{{crawl_id}}/player, GET {L}/player, GET /pages/history,
        GET {C}/report, GET {C}/urls, GET {C}/changes, GET {C}/changes/diff, GET {C}/job,
        GET {C}/seeds, GET {C}/errors, GET {C}/logs, GET {C}/events, GET {C}/qa,
        GET {C}/qa/activeQA, GET {Q}/replay.json, GET {Q}/download, GET {Q}/stats,
        GET {Q}/pages, GET {Q}/pages/{{page_id}}, GET {Q}/pages/{{page_id}}/screenshot,
        GET {Q}/pages/{{page_id}}/diff""",
    CRAWLER: f"""PUT /files/seedFile, DELETE /files/{{file_id}}, POST /crawlconfigs/,
        PUT /uploads/stream, PUT /uploads/formdata, POST /scrape,
        POST /crawlconfigs/check-seeds, POST /crawlconfigs/check-scope,
        POST /crawlconfigs/validate/custom-behavior,
        POST /trials, GET /trials/{{trial_id}}, POST /trials/{{trial_id}}/stop,
        PATCH {W}, GET /crawlconfigs/crawler-channels, DELETE {W}, POST {W}/run,
        {in_sections(f"PATCH {ITEM}, POST /*/delete")}, GET /uploads/{{crawl_id}},
        GET /all-crawls/{{crawl_id}}, POST /collections, PATCH {L}, DELETE {L}, POST {L}/add,
        POST {L}/remove, POST {L}/home-url, PUT {L}/thumbnail, DELETE {L}/thumbnail,
        POST {L}/dedupeIndex/create,
        GET /crawls/stats, GET {C}/access, POST {C}/stop,
        POST {C}/cancel, POST {C}/pause, POST {C}/resume, POST {C}/scale, GET {C}/queue,
        GET {C}/queueMatchAll, POST {C}/exclusions, DELETE {C}/exclusions, POST {C}/urls,
        GET {C}/traps, POST {C}/traps/allow,
        POST {C}/job/keep, POST {C}/patch,
        PATCH {P}, POST {P}/notes, PATCH {P}/notes, POST {P}/notes/delete,
        POST {C}/qa/start, POST {C}/qa/stop, POST {C}/qa/cancel, POST {C}/qa/delete,
        GET /crawlconfigs/crawler-proxies, POST /profiles/browser,
        POST {B}/ping, POST {B}/navigate, GET {B}, GET {B}/access, DELETE {B}, POST /profiles,
        GET /profiles/tagCounts, POST /profiles/cookies, PUT /profiles/{{profile_id}}/cookies,
        GET /profiles, GET /profiles/{{profile_id}}, PATCH /profiles/{{profile_id}},
        DELETE /profiles/{{profile_id}}""",
    OWNER: f"""POST /rename, POST /defaults/crawling, POST /invite, GET /invites,
        POST /invites/delete, PATCH /user-role, POST /remove, POST /api-keys, GET /api-keys,
        DELETE /api-keys/{{key_id}}, GET /audit-log, POST /pause-on-quota,
        POST /recalculate-storage, POST /event-webhook-urls, GET /webhook-secret,
        POST /webhook-secret, GET /webhooks, GET /webhooks/{{notification_id}},
        POST /webhooks/{{notification_id}}/retry, POST /public-profile,
        POST {L}/dedupeIndex/purge, POST {L}/dedupeIndex/delete""",
    SUPERUSER: "DELETE , POST /add-user, POST /quotas, POST /read-only",
}
SUPERUSER_ROUTES = """POST /orgs/create, GET /orgs/slugs, GET /orgs/slug-lookup,
    GET /orgs/all/crawls, GET /orgs/all/crawls/stats, GET /orgs/all/crawls/{crawl_id},
    GET /orgs/all/crawls/{crawl_id}/replay.json, GET /users/invites, GET /users/unsent-mail,
    GET /orgs/all/uploads/{crawl_id}/replay.json, GET /orgs/all/all-crawls/{crawl_id}/replay.json,
    GET /orgs/all/crawls/{crawl_id}/qa/{qa_run_id}/replay.json"""
USER_ROUTES = """GET /orgs, GET /users/me, PATCH /users/me, PUT /users/me/password-change,
    GET /users/me/invite/{token}, POST /orgs/invite-accept/{token}, POST /auth/jwt/refresh,
    POST /auth/jwt/logout, GET /users/me/deleted-orgs"""
PUBLIC_ROUTES = """GET /settings, POST /auth/jwt/login, POST /auth/register, POST /auth/verify,
    POST /auth/forgot-password, POST /auth/reset-password, POST /auth/request-verify-token,
    GET /users/invite/{token}, GET /orgs/{oid}/collections/{coll_id}/public/replay.json,
    GET /orgs/{oid}/collections/{coll_id}/public/pages, GET /public/orgs/{org_slug}/collections,
    GET /orgs/{oid}/collections/{coll_id}/public/player,
    GET /public/orgs/{org_slug}/collections/{coll_slug},
    GET /public/orgs/{org_slug}/collections/{coll_slug}/download,
    GET /public/orgs/{org_slug}/collections/{coll_slug}/thumbnail"""
JOB, BATCH, EXTRACT = "/crawl/{job_id}", "/batch/scrape/{job_id}", "/extract/{job_id}"
SCRAPE_API_ROUTES = {
    VIEWER: f"""GET {JOB}, GET {JOB}/errors, GET {BATCH}, GET {BATCH}/errors, GET {EXTRACT},
        GET /crawl/active, GET /parse/formats, GET /concurrency-check, GET /team/queue-status,
        GET /team/credit-usage, GET /team/token-usage""",
    CRAWLER: f"""POST /scrape, POST /map, POST /search, POST /parse, POST /crawl,
        POST /batch/scrape, POST /extract, DELETE {JOB}, DELETE {BATCH}, DELETE {EXTRACT}""",
}


def parse(listing, prefix):
    entries = (entry.strip().partition(" ") for entry in listing.split(","))
    return [(method, prefix + path) for method, _, path in entries]


NEEDED = {route: role for role, listing in ORG_ROUTES.items() for route in parse(listing, ORG)}
NEEDED |= dict.fromkeys(parse(SUPERUSER_ROUTES, "/api"), SUPERUSER)
KEY_NEEDED = {
    route: role
    for role, listing in SCRAPE_API_ROUTES.items()
    for route in (*parse(listing, "/v1"), *parse(listing, "/v2"))
}


@pytest.fixture(scope="module")
def routes(admin):
    paths = ok(admin.get("/openapi.json"))["paths"]
    return [(method.upper(), path) for path, operations in paths.items() for method in operations]


@pytest.fixture(scope="module")
def victim(admin):
    """An organisation with one of everything, and a crawl that is still running."""
    org, site = admin.new_org(), Site()
    site.serve({"/": page("/held"), "/hook": Reply(), "/reviewed": page()})
    site.hold("/held")
    ok(org.post("/event-webhook-urls", json={"crawlStarted": site.url("/hook")}))
    crawl = org.start(
        site.url(), exclude="old", workflow={"name": "Confidential", "tags": ["Confidential"]}
    )
    page_id = crawl.wait_for_pages(1).pages()[0]["id"]
    ok(org.post("/invite", json={"email": "confidential@example.com", "role": VIEWER}))
    reviewed = org.crawl(site.url("/reviewed"))
    browsers = [
        ok(org.post("/profiles/browser", json={"url": site.url()}))["browserid"] for _ in range(2)
    ]
    saving = {"name": "Confidential", "browserid": browsers[0]}
    org.ids = {
        "reviewed_id": reviewed.id,
        "reviewed_url": site.url("/reviewed"),
        "qa_run_id": reviewed.run_qa(),
        "profile_id": eventually(lambda: ok(org.post("/profiles", json=saving)).get("id")),
        "browser_id": browsers[1],
        "trial_id": ok(org.post("/trials", json={"cid": reviewed.workflow_id}))["id"],
        "coll_id": org.collect(reviewed.id, name="Confidential"),
        "org_slug": org.info()["slug"],
        "coll_slug": "confidential",
        "oid": org.id,
        "cid": crawl.workflow_id,
        "crawl_id": crawl.id,
        "page_id": page_id,
        "note_id": ok(crawl.post(f"/pages/{page_id}/notes", json={"text": "Confidential"}))["data"][
            "id"
        ],
        "file_id": ok(org.upload_seeds(site.url()))["id"],
        "key_id": ok(org.post("/api-keys", json={"name": "Confidential", "role": VIEWER}))["id"],
        "notification_id": eventually(
            lambda: (it := org.items("/webhooks", success=True))[1:] and it
        )[0]["id"],
        "token": "unknown",
        "job_id": crawl.id,
        "email": org.new_member(VIEWER).email,
    }
    yield org
    ok(crawl.post("/cancel"))
    org.delete(f"/profiles/browser/{browsers[1]}")
    site.close()


def attempt(client, route, ids):
    """With input that every route accepts, so that only access can be the reason for a refusal."""
    body = {
        "name": f"Name {ids['oid']}",
        "email": ids["email"],
        "password": PASSWORD,
        "role": VIEWER,
    }
    body |= {"config": {"seedFileId": ids["file_id"]}, "crawl_ids": [ids["crawl_id"]], "scale": 2}
    body |= {"urls": ["http://a.test/"], "approved": True, "text": "x", "id": ids["note_id"]}
    body |= {"delete_list": [ids["note_id"]], "readOnly": True, "pauseOnQuota": True}
    query = {"regex": "old", "offset": 0, "count": 1, "filename": "x", "name": "x"}
    body |= {"qa_run_ids": [ids["qa_run_id"]], "browserid": ids["browser_id"]}
    body |= {"url": "http://a.test/", "customBehavior": "x", "profileId": ids["profile_id"]}
    body |= {"crawlIds": [ids["reviewed_id"]], "pattern": "a.test/*"}
    query |= {"screenshotThresholds": 0.5, "textThresholds": 0.5}
    query |= {"q": "page"}
    method, path = route
    if path.endswith("/changes/diff"):
        query["url"] = "http://a.test/"
    if path.endswith("/pages/history"):
        query |= {"url": ids["reviewed_url"]}
    if path.endswith("/scrape"):
        body |= {"url": ids["reviewed_url"], "renderer": "http"}
    if path.endswith("/defaults/crawling"):  # It refuses the keys that it does not know.
        body = {"lang": "da"}
    if "/qa" in path:
        ids = ids | {"crawl_id": ids["reviewed_id"]}
    return client.request(method, client.server + path.format(**ids), json=body, params=query)


@contextmanager
def unchanged(victim, stack):
    def state():
        owned = {"org_id": UUID(victim.id)}
        names = (
            "workflows pages seed_files api_keys invites memberships notifications audit_entries "
            "profiles profile_logins files collections"
        )
        with stack.database() as database:
            rows = [list(database[name].find(owned)) for name in names.split()]
            run = database.runs.find_one(
                owned, ["state", "ending", "config", "scale", "counts.found"]
            )
            return rows, run, database.items.find_one(owned, ["name"])

    before = state()
    yield
    assert state() == before


def as_user_and_key(org, role):
    key = ok(org.post("/api-keys", json={"name": "key", "role": role}))["key"]
    return org.new_member(role), Client(org.server, key)


def test_every_route_is_covered(routes):
    in_no_org = {*parse(USER_ROUTES, "/api"), *parse(PUBLIC_ROUTES, "/api")}
    assert set(routes) == {*NEEDED, *KEY_NEEDED, *in_no_org}


def test_without_a_token(routes, victim, anonymous, stack):
    with unchanged(victim, stack):
        for route in set(routes) - set(parse(PUBLIC_ROUTES, "/api")):
            assert attempt(anonymous, route, victim.ids).status_code == 401, route


def test_public_routes_show_nothing_that_was_not_published(victim, anonymous):
    for route in (it for it in parse(PUBLIC_ROUTES, "/api") if "/public/" in it[1]):
        assert attempt(anonymous, route, victim.ids).status_code == 404, route


@pytest.mark.parametrize("role", [VIEWER, CRAWLER, OWNER])
def test_with_too_low_a_role(victim, role, stack):
    for caller in as_user_and_key(victim, role):
        with (
            unchanged(victim, stack) if isinstance(caller, Org) else nullcontext()
        ):  # A key notes its use.
            for route in (route for route, needed in NEEDED.items() if needed > role):
                assert attempt(caller, route, victim.ids).status_code == 403, route


def test_as_the_owner_of_another_org(victim, org, stack):
    callers = as_user_and_key(org, OWNER)
    with unchanged(victim, stack):
        for caller, route in product(callers, (it for it in NEEDED if it[1].startswith(ORG))):
            assert refusal(attempt(caller, route, victim.ids)) == (404, "org_not_found"), route


@pytest.mark.parametrize("role", [VIEWER, CRAWLER, OWNER])
def test_with_just_enough_of_a_role_in_ones_own_org_but_another_orgs_ids(victim, org, role, stack):
    caller = org.new_member(role)
    with unchanged(victim, stack):
        for route in (route for route, needed in NEEDED.items() if needed == role):
            reply = attempt(caller, route, victim.ids | {"oid": org.id})
            assert reply.status_code in (200, 400, 404), (route, reply.text)
            assert "onfidential" not in reply.text, route
            names_an_id = re.search(
                r"\{(?!oid)|/crawlconfigs/$|(?<!invites)/delete$|^POST .*/(profiles|collections)$",
                " ".join(route),
            )
            if route[1].endswith(("{crawl_id}/pages", "/pagesSearch")):
                assert ok(reply)["items"] == []
            elif names_an_id:
                assert reply.status_code == 404, (route, reply.text)


def test_the_scrape_api_takes_only_a_key_with_enough_of_a_role(victim):
    member, key = as_user_and_key(victim, VIEWER)
    for route, needed in KEY_NEEDED.items():
        assert attempt(member, route, victim.ids).status_code == 401, route
        is_refused = attempt(key, route, victim.ids).status_code == 403
        assert is_refused == (needed > VIEWER), route


def test_the_scrape_api_shows_no_job_of_another_org(org, admin, site, model_server):
    url = site.serve({"/": page()})
    body = {"url": url, "urls": [url], "prompt": None}
    _, owner = as_user_and_key(org, CRAWLER)
    _, stranger = as_user_and_key(admin.new_org(), OWNER)
    asking = {"prompt": model_server.new_script().word}
    for path, more in ((JOB, {}), (BATCH, {}), (EXTRACT, asking)):
        start = f"{org.server}/v2{path.removesuffix('/{job_id}')}"
        job_id = ok(owner.post(start, json=body | more))["id"]
        for method, route in (it for it in KEY_NEEDED if it[1][3:].startswith(path)):
            address = org.server + route.format(job_id=job_id)
            assert stranger.request(method, address).status_code == 404, route
            assert owner.get(address).status_code == 200, route
