from uuid import UUID, uuid4

from tests.support.client import CRAWLER, OWNER, PASSWORD, VIEWER, Client, ok, refusal
from tests.support.site import page
from tests.support.waiting import eventually


def test_rename_defaults_and_slug_lookups(org, admin):
    slug = uuid4().hex
    ok(org.post("/rename", json={"name": f"Renamed {slug}", "slug": slug}))
    assert refusal(org.post("/rename", json={"name": "my organization"})) == (
        400,
        "duplicate_org_name",
    )
    ok(org.post("/defaults/crawling", json={"lang": "da", "exclude": ["x"]}))
    assert (org.info()["slug"], org.info()["crawlingDefaults"]["lang"]) == (slug, "da")
    assert ok(admin.get("/orgs/slug-lookup"))[org.id] == slug
    assert slug in ok(admin.get("/orgs/slugs"))["slugs"]
    for search, found in ((f"NAMED {slug}", [org.id]), (f".*{slug}", [])):
        assert [
            it["id"] for it in ok(admin.get("/orgs", params={"search": search}))["items"]
        ] == found
    listed = ok(admin.get("/orgs", params={"sortBy": "slug", "sortDirection": -1}))["items"]
    slugs = [it["slug"] for it in listed[1:]]
    assert (listed[0]["default"], slugs) == (True, sorted(slugs, reverse=True))


def test_metrics_usage_and_recalculation(org, site, stack, admin):
    site.serve_pages(2)
    crawl = org.crawl(site.url())
    site.hold("/held")
    running = org.start(site.url("/held")).wait("running")
    size = crawl.info()["fileSize"]
    expected = {
        "storageUsedBytes": size,
        "crawlCount": 1,
        "pageCount": 3,
        "workflowsRunningCount": 1,
    }
    assert ok(org.get("/metrics")).items() >= expected.items()
    assert sum(org.info()["usage"].values()) >= 1
    assert org.new_member(VIEWER).info()["crawlExecSeconds"] == {}

    everywhere = [it["id"] for it in ok(admin.get("/orgs/all/crawls"))["items"]]
    assert (running.id in everywhere, crawl.id in everywhere) == (True, False)
    finished = ok(
        admin.get("/orgs/all/crawls", params={"runningOnly": False, "cid": crawl.workflow_id})
    )
    assert finished["items"] == [ok(admin.get(f"/orgs/all/crawls/{crawl.id}")) | {"config": None}]
    assert ok(admin.get(f"/orgs/all/crawls/{crawl.id}/replay.json"))["resources"][0]["size"] == size

    with stack.database() as database:
        database.orgs.update_one({"_id": UUID(org.id)}, {"$set": {"bytes_stored": 1}})
    ok(org.post("/recalculate-storage"))
    assert org.info()["bytesStored"] == size


def test_deleting_an_org_removes_all_of_it_and_users_who_had_no_other(
    org, long_crawl, admin, stack, site, anonymous
):
    only_here, also_elsewhere = org.new_member(OWNER), org.new_member(OWNER)
    joining = {"email": also_elsewhere.email, "password": PASSWORD, "role": VIEWER}
    ok(admin.new_org().post("/add-user", json=joining))
    link = ok(org.crawl(site.url("/page/0001", "b.test"), scopeType="page").get("/replay.json"))[
        "resources"
    ][0]
    ok(org.post("/invite", json={"email": "guest@example.com", "role": VIEWER}))
    ok(org.post("/api-keys", json={"name": "key", "role": VIEWER}))
    ok(org.upload_seeds(site.url()))
    long_crawl.download()
    name = org.info()["name"]

    assert ok(admin.delete(f"/orgs/{org.id}")) == {"deleted": True}
    assert refusal(org.get("/crawls")) == (404, "org_not_found")
    assert anonymous.get(stack.url + link["path"]).status_code == 404
    form = {"username": only_here.email, "password": PASSWORD}
    for reply, told in (
        (anonymous.post("/auth/jwt/login", data=form), (400, "org_deleted")),
        (only_here.get("/crawls"), (401, "invalid_credentials")),
        (also_elsewhere.get("/crawls"), (404, "org_not_found")),
    ):
        assert (refusal(reply), f"{name} was deleted" in reply.json()["message"]) == (told, True)
    guess = anonymous.post("/auth/jwt/login", data=form | {"password": "a-strangers-guess"})
    assert refusal(guess) == (400, "login_bad_credentials")
    assert len(ok(Client(stack.url, also_elsewhere.token).get("/users/me"))["orgs"]) == 1
    assert admin.get("/orgs/all/crawls/stats").status_code == 200
    with stack.database() as database:
        mine = {"org_id": UUID(org.id)}
        names = set(database.list_collection_names()) - {"tasks"}  # One waits to expire a snapshot.
        eventually(lambda: not [it for it in names if database[it].find_one(mine)])
    assert (stack.stored_objects(org.id), stack.processes(long_crawl.id)) == ({}, [])


