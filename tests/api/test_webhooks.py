import hmac
import json

from tests.support.client import ok, refusal
from tests.support.quick.sitecustomize import FIRST_BACK_OFF_SECONDS
from tests.support.site import Reply
from tests.support.waiting import eventually, throughout


def listen(org, receiver, *events):
    urls = {event: receiver.url(f"/{event}") for event in events}
    return ok(org.post("/event-webhook-urls", json=urls))["secret"]


def bodies(receiver, event):
    return [json.loads(it.body) for it in receiver.requests if it.path == f"/{event}"]


def test_each_event_is_sent_once_signed_and_logged(org, site, new_site, anonymous, stack):
    receiver = new_site()
    receiver.fallback = Reply()
    secret = listen(org, receiver, "crawlStarted", "crawlFinished", "crawlReviewed", "crawlDeleted")
    site.serve_pages(1)
    gate = site.hold("/page/0000")
    crawl = org.start(site.url()).wait_for_pages(1)
    ok(crawl.post("/pause"))
    ok(crawl.wait("paused").post("/resume"))
    gate.release()
    (finished,) = eventually(lambda: bodies(receiver, "crawlFinished"))
    assert anonymous.get(stack.url + finished["resources"][0]["path"]).status_code == 200
    ok(org.patch(f"/crawls/{crawl.id}", json={"reviewStatus": 5, "description": "Fine"}))
    ok(org.post("/crawls/delete", json={"crawl_ids": [crawl.id]}))
    eventually(lambda: len(org.items("/webhooks", success=True)) == 4)

    shared = {"orgId": org.id, "itemId": crawl.id}
    assert bodies(receiver, "crawlStarted") == [
        shared | {"event": "crawlStarted", "scheduled": False}
    ]
    assert (finished["state"], len(finished["resources"])) == ("complete", 2)
    assert finished["concerns"] == []
    assert bodies(receiver, "crawlReviewed")[0]["reviewStatusLabel"] == "Excellent"
    assert bodies(receiver, "crawlDeleted") == [shared | {"event": "crawlDeleted"}]
    for request in receiver.requests:
        signed = f"{request.headers['X-Crawlyard-Timestamp']}.".encode() + request.body
        expected = hmac.digest(secret.encode(), signed, "sha256").hex()
        assert request.headers["X-Crawlyard-Signature"] == f"sha256={expected}"
        logged = ok(org.get(f"/webhooks/{request.headers['X-Crawlyard-Delivery']}"))
        assert (f"/{logged['event']}", logged["attempts"]) == (request.path, 1)
    assert (
        ok(org.get("/webhook-secret"))["secret"]
        == secret
        != ok(org.post("/webhook-secret"))["secret"]
    )


def test_failures_are_retried_up_to_the_limit_and_then_by_hand(org, new_site):
    receiver = new_site()
    receiver.fallback = Reply(status=302, headers={"Location": "/elsewhere"})
    url = receiver.url("/crawlFinished")
    ok(
        org.post(
            "/event-webhook-urls", json={"crawlFinished": url.replace("://", "://me:hook-pw@")}
        )
    )
    assert org.info()["webhookUrls"]["crawlFinished"] == url
    org.crawl("http://nowhere.invalid/", ending="failed")

    (logged,) = eventually(lambda: [it for it in org.items("/webhooks") if it["attempts"] == 3])
    assert (logged["success"], logged["lastError"]) == (False, "HTTP status 302")
    [concern] = bodies(receiver, "crawlFinished")[0]["concerns"]
    assert (concern["code"], concern["examples"]) == ("failed_pages", ["http://nowhere.invalid/"])
    times = [it.at for it in receiver.requests]
    assert times[2] - times[1] >= 4 * FIRST_BACK_OFF_SECONDS
    throughout(lambda: len(receiver.requests) == 3, 1)

    receiver.fallback = Reply(status=200)
    ok(org.post(f"/webhooks/{logged['id']}/retry"))
    assert (
        eventually(lambda: org.items("/webhooks", success=True, event="crawlFinished"))[0][
            "attempts"
        ]
        == 4
    )
    assert receiver.requests[-1].headers["Authorization"] == "Basic bWU6aG9vay1wdw=="


def test_a_webhook_cannot_reach_what_a_crawl_cannot(org, stack, site):
    literal = org.post("/event-webhook-urls", json={"crawlFinished": site.url("/", "127.0.0.2")})
    assert refusal(literal) == (400, "invalid_webhook_url")
    urls = {
        "crawlStarted": site.url("/", "elsewhere.test"),
        "crawlFinished": f"{stack.url}/healthz",
    }
    ok(org.post("/event-webhook-urls", json=urls))
    org.crawl("http://nowhere.invalid/", ending="failed")
    eventually(lambda: [it["attempts"] > 0 for it in org.items("/webhooks")] == [True, True])
    started, finished = (it["lastError"] for it in org.items("/webhooks"))
    assert ("private address" in started, "Crawlyard itself" in finished) == (True, True)
