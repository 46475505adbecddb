"""What a cluster does to pods, as a crawl's owner sees it."""

import json
import signal

import httpx
import psutil
import pytest
from redis import AuthenticationError, Redis

from tests.cluster.release import STRANGER, api_server_away, name_of
from tests.cluster.scrapes import assert_scrapes
from tests.support.archives import assert_whole
from tests.support.client import ok, refusal
from tests.support.deployment_files import output_of
from tests.support.modern_site import serve_modern_site
from tests.support.site import page
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


def logged(crawl, words):
    return eventually(lambda: words in crawl.get("/logs").text, interval=0.3)


def test_scaling_up_and_down_makes_workers_commit_before_they_go(release, org, site, tmp_path):
    paths = site.serve_pages(1500)
    site.delay = 0.3
    crawl = org.start(site.url()).wait_for_pages(1)
    ok(crawl.post("/scale", json={"scale": 3}))
    eventually(lambda: len(release.pods("worker", crawl.id)) == 3)
    crawl.wait_for_pages(crawl.info()["stats"]["done"] + 200)
    ok(crawl.post("/scale", json={"scale": 1}))
    eventually(lambda: len(release.get("pods", f"crawlyard-run={crawl.id}")) == 2)
    assert crawl.info()["state"] == "running"
    site.delay = 0
    assert sorted(crawl.wait().paths()) == paths
    assert len(site.requests) == len(paths), "a page that was fetched was not committed"
    assert [it for it in crawl.download().log if it["logLevel"] != "info"] == []


def test_evicted_and_oom_killed_workers_are_replaced_and_the_log_says_why(
    release, org, site, tmp_path
):
    paths, gate = site.serve_pages(30, images=True), site.hold("/page/0020")
    crawl = org.start(site.url())
    gate.wait_until_reached()
    starved = {"requests": {"memory": "24Mi"}, "limits": {"memory": "24Mi"}}
    with release.changed_template(
        "worker", {"containers": [{"name": "worker", "resources": starved}]}
    ):
        release.evict(release.pods("worker", crawl.id)[0])
        logged(crawl, "was evicted: Eviction API")
        logged(crawl, "ran out of memory (its limit is 24Mi)")
    gate.release()
    assert_whole(crawl.wait(), site, paths, tmp_path)


def test_a_crawl_waits_for_a_node_and_can_be_cancelled_meanwhile(release, org, site):
    site.serve({"/": page()})
    with release.changed_template("worker", {"nodeSelector": {"pool": org.id}}):
        crawls = [org.start(site.url()) for _ in range(2)]
        for crawl in crawls:
            assert "No node has room" in crawl.wait("waiting_capacity").info()["stateReason"]
        ok(crawls[0].post("/cancel"))
        assert crawls[0].wait("canceled", 30).info()["crawlExecSeconds"] == 0
        release.kubectl("label", "node", "node", f"pool={org.id}", "--overwrite")
        assert crawls[1].wait().paths() == ["/"]
    # The search pod has indexed what the workers' pods captured.
    found = eventually(lambda: org.get("/search", params={"q": "page"}).json().get("items"))
    assert [(it["url"], it["crawl_id"]) for it in found] == [(site.url(), crawls[1].id)]
    assert '<div id="root">' in org.get(f"{org.server}/login").text


def test_a_channel_is_an_image_and_one_that_cannot_be_pulled_fails_the_crawl(release, org, site):
    images = {
        it["id"]: it["image"] for it in ok(org.get("/crawlconfigs/crawler-channels"))["channels"]
    }
    assert images == {"default": release.values["image"], **release.values["crawlerChannels"]}
    assert refusal(org.add_workflow(site.url(), crawlerChannel="other")) == (
        404,
        "crawler_not_found",
    )
    output_of("ctr", "-n", "k8s.io", "images", "tag", "--force", images["default"], images["next"])
    gate = site.hold("/")
    site.serve({"/": page()})
    good, bad = (
        org.start(site.url(), workflow={"crawlerChannel": it}) for it in ("next", "missing")
    )
    gate.wait_until_reached()
    (worker,) = eventually(lambda: release.pods("worker", good.id))
    assert worker["spec"]["containers"][0]["image"] == images["next"]
    gate.release()
    assert good.wait().info()["image"] == images["next"]
    assert "localhost/missing:1 cannot be pulled" in bad.wait("failed").info()["stateReason"]
    eventually(lambda: release.run_objects() == [])


def test_crawls_carry_on_while_the_api_server_is_away(release, org, site, tmp_path):
    paths, gate = site.serve_pages(60), site.hold("/")
    running = org.start(site.url())
    gate.wait_until_reached()
    with api_server_away():
        gate.release()
        late = org.start(site.url())
        running.wait_for_pages(len(paths))
        assert late.info()["state"] == "starting"
    assert running.wait().paths() == late.wait().paths() == paths
    eventually(lambda: release.run_objects() == [], 120)


