"""The chart, as an operator uses it."""

import pytest

from tests.cluster.release import SMALL, Release, name_of
from tests.support.archives import assert_whole
from tests.support.client import ok
from tests.support.deployment_files import CHART, Failed
from tests.support.instance import answers
from tests.support.site import page
from tests.support.waiting import eventually

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(900)]


def test_a_crawl_outlives_deleted_pods_and_an_upgrade_and_its_data_a_reinstall(site, tmp_path):
    paths = site.serve_pages(900, images=True)
    site.delay = 0.02
    gates = [site.hold(f"/page/{number:04}") for number in (100, 250, 400, 550, 700)]

    def at_next_gate():
        gate = gates.pop(0)
        gate.wait_until_reached()
        return gate

    with Release() as release:
        assert "port-forward service/crawlyard-api" in release.deploy()
        assert "Succeeded" in release.helm("test")
        secrets, org = release.secret("crawlyard"), release.admin().new_org()
        with site.paused():
            crawl = org.start(site.url(), workflow={"scale": 3}, pageLoadTimeout=600)
            eventually(lambda: len(release.pods("worker", crawl.id)) == 3)

        def replaced(component, fault, count):
            before = {*map(name_of, release.pods(component))}
            fault(*release.pods(component)[: 1 if component == "worker" else None])
            eventually(
                lambda: (
                    len(now := release.pods(component)) == count and {*map(name_of, now)} != before
                )
            )

        # The site waits during each step, so that every fault meets a crawl with work left.
        with site.paused(at_next_gate()):
            assert site.url("/page/0899") in crawl.queue()["results"]
            ok(crawl.post("/exclusions", params={"regex": "/page/08[5-9]"}))
            eventually(lambda: site.url("/page/0899") not in crawl.queue()["results"])
        counted = set()
        for component, count in (("worker", 3), ("queue", 1), ("controller", 2)):
            with site.paused(at_next_gate()):
                counted |= {it["id"] for it in crawl.pages()}
                replaced(component, release.force_delete, count)
        with site.paused(at_next_gate()):
            replaced("api", lambda *_: release.deploy("upgrade", settings={"MAX_SCALE": 5}), 2)
            # An old pod goes on answering, with the old settings, until it has ended.
            eventually(lambda: len(release.get("pods", "app.kubernetes.io/component=api")) == 2)
            org = release.admin().within(org.id)
            crawl.org = org
            assert crawl.info()["state"] == "running"
        assert ok(org.get(f"{release.url}/api/settings"))["maxScale"] == 5
        assert release.secret("crawlyard") == secrets

        for path in paths[851:]:
            del site.routes[path], site.routes[f"{path}.png"]
        assert_whole(crawl.wait(), site, paths[:851], tmp_path)
        assert counted
        assert counted <= {it["id"] for it in crawl.download().pages}
        assert site.hits("/page/0899") == 0
        eventually(lambda: release.run_objects() == [])

        site.serve({"/held": page()})
        site.hold("/held")
        left_running = org.start(site.url("/held"), pageLoadTimeout=600).wait("running")
        release.helm("uninstall", "--wait")
        eventually(lambda: release.get("pods,networkpolicies") + release.run_objects() == [])
        release.deploy(**SMALL)
        crawl.org = left_running.org = release.admin().within(org.id)
        assert crawl.download().page_urls == sorted(map(site.url, paths[:851]))
        site.hold("/held").release()
        assert left_running.wait().paths() == ["/held"]


def test_an_upgrade_to_a_missing_image_stops_no_crawl_and_can_be_rolled_back(site):
    def set_up_images():
        servers = release.pods("mongodb", phase=None) + release.pods("s3", phase=None)
        return [it["spec"]["containers"][1]["image"] for it in servers]

    paths, gate = site.serve_pages(30), site.hold("/page/0020")
    with Release(SMALL) as release:
        release.deploy()
        crawl = release.admin().new_org().start(site.url(), pageLoadTimeout=600)
        gate.wait_until_reached()
        missing = "localhost/missing:1"
        release.helm("upgrade", CHART, values=release.values | {"image": missing})
        eventually(lambda: set_up_images() == [missing] * 2, 120, 0.5)
        gate.release()
        eventually(lambda: answers(release.url), 120, 0.5)
        assert crawl.wait().paths() == paths
        release.helm("rollback")
        eventually(lambda: set_up_images() == [release.values["image"]] * 2, 120, 0.5)


def test_only_an_upgrade_that_migrates_stops_the_old_pods_first(release):
    def may_be_unavailable():
        release.helm("upgrade", CHART, values=release.values)
        rolling = [it for it in release.get("deployments") if name_of(it) != "crawlyard-search"]
        return {
            name_of(it).removeprefix("crawlyard-"): it["spec"]["strategy"]["rollingUpdate"][
                "maxUnavailable"
            ]
            for it in rolling
        }

    # As the first release's chart left them.
    release.kubectl("annotate", "deployments", "--all", "crawlyard/schema-")
    assert may_be_unavailable() == {"api": "100%", "controller": "100%", "scraper": 0}
    assert may_be_unavailable() == {"api": 0, "controller": 0, "scraper": 0}


def test_external_servers_and_a_secret_of_ones_own(release, site):
    theirs, at = release.secret("crawlyard"), f"{release.name}.svc"
    secret = {
        "CRAWLYARD_SECRET_KEY": "k" * 32,
        "CRAWLYARD_ADMIN_PASSWORD": "a-password",
        "CRAWLYARD_METRICS_TOKEN": "t" * 16,
        "CRAWLYARD_SCRAPER_TOKEN": "s" * 16,
        "CRAWLYARD_MONGO_URL": f"mongodb://crawlyard:{theirs['MONGODB_PASSWORD']}@"
        f"crawlyard-mongodb.{at}/second?authSource=admin&directConnection=true",
        "CRAWLYARD_S3_URL": f"http://GK{1:024}:{theirs['S3_SECRET_KEY']}@"
        f"crawlyard-s3.{at}:3900/crawlyard/second?region=garage",
    }
    external = {"existingSecret": "own", "mongodb": {"bundled": False}, "s3": {"bundled": False}}
    with Release(SMALL, external, {"controller": {"replicas": 0}}) as second:
        second.apply({"kind": "Secret", "metadata": {"name": "own"}, "stringData": secret})
        second.deploy()
        with pytest.raises(Failed):
            second.helm("test")
        assert "No controller is running" in second.logs("test")
        second.deploy("upgrade", controller={"replicas": 1})
        assert "Succeeded" in second.helm("test")
        assert second.get("statefulsets,secrets", "app.kubernetes.io/name=crawlyard") == []
        crawl = second.admin().new_org().crawl(site.serve({"/": page()}))
        assert crawl.download().page_urls == [site.url()]


def test_the_controller_may_do_no_more_than_launch_runs(release):
    def may(action):
        account = f"--as=system:serviceaccount:{release.name}:crawlyard-controller"
        try:
            return release.kubectl("auth", "can-i", account, *action.split()) == "yes\n"
        except Failed:
            return False

    assert may("create pods")
    forbidden = ["get secrets", "list secrets", "create pods --subresource=exec", "patch pods"]
    forbidden += ["update podtemplates", "list nodes", "create pods --namespace=default"]
    assert [action for action in forbidden if may(action)] == []
