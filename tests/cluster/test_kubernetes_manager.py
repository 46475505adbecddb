"""What the Kubernetes CrawlManager does beyond the contract that all of them share."""

import asyncio
from dataclasses import replace

import pytest

from crawlyard.errors import SetupError
from crawlyard.launch.kubernetes.cluster import Cluster, connect_cluster
from crawlyard.launch.kubernetes.manager import KubernetesCrawlManager
from crawlyard.launch.manager import WorkerSpec
from tests.cluster.managers import kubernetes_manager, with_templates
from tests.support.waiting import until

pytestmark = pytest.mark.cluster

SPEC = WorkerSpec("run", 1, "http://127.0.0.1:1", "token")  # The pod's own loopback: it waits.


@pytest.fixture
def namespace():
    with with_templates() as namespace:
        yield namespace


async def staffed(manager, count=1):
    url = await manager.ensure_queue("run", "password")
    await manager.ensure_workers(SPEC, count)
    seen = await manager.observe("run")
    return url and seen.running and (url, seen.workers)


async def test_a_second_manager_takes_a_run_over_and_then_asks_the_cluster_nothing(
    namespace, monkeypatch
):
    async with kubernetes_manager(namespace) as first:
        launched = await until(lambda: staffed(first, 2))
    async with kubernetes_manager(namespace) as second:
        monkeypatch.setattr(Cluster, "_call", None)  # Only the watches still work.
        for _ in range(20):
            assert await staffed(second, 2) == launched
        changed = asyncio.Event()
        second.watch(lambda _: changed.set())
        namespace.force_delete(namespace.pods("queue")[0])
        await asyncio.wait_for(changed.wait(), 60)


@pytest.mark.parametrize(
    ("quota", "user", "words", "needs_capacity"),
    [("0", 10001, "exceeded quota", True), ("9", 0, "violates PodSecurity", False)],
)
async def test_a_refused_pod_is_an_obstacle(namespace, quota, user, words, needs_capacity):
    namespace.apply(
        {"kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": quota}}}
    )

    async def obstacle():
        await manager.ensure_queue("run", "password")
        found = (await manager.observe("run")).obstacle
        return found and words in found.reason and found

    with namespace.changed_template("queue", {"securityContext": {"runAsUser": user}}):
        await until(lambda: asyncio.to_thread(lambda: namespace.get("resourcequotas")[0]["status"]))
        async with kubernetes_manager(namespace) as manager:
            assert (await until(obstacle)).needs_capacity is needs_capacity


async def test_runs_whose_redis_pods_fill_a_quota_make_way_for_the_oldest(namespace):
    namespace.apply(
        {"kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": {"pods": "2"}}}
    )
    await until(lambda: asyncio.to_thread(lambda: namespace.get("resourcequotas")[0]["status"]))
    async with kubernetes_manager(namespace) as manager:
        await until(lambda: manager.ensure_queue("run", "password"))
        await until(lambda: manager.ensure_queue("second", "password"))
        await manager.ensure_workers(replace(SPEC, run_id="second"), 1)
        assert (await manager.observe("second")).obstacle.needs_capacity
        await until(lambda: staffed(manager), 30)


async def test_pods_that_cannot_start_are_made_again_once_their_template_is_mended(
    namespace, monkeypatch
):
    async def blocked():
        await staffed(manager)
        return (await manager.observe("run")).obstacle

    monkeypatch.setattr("crawlyard.launch.kubernetes.manager.RECHECK_SECONDS", 0)
    typo = {"nodeSelector": {"pool": "typo"}}
    async with kubernetes_manager(namespace) as manager:
        with namespace.changed_template("queue", typo), namespace.changed_template("worker", typo):
            await until(blocked)
            waiting = namespace.run_objects()
            assert await blocked()
            assert namespace.run_objects() == waiting, "they would lose their place in line"
        await until(lambda: staffed(manager), 30)


async def test_a_node_that_rejects_pods_is_not_flooded_with_them(namespace):
    async def rejected():
        await manager.ensure_workers(SPEC, 1)
        seen = await manager.observe("run")
        return seen.exits and seen

    # With a node named, no scheduler keeps the pod from a kubelet that will not have it.
    with namespace.changed_template("worker", {"nodeName": "node", "nodeSelector": {"a": "b"}}):
        async with kubernetes_manager(namespace) as manager:
            seen = await until(rejected)
            await manager.ensure_workers(SPEC, 1)
            assert namespace.get("pods") == []
    assert seen.exits[0].disrupted
    assert seen.obstacle.needs_capacity


async def test_a_manager_that_gets_a_run_back_does_not_report_what_another_did(
    namespace, monkeypatch
):
    async def removed():
        return not await first.list_runs()

    monkeypatch.setattr("crawlyard.launch.kubernetes.manager.FORGET_SECONDS", 0)
    async with kubernetes_manager(namespace) as first:
        await first.ensure_workers(SPEC, 1)
        async with kubernetes_manager(namespace) as second:
            await second.remove("run")
        await until(removed)
        assert (await first.observe("run")).exits == []


async def test_a_missing_release_stops_the_start_with_a_sentence(namespace):
    async with connect_cluster(namespace.name) as cluster:
        with pytest.raises(SetupError, match='"other-worker" not found'):
            await KubernetesCrawlManager(cluster, "other").start()
