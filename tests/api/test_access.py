from uuid import uuid4

import pytest

from tests.support.client import CRAWLER, OWNER, PASSWORD, VIEWER, Client, ok, refusal
from tests.support.instance import ADMIN_EMAIL, ADMIN_PASSWORD
from tests.support.site import page


def test_login_gives_a_token_and_the_superuser_sees_the_default_org_first(anonymous):
    form = {"username": ADMIN_EMAIL.upper(), "password": ADMIN_PASSWORD, "grant_type": "password"}
    session = ok(anonymous.post("/auth/jwt/login", data=form))
    me = ok(anonymous.get("/users/me", params={"auth_bearer": session["access_token"]}))
    assert session["token_type"] == "bearer"
    assert (me["name"], me["is_superuser"]) == ("admin", True)
    assert me["orgs"][0] | {"id": 0} == {
        "id": 0,
        "name": "My Organization",
        "slug": "my-organization",
        "default": True,
        "role": 100,
    }


def test_wrong_password_and_unknown_user_look_the_same(anonymous, org):
    for email in (org.new_member(VIEWER).email, "nobody@example.com"):
        reply = anonymous.post(
            "/auth/jwt/login", data={"username": email, "password": "not-it-at-all"}
        )
        assert refusal(reply) == (400, "login_bad_credentials")


@pytest.mark.parametrize("token", [None, "nonsense"])
def test_no_token_or_a_bad_one_is_401(stack, token):
    reply = Client(stack.url, token).get("/users/me")
    assert refusal(reply) == (401, "invalid_credentials")
    assert reply.headers["WWW-Authenticate"] == "Bearer"


def test_org_names_and_slugs_are_unique_whatever_their_case_and_accents(admin):
    mark = uuid4().hex
    created = ok(admin.post("/orgs/create", json={"name": f"Café d'Or {mark}"}))
    assert admin.within(created["id"]).info()["slug"] == f"cafe-dor-{mark}"
    for body, detail in (
        ({"name": f"CAFE D'OR {mark}", "slug": mark}, "duplicate_org_name"),
        ({"name": mark, "slug": f"CAFÉ-dor-{mark}"}, "duplicate_org_slug"),
        ({"name": mark, "slug": "no spaces"}, "invalid_slug"),
    ):
        assert refusal(admin.post("/orgs/create", json=body)) == (400, detail)


def test_members_see_only_their_own_orgs_and_only_owners_see_the_members(org, admin, stack):
    viewer, owner = org.new_member(VIEWER), org.new_member(OWNER)
    assert [it["id"] for it in ok(Client(stack.url, viewer.token).get("/orgs"))["items"]] == [
        org.id
    ]
    assert viewer.info()["users"] == {}
    assert {it["email"]: it["role"] for it in owner.info()["users"].values()} == {
        viewer.email: VIEWER,
        owner.email: OWNER,
    }
    outsider = Client(stack.url, owner.token).within(admin.new_org().id)
    assert refusal(outsider.get("/crawls")) == (404, "org_not_found")


def test_each_role_is_refused_in_the_contracts_words(org, site, stack):
    viewer, crawler, owner = map(org.new_member, (VIEWER, CRAWLER, OWNER))
    assert refusal(viewer.add_workflow(site.url())) == (
        403,
        "User does not have permission to modify crawls",
    )
    newcomer = {"email": "new@example.com", "password": PASSWORD, "name": "New", "role": OWNER}
    assert refusal(owner.post("/add-user", json=newcomer)) == (403, "Not Allowed")
    create = Client(stack.url, owner.token).post("/orgs/create", json={"name": "Mine"})
    assert refusal(create) == (403, "Not Allowed")

    crawl = owner.crawl(site.serve({"/": page()}))
    assert ok(viewer.get(f"/crawls/{crawl.id}/pages"))["total"] == 1
    doomed = {"crawl_ids": [crawl.id]}
    assert refusal(crawler.post("/crawls/delete", json=doomed)) == (403, "not_allowed")
    assert ok(owner.post("/crawls/delete", json=doomed))["deleted"] == 1


def test_add_user_checks_its_input_and_never_echoes_the_password(org):
    body = {"email": f"{uuid4().hex}@example.com", "password": "short", "role": VIEWER}
    assert refusal(org.post("/add-user", json=body)) == (400, "invalid_password")
    for wrong in ({"role": 100}, {"email": "no address"}, {"email": None}):
        reply = org.post("/add-user", json=body | {"password": PASSWORD} | wrong)
        assert reply.status_code == 422
        assert PASSWORD not in reply.text
