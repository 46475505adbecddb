"""What was made or opened with someone's access ends, or is lowered, when that access is."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from time import monotonic
from uuid import UUID

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from crawlyard.storage.migrations.delegated_access import tie_to_makers
from crawlyard.storage.mongo import Database
from tests.support.client import CRAWLER, OWNER, VIEWER, Client, new_address, ok, refusal
from tests.support.site import Reply, page
from tests.support.waiting import eventually, throughout


def invite(inviter, role=OWNER):
    email = new_address()
    ok(inviter.post("/invite", json={"email": email, "role": role}))
    return email


def roles(org):
    """Of the keys, and of the invitations, oldest first."""
    return tuple([it["role"] for it in org.items(path)] for path in ("/api-keys", "/invites"))


def set_role(org, member, role):
    return org.patch("/user-role", json={"email": member.email, "role": role})


def test_races_leave_one_owner_and_no_key_above_its_maker(org):
    owners = [org.new_member(OWNER), org.new_member(OWNER)]
    body = {"name": "key", "role": OWNER}
    with ThreadPoolExecutor(10) as pool:
        for turn in range(5):
            for owner, other in (owners, owners[::-1]):
                if turn == 2:
                    pool.submit(set_role, owner, other, VIEWER)
                else:
                    pool.submit(owner.post, "/api-keys", json=body)
    members = org.info()["users"]
    assert sorted(it["role"] for it in members.values()) == [VIEWER, OWNER]
    assert all(it["role"] == members[it["createdBy"]]["role"] for it in org.items("/api-keys"))


def test_an_event_stream_and_a_jobs_webhook_end_with_their_access(org, site, stack):
    site.serve({"/": page("/held"), "/held": page(), "/hook": Reply()})
    gate, key, member = site.hold("/held"), org.new_key(CRAWLER), org.new_member(VIEWER)
    hook = {"url": site.url("/hook"), "events": ["started", "completed"]}
    body = {"url": site.url(), "sitemap": "skip", "webhook": hook}
    job = ok(key.post(f"{stack.url}/v2/crawl", json=body))["id"]
    eventually(lambda: site.hits("/hook"))
    with member.stream("GET", f"/crawls/{job}/events") as events:
        ok(Client(stack.url, member.token).post("/auth/jwt/logout"))
        ended = monotonic()
        assert b"event: done" not in events.read()
        assert monotonic() - ended < 10

    ok(org.delete(f"/api-keys/{key.key_id}"))
    gate.release()
    eventually(lambda: ok(org.get(f"/crawls/{job}/job"))["status"] == "completed")
    throughout(lambda: site.hits("/hook") == 1, 1)


def test_transfers_under_way_end_with_their_access(org, site):
    site.serve({"/big": Reply(os.urandom(48 * 2**20), mime="application/octet-stream")})
    crawl, key = org.crawl(site.url("/big")), org.new_key(CRAWLER)

    def seeds():
        yield b"http://a.test/1\n"
        eventually(lambda: "upload_seed_file" in org.get("/audit-log").text)
        ok(org.delete(f"/api-keys/{key.key_id}"))
        throughout(lambda: key.get("/crawls").status_code == 401, 1.2)
        yield b"http://a.test/2\n"

    with key.stream("GET", f"/crawls/{crawl.id}/download") as download:
        assert refusal(key.upload_seeds(seeds())) == (401, "invalid_credentials")
        with pytest.raises(httpx.RemoteProtocolError):
            download.read()
    assert org.items("/files") == []


def test_a_login_browser_is_cut_off_by_a_logout_and_closed_by_a_lower_role(org, site, stack):
    member = org.new_member(CRAWLER)
    opened = ok(member.post("/profiles/browser", json={"url": site.serve({"/": page()})}))
    path = f"/profiles/browser/{opened['browserid']}"
    ticket = eventually(lambda: ok(member.get(path)).get("url"))
    assert ok(member.get(path))["url"] == ticket
    url = stack.url.replace("http", "ws") + ticket
    with connect(url, proxy=None) as socket:
        ok(Client(stack.url, member.token).post("/auth/jwt/logout"))
        with pytest.raises(ConnectionClosed):
            eventually(lambda: not socket.recv(30), 30)
    for refused in (url, url.split("=")[0], url[:-1] + "%C3%A6"):
        with pytest.raises(InvalidStatus):
            connect(refused, proxy=None)

    again = Client.log_in(stack.url, member.email).within(org.id)
    ok(again.get(path))
    ok(set_role(org, member, VIEWER))
    ok(set_role(org, member, CRAWLER))
    assert refusal(again.get(path)) == (404, "no_such_browser")


async def test_keys_and_invitations_from_before_they_were_tied_to_their_makers(org, stack):
    gone, lowered, _ = makers = [org.new_member(OWNER) for _ in range(3)]
    for maker in makers:
        invite(maker.new_key(OWNER).new_key(OWNER))
    ids = {it["email"]: UUID(user_id) for user_id, it in org.info()["users"].items()}
    with stack.database() as database:
        database.memberships.delete_one({"user_id": ids[gone.email]})
        database.memberships.update_one({"user_id": ids[lowered.email]}, {"$set": {"role": VIEWER}})
        unset = {"$unset": {"inviter_id": 1, "mailed_id": 1}}
        database.invites.update_many({"org_id": UUID(org.id)}, unset)
    with closing(Database(stack.server_settings["mongo_url"])) as database:
        await tie_to_makers(database)
    assert roles(org) == ([VIEWER, VIEWER, OWNER, OWNER], [VIEWER, OWNER])
    ok(org.post("/remove", json={"email": lowered.email}))
    assert roles(org) == ([OWNER, OWNER], [OWNER])