def test_an_api_key_acts_in_its_own_org_until_it_is_revoked(org, admin, stack, site):
    created = ok(org.post("/api-keys", json={"name": "nightly", "role": CRAWLER}))
    assert created.keys() == {"id", "key"}
    robot = Client(stack.url, created["key"])
    crawl = robot.within(org.id).crawl(site.serve({"/": page()}))
    assert crawl.info()["userName"] == "nightly (API key)"
    assert [it["id"] for it in ok(robot.get("/orgs"))["items"]] == [org.id]
    assert refusal(robot.within(admin.new_org().id).get("/crawls")) == (404, "org_not_found")
    for path in (f"/orgs/{org.id}/api-keys", "/users/me", "/orgs/all/crawls"):
        assert robot.get(path).status_code == 403
    assert robot.post("/auth/jwt/refresh").status_code == 403

    (listed,) = org.items("/api-keys")
    assert (listed["name"], listed["role"], bool(listed["lastUsed"])) == ("nightly", CRAWLER, True)
    with stack.database() as database:
        stored = list(database.api_keys.find()) + list(database.audit_entries.find())
    assert created["key"] not in f"{listed} {stored} {stack.output}"
    ok(org.delete(f"/api-keys/{created['id']}"))
    assert (robot.get("/orgs").status_code, org.items("/api-keys")) == (401, [])


def test_the_audit_log_has_each_change_and_no_read_or_refusal(org, site):
    owner = org.new_member(OWNER)
    added = owner.add_workflow(site.url(), name="Audited")
    owner.delete(f"/crawlconfigs/{added.json()['id']}")
    owner.get("/crawls")
    owner.post("/rename", json={"name": "My Organization"})
    entries = owner.items("/audit-log")
    assert [it["action"] for it in entries] == [
        "delete_workflow",
        "create_workflow",
        "add_user",
        "create_org",
    ]
    assert (entries[1]["actor"], entries[1]["requestId"]) == (
        owner.email,
        added.headers["X-Request-ID"],
    )
    assert entries[0]["details"] == {"cid": added.json()["id"]}
    assert entries[2]["details"] == {"email": owner.email, "role": OWNER}
    assert owner.items("/audit-log", action="add_user") == entries[2:3]


def test_the_audit_log_has_one_entry_an_hour_for_a_keys_use_and_for_failed_logins(org, anonymous):
    key, namesake, member = org.new_key(CRAWLER), org.new_key(CRAWLER), org.new_member(VIEWER)
    for _ in range(10):
        ok(key.get("/crawls"))
        ok(key.get(f"{org.server}/v2/crawl/active"))
        anonymous.post("/auth/jwt/login", data={"username": member.email, "password": "a-guess"})
    namesake.collect()
    ok(org.delete(f"/api-keys/{key.key_id}"))
    assert key.get("/crawls").status_code == 401

    def entries(action, **query):
        found = org.items("/audit-log", action=action, **query)
        assert len(found) == len({it["at"][:13] for it in found}) > 0
        return found

    used = entries("use_api_key", userid=key.key_id)
    assert {call for it in used for call in it["details"]["calls"]} == {
        "list_crawls",
        "list_active_crawls",
    }
    assert entries("use_revoked_api_key")[0]["apiKey"]["id"] == key.key_id
    assert entries("create_collection")[0]["apiKey"]["hint"] == namesake.token[:7]
    failed = entries("failed_login")
    assert (failed[0]["actor"], failed[0]["apiKey"]) == (member.email, None)
    assert sum(it["details"]["count"] for it in failed) == 5
