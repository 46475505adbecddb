"""Invitations, passwords and logins, on a server without mail."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest

from tests.support.client import CRAWLER, OWNER, PASSWORD, VIEWER, Client, new_address, ok, refusal
from tests.support.site import page


def log_in(client, email, password):
    return client.post("/auth/jwt/login", data={"username": email, "password": password})


def unsent_tokens(admin, email):
    links = [it["link"] for it in ok(admin.get("/users/unsent-mail"))["items"] if it["to"] == email]
    return [parse_qs(urlsplit(link).query)["token"][0] for link in links]


def test_a_new_user_is_invited_and_registers_once(org, anonymous, admin):
    email = new_address()
    invited = ok(org.post("/invite", json={"email": email.upper(), "role": OWNER}))
    token = invited["token"]
    assert (invited["invited"], token in invited["link"]) == ("new_user", True)
    again = org.post("/invite", json={"email": email, "role": VIEWER})
    assert refusal(again) == (403, "This user has already been invited")
    seen = ok(anonymous.get(f"/users/invite/{token}", params={"email": email}))
    assert (seen["oid"], seen["role"], seen["firstOrgAdmin"]) == (org.id, OWNER, True)
    assert anonymous.get(f"/users/invite/{token}").json()["detail"][0]["msg"] == "Field required"
    assert email in [it["email"] for it in ok(admin.get("/users/invites"))["items"]]

    body = {"email": email, "password": PASSWORD, "inviteToken": token}
    for change, detail in (
        ({"inviteToken": None}, "invite_token_required"),
        ({"email": new_address()}, "invalid_invite"),
        ({"password": "x" * 65}, "invalid_password"),
    ):
        assert refusal(anonymous.post("/auth/register", json=body | change)) == (400, detail)
    user = ok(anonymous.post("/auth/register", json=body), 201)
    assert (user["name"], user["is_verified"], user["orgs"][0]["role"]) == (email, False, OWNER)
    assert refusal(anonymous.post("/auth/register", json=body)) == (400, "invalid_invite")
    assert org.items("/invites") == []


def test_an_existing_user_accepts_an_invitation_meant_for_them(org, admin, stack):
    invitee, stranger = (Client.log_in(stack.url, org.new_member(VIEWER).email) for _ in "ab")
    other = admin.new_org()
    body = {"email": invitee.email, "role": CRAWLER}
    stale = ok(other.post("/invite", json=body))["token"]
    assert refusal(other.post("/invite", json=body)) == (403, "user_already_invited_to_org")
    assert ok(other.post("/invites/delete", json=body)) == {"removed": True, "count": 1}
    assert refusal(other.post("/invites/delete", json=body)) == (404, "invite_not_found")
    token = ok(other.post("/invite", json=body))["token"]

    assert refusal(invitee.post(f"/orgs/invite-accept/{stale}")) == (400, "invalid_invite")
    assert refusal(stranger.post(f"/orgs/invite-accept/{token}")) == (400, "invalid_invite")
    assert ok(invitee.get(f"/users/me/invite/{token}"))["inviterName"] == "admin"
    assert ok(invitee.post(f"/orgs/invite-accept/{token}"))["org"]["id"] == other.id
    assert (
        refusal(other.post("/invite", json=body))[1]
        == "User already a member of this organization."
    )
    assert (
        refusal(other.post("/invite", json=body | {"email": admin.email}))[1]
        == "Can't invite ourselves!"
    )
    assert refusal(invitee.get("/users/invites")) == (403, "not_allowed")
    assert token not in stack.output


def mailed_token(admin, email):
    return urlsplit(admin.unsent_link(email, "/join/")).path.removeprefix("/join/")


def register(client, email, token, password=PASSWORD):
    body = {"email": email, "password": password, "inviteToken": token}
    return client.post("/auth/register", json=body)


@pytest.mark.parametrize("way", ["invitation", "reset"])
def test_an_address_goes_to_whoever_reads_its_mail_and_not_to_an_inviter(
    org, admin, anonymous, stack, way
):
    email, other = new_address(), admin.new_org()
    invitation = {"email": email, "role": OWNER}
    token = ok(org.post("/invite", json=invitation))["token"]
    assert not ok(register(anonymous, email, token), 201)["is_verified"]
    inviter = Client.log_in(stack.url, email)
    key = inviter.within(org.id).new_key(OWNER)
    added = other.post("/add-user", json=invitation | {"password": PASSWORD})
    assert refusal(added) == (400, "user_already_exists")

    passed_on = ok(other.post("/invite", json=invitation))["token"]
    taking = register(anonymous, email, passed_on, "the-owners-own")
    assert refusal(taking) == (400, "invalid_current_password")
    if way == "invitation":
        mailed = mailed_token(admin, email)
        seen = ok(anonymous.get(f"/users/invite/{mailed}", params={"email": email}))
        assert seen["unconfirmedAccount"]
        assert len(ok(register(anonymous, email, mailed, "the-owners-own"), 201)["orgs"]) == 2
        assert refusal(register(anonymous, email, passed_on)) == (400, "invalid_invite")
    else:
        ok(anonymous.post("/auth/forgot-password", json={"email": email}), 202)
        reset = {"token": admin.unsent_link(email, "/reset-").split("=")[1]}
        ok(anonymous.post("/auth/reset-password", json=reset | {"password": "the-owners-own"}))
    assert ok(log_in(anonymous, email, "the-owners-own"))["user_info"]["is_verified"]
    assert (inviter.get("/users/me").status_code, key.get("/crawls").status_code) == (401, 401)
    assert refusal(log_in(anonymous, email, PASSWORD)) == (400, "login_bad_credentials")


def test_a_mailed_invitation_confirms_an_account_and_takes_no_confirmed_one(
    org, admin, anonymous, stack
):
    email, others = new_address(), [admin.new_org(), admin.new_org()]
    invitation = {"email": email, "role": OWNER}
    ok(register(anonymous, email, ok(org.post("/invite", json=invitation))["token"]), 201)
    key = Client.log_in(stack.url, email).within(org.id).new_key(VIEWER)
    tokens = [
        ok(it.post("/invite", json=invitation)) and mailed_token(admin, email) for it in others
    ]
    assert ok(register(anonymous, email, tokens[0]), 201)["is_verified"]
    ok(key.get("/crawls"))
    taking = register(anonymous, email, tokens[1], "another-password")
    assert refusal(taking) == (400, "invalid_current_password")


def refreshed(client):
    return Client(client.server, ok(client.post("/auth/jwt/refresh"))["access_token"])


def statuses(*clients):
    return [it.get("/users/me").status_code for it in clients]


def test_logging_out_ends_all_tokens_of_that_login_and_no_other(org, stack):
    email = org.new_member(VIEWER).email
    first, other = Client.log_in(stack.url, email), Client.log_in(stack.url, email)
    second = refreshed(first)
    third = refreshed(second)
    ok(second.post("/auth/jwt/logout"))
    assert statuses(first, second, third, other) == [401, 401, 401, 200]
    assert third.post("/auth/jwt/refresh").status_code == 401


def test_changing_the_password_ends_every_other_token_and_reset_link(org, admin, anonymous, stack):
    email = org.new_member(VIEWER).email
    mine, other = Client.log_in(stack.url, email), Client.log_in(stack.url, email)
    copy = refreshed(mine)
    ok(anonymous.post("/auth/forgot-password", json={"email": email}), 202)
    change = {"email": email, "password": PASSWORD, "newPassword": "a-new-password"}
    ok(mine.put("/users/me/password-change", json=change))
    assert statuses(mine, refreshed(mine), other, copy) == [200, 200, 401, 401]
    reset = {"token": unsent_tokens(admin, email)[0], "password": "the-thiefs-own"}
    assert refusal(anonymous.post("/auth/reset-password", json=reset))[0] == 400

    ok(anonymous.post("/auth/forgot-password", json={"email": email}), 202)
    reset["token"] = unsent_tokens(admin, email)[0]
    ok(anonymous.post("/auth/reset-password", json=reset))
    assert statuses(mine) == [401]


def test_five_failures_lock_an_account_until_its_password_is_reset(org, anonymous, admin):
    member = org.new_member(VIEWER)
    with ThreadPoolExecutor(12) as pool:
        replies = pool.map(lambda n: log_in(anonymous, member.email, f"guess-{n}"), range(12))
    assert sorted(reply.status_code for reply in replies) == [400] * 5 + [429] * 7
    assert refusal(log_in(anonymous, member.email, PASSWORD)) == (429, "too_many_login_attempts")

    (token,) = unsent_tokens(admin, member.email)
    reset = {"token": token, "password": "a-new-password"}
    ok(anonymous.post("/auth/reset-password", json=reset))
    ok(log_in(anonymous, member.email, "a-new-password"))
    assert refusal(anonymous.post("/auth/reset-password", json=reset)) == (
        400,
        "reset_password_bad_token",
    )
    assert member.get("/crawls").status_code == 401


def test_changing_the_password_lifts_a_lock_and_is_no_way_to_guess_it(org, anonymous, stack):
    member = org.new_member(VIEWER)
    me = Client(stack.url, member.token)

    def change(old):
        body = {"email": member.email, "password": old, "newPassword": "a-new-password"}
        return me.put("/users/me/password-change", json=body).status_code

    assert [log_in(anonymous, member.email, "guess").status_code for _ in range(6)][-1] == 429
    assert change(PASSWORD) == 200
    ok(log_in(anonymous, member.email, "a-new-password"))
    assert [change(it) for it in ["guess"] * 5 + ["a-new-password"]] == [400] * 5 + [429]


def test_an_account_that_only_claims_an_address_is_not_added_under_it(org, admin, stack):
    claimant, email = Client(stack.url, org.new_member(VIEWER).token), new_address()
    ok(claimant.patch("/users/me", json={"email": email, "password": PASSWORD}))
    other = admin.new_org()
    reply = other.post("/add-user", json={"email": email, "password": PASSWORD, "role": OWNER})
    assert refusal(reply) == (400, "user_already_exists")
    assert refusal(claimant.within(other.id).get("/crawls")) == (404, "org_not_found")


def test_a_success_clears_the_count(org, anonymous):
    email = org.new_member(VIEWER).email
    seen = [log_in(anonymous, email, it).status_code for it in (["wrong"] * 4 + [PASSWORD]) * 2]
    assert seen == ([400] * 4 + [200]) * 2


def test_a_token_lasts_as_long_as_the_settings_say_and_serves_one_purpose(
    org, anonymous, admin, stack
):
    member = org.new_member(VIEWER)
    ok(anonymous.post("/auth/forgot-password", json={"email": member.email}), 202)
    ok(anonymous.post("/auth/forgot-password", json={"email": new_address()}), 202)
    reset = unsent_tokens(admin, member.email)[0]
    expiries = [
        jwt.decode(it, options={"verify_signature": False})["exp"] for it in (member.token, reset)
    ]
    assert (
        abs(expiries[0] - expiries[1] + 3600 - ok(anonymous.get("/settings"))["jwtTokenLifetime"])
        < 600
    )
    assert Client(stack.url, reset).get("/users/me").status_code == 401
    assert (
        ok(Client(stack.url, member.token).post("/auth/jwt/refresh"))["user_info"]["email"]
        == member.email
    )


@pytest.mark.parametrize("path", ["/auth/forgot-password", "/auth/request-verify-token"])
def test_a_mailbox_is_not_flooded_with_links(org, anonymous, stack, path):
    member, email = org.new_member(VIEWER), new_address()
    change = {"email": email, "password": PASSWORD}
    ok(Client(stack.url, member.token).patch("/users/me", json=change))
    with stack.database() as database:

        def letters():
            ok(anonymous.post(path, json={"email": email}), 202)
            return database.unsent_mail.delete_many({"to": email}).deleted_count

        assert [letters() for _ in range(7)] == [1] * 5 + [0] * 2
        database.mail_counts.update_many({}, {"$set": {"expires": datetime.now(UTC)}})
        assert letters() == 1


def test_changing_name_address_and_password(org, site, stack, anonymous, admin):
    member = org.new_member(CRAWLER)
    crawl = member.crawl(site.serve({"/": page()}))
    me, email = Client(stack.url, member.token), new_address()
    assert refusal(me.patch("/users/me", json={})) == (400, "no_updates_specified")
    assert refusal(me.patch("/users/me", json={"email": admin.email, "password": PASSWORD})) == (
        400,
        "user_already_exists",
    )
    for wrong in ({}, {"password": "not-the-one"}):
        reply = me.patch("/users/me", json={"email": email} | wrong)
        assert refusal(reply) == (400, "invalid_current_password")
    ok(me.patch("/users/me", json={"name": "Renamed", "email": member.email}))
    assert ok(me.get("/users/me"))["is_verified"]
    ok(me.patch("/users/me", json={"email": email, "password": PASSWORD}))
    assert crawl.info()["userName"] == org.workflow(crawl.workflow_id)["createdByName"] == "Renamed"
    assert not ok(me.get("/users/me"))["is_verified"]

    change = {"email": email, "password": "not-the-one", "newPassword": "another-password"}
    assert refusal(me.put("/users/me/password-change", json=change)) == (
        400,
        "invalid_current_password",
    )
    ok(me.put("/users/me/password-change", json=change | {"password": PASSWORD}))
    ok(log_in(anonymous, email, "another-password"))