def test_a_redis_that_goes_silent_as_on_a_lost_node_is_replaced(release, org, site):
    paths, gate = site.serve_pages(30), site.hold("/page/0020")
    crawl = org.start(site.url())
    gate.wait_until_reached()
    (pod,) = release.pods("queue", crawl.id)
    container = pod["status"]["containerStatuses"][0]["containerID"].rpartition("/")[2]
    tasks = output_of("ctr", "-n", "k8s.io", "tasks", "list").split()
    psutil.Process(int(tasks[tasks.index(container) + 1])).send_signal(signal.SIGSTOP)
    gate.release()
    assert crawl.wait().paths() == paths
    assert "The queue does not answer" in crawl.get("/logs").text


def test_a_pause_and_a_crawl_deleted_while_no_controller_ran_leave_nothing(
    release, org, long_crawl
):
    ok(long_crawl.post("/pause"))
    long_crawl.wait("paused")
    eventually(lambda: release.run_objects() == [], 120)
    ok(long_crawl.post("/resume"))
    long_crawl.wait_for_pages(long_crawl.info()["stats"]["done"] + 1)
    stray = {"name": "stray", "labels": {"crawlyard-release": "crawlyard", "crawlyard-run": "gone"}}
    spec = {"podSelector": {"matchLabels": stray["labels"]}}
    try:
        controllers = release.pods("controller")
        release.kubectl("scale", "deployment/crawlyard-controller", "--replicas=0")
        release.force_delete(*controllers)
        ok(org.post("/crawls/delete", json={"crawl_ids": [long_crawl.id]}))
        policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
        release.apply({**policy, "metadata": stray, "spec": spec})
        assert release.pods("queue", long_crawl.id)
    finally:
        release.kubectl("scale", "deployment/crawlyard-controller", "--replicas=1")
    eventually(lambda: release.run_objects() == [], 120)


def test_one_runs_token_and_redis_password_are_useless_against_another(release, org, site):
    def credentials(crawl):
        (queue,), (worker,) = (
            eventually(lambda it=it: release.pods(it, crawl.id)) for it in ("queue", "worker")
        )
        held = {}
        for secret in release.get("secrets", f"crawlyard-run={crawl.id}"):
            held |= release.secret(name_of(secret))
        password = held["valkey.conf"].partition("requirepass ")[2].split()[0]
        # Whoever may read pods learns neither, and a worker has no other credential.
        assert not [it for it in (held["token"], password) if it in json.dumps([queue, worker])]
        assert [it["name"] for it in worker["spec"]["volumes"]] == ["scratch"]
        for pod in (queue, worker):
            assert STRANGER.items() <= pod["spec"]["securityContext"].items()
        return held["token"], queue["status"]["podIP"], password

    def ask(token, method, path):
        login = {"Authorization": f"Bearer {token}"}
        return httpx.request(
            method, release.url + path, headers=login, trust_env=False, timeout=120
        )

    site.hold("/")
    ours, theirs = (org.start(site.url()).wait("running") for _ in range(2))
    (token, own_redis, password), (their_token, their_redis, _) = map(credentials, (ours, theirs))
    assert Redis(own_redis, password=password).ping()
    for attempt in (password, None):
        with pytest.raises(AuthenticationError):
            Redis(their_redis, password=attempt).ping()

    assert ok(ask(token, "POST", "/internal/run/spec"))["run_id"] == ours.id
    renamed = their_token.rpartition(".")[0] + "." + token.rpartition(".")[2]
    for route in ("spec", "heartbeat", "uploads", "commit"):
        assert ask(renamed, "POST", f"/internal/run/{route}").status_code == 401
    assert ask(token, "GET", f"/api/orgs/{org.id}/crawls/{theirs.id}").status_code == 401


def test_every_pod_runs_as_a_user_that_its_image_does_not_know(release):
    """The other tests here then show that crawls and scrapes work as that user."""
    for component in ("api", "controller", "search", "scraper", "mongodb", "s3"):
        pod = eventually(lambda it=component: release.pods(it))[0]
        user = release.kubectl("exec", name_of(pod), "-c", component, "--", "id")
        assert user.startswith(f"uid={STRANGER['runAsUser']} gid=0(root)"), component
    # No volume hides the image's own folder in this pod. Docker gives a new volume its mode.
    look = ("exec", "deployment/crawlyard-api", "--", "stat", "--format=%u %g %a", "/data")
    assert release.kubectl(*look).split() == ["10001", "0", "770"]


def test_a_browser_crawl_its_qa_run_a_profiles_browser_and_scrapes_run_in_pods(release, org, site):
    words = serve_modern_site(site)
    crawl = org.crawl(site.url(), renderer=None)
    assert {it["url"]: it["lane"] for it in crawl.pages()} == dict.fromkeys(
        map(site.url, words), "browser"
    )
    made = crawl.download().resources
    for path, expected in words.items():
        assert expected in made[f"urn:text:{site.url(path)}"].decode()
    scores = [it["qa"] for it in ok(crawl.get(f"/qa/{crawl.run_qa()}/pages"))["items"]]
    assert len(scores) == len(words)
    assert min(min(it["screenshotMatch"], it["textMatch"]) for it in scores) >= 0.99

    browser = ok(org.post("/profiles/browser", json={"url": site.url()}))["browserid"]
    eventually(lambda: ok(org.post(f"/profiles/browser/{browser}/ping")).get("origins"))
    ok(org.post("/profiles", json={"browserid": browser, "name": "Saved"}))
    eventually(lambda: release.run_objects() == [], 120)

    assert_scrapes(org, site)
