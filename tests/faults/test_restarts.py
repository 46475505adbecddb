"""The roles, the servers and `serve` itself are stopped, frozen or killed, and work goes on."""

import signal

import httpx
import pytest
from firecrawl import Firecrawl

from crawlyard.protocol.states import FINAL
from tests.support.archives import assert_whole
from tests.support.client import ok, refusal
from tests.support.instance import Instance, all_gone, answers
from tests.support.sdk import Scraping, article
from tests.support.site import Reply, page
from tests.support.waiting import eventually, throughout


@pytest.fixture(scope="module")
def instance(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("restarts"), file_url_lifetime_seconds=2) as started:
        yield started


@pytest.fixture
def stack(instance):
    """This file's own instance, running and ready whatever an earlier test did to it."""
    if instance.process.poll() is not None:
        instance.start()
    eventually(lambda: answers(instance.url))
    return instance


def test_readiness_follows_the_servers_and_liveness_does_not(stack):
    with (
        httpx.Client(base_url=stack.url, timeout=60, trust_env=False) as probe,
    ):
        for program, name in (("/garage -c", "S3"), ("/mongod ", "MongoDB")):
            assert [ok(probe.get(it)) for it in ("/healthz", "/healthzStartup", "/readyz")] == [
                {}
            ] * 3
            server = stack.processes(program)[0]
            server.suspend()
            try:
                assert ok(probe.get("/readyz"), 503)["message"] == f"{name} does not answer."
                assert ok(probe.get("/healthz")) == {}
            finally:
                server.resume()
            eventually(lambda: probe.get("/readyz").is_success)


def test_each_role_and_server_can_be_killed_and_the_crawl_goes_on(stack, tmp_path, site):
    paths = site.serve_pages(200, images=True)
    site.delay = 0.05
    victims = ("-m crawlyard api ", "-m crawlyard controller ", "/garage -c", "/mongod ")
    gates = [site.hold(f"/page/{number:04}") for number in (40, 80, 120, 160)]
    crawl = stack.admin().new_org().start(site.url())
    with stack.explaining(crawl):
        for victim, gate in zip(victims, gates, strict=True):
            gate.wait_until_reached()
            stack.processes(victim)[0].kill()
            gate.release()
        # The api answers with errors, which have no state, until MongoDB is back.
        eventually(lambda: crawl.get().json().get("state") in FINAL, 300)
        assert crawl.info()["state"] == "complete"
        assert_whole(crawl, site, paths, tmp_path)


def test_a_restart_finds_everything_and_carries_on_however_serve_ended(
    stack, tmp_path, site, new_site
):
    shop = new_site()
    shop.serve({"/": article("First"), "/late": article("Second")})
    late = shop.hold("/late")
    paths = site.serve_pages(300, images=True)
    site.delay = 0.02
    endings = {site.hold("/page/0100"): signal.SIGINT, site.hold("/page/0200"): signal.SIGKILL}
    earlier_output = stack.output
    admin = stack.admin()
    crawl = admin.new_org().start(site.url())
    key = Scraping(crawl.org).key
    job = Firecrawl(key, api_url=stack.url).start_batch_scrape([shop.url(), shop.url("/late")])
    late.wait_until_reached()
    for gate, how in endings.items():
        gate.wait_until_reached()
        done = crawl.info()["stats"]["done"]
        processes = stack.processes()
        assert len(processes) >= 11
        status = stack.stop(how)
        if how == signal.SIGINT:
            assert (status, all_gone(processes)) == (0, True)
            assert "Traceback" not in stack.output.removeprefix(earlier_output)
        eventually(lambda: all_gone(processes))  # noqa: B023
        gate.release()
        stack.start()
        crawl.org.base_url = f"{stack.url}/api/orgs/{crawl.org.id}"
        assert crawl.info()["stats"]["done"] >= max(done, 90)
    late.release()
    assert_whole(crawl.wait(), site, paths, tmp_path)
    status = Firecrawl(key, api_url=stack.url).get_batch_scrape_status
    ended = eventually(lambda: (it := status(job.id)).status != "scraping" and it, interval=0.3)
    assert sorted(it.metadata.title for it in ended.data) == ["First", "Second"]


def test_a_pause_holds_nothing_and_outlasts_links_and_a_restart(stack, tmp_path, site):
    paths = site.serve_pages(100, images=True)
    site.delay = 0.1
    gate = site.hold(paths[-1])
    org = stack.admin().new_org()
    crawl = org.start(site.url()).wait_for_pages(1)
    assert ok(crawl.post("/pause")) == ok(crawl.post("/pause")) == {"success": True}
    assert crawl.info()["shouldPause"]
    info = crawl.wait("paused").info()
    assert (bool(info["pausedAt"]), info["finished"], stack.processes(crawl.id)) == (
        True,
        None,
        [],
    )
    assert org.workflow(crawl.workflow_id)["lastCrawlPausedAt"] == info["pausedAt"]
    assert refusal(org.post(f"/crawlconfigs/{crawl.workflow_id}/run"))[1] == "crawl_already_running"
    link = stack.url + ok(crawl.get("/replay.json"))["resources"][0]["path"]
    eventually(lambda: httpx.get(link, trust_env=False, timeout=120).status_code == 403)

    asked = len(site.requests)
    stack.stop()
    stack.start()
    org.base_url = f"{stack.url}/api/orgs/{org.id}"
    throughout(lambda: crawl.info() == info and len(site.requests) == asked, 1)
    gate.release()
    for _ in range(2):
        ok(crawl.post("/resume"))
    download = crawl.wait().download()
    assert (len(download.files), download.page_urls) == (2, sorted(map(site.url, paths)))
    assert site.hits("/") == 1
    assert "partial" not in download.manifest
    download.validate(tmp_path)
    assert (
        refusal(crawl.post("/resume"))
        == refusal(crawl.post("/pause"))
        == (400, "crawl_not_running")
    )


def test_a_pending_webhook_survives_a_kill(stack, site, new_site):
    receiver = new_site()
    org = stack.admin().new_org()
    ok(org.post("/event-webhook-urls", json={"crawlFinished": receiver.url("/crawlFinished")}))
    org.crawl(site.serve({"/": page()}))
    eventually(lambda: org.items("/webhooks")[0]["attempts"] >= 2)
    stack.stop(signal.SIGKILL)
    receiver.fallback = Reply()
    org = stack.start().admin().within(org.id)
    assert eventually(lambda: org.items("/webhooks", success=True))[0]["attempts"] >= 3
