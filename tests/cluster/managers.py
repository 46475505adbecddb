"""The Kubernetes CrawlManager on its own, with the chart's PodTemplates and nothing else of it."""

from contextlib import asynccontextmanager, contextmanager

from crawlyard.launch.kubernetes.cluster import connect_cluster
from crawlyard.launch.kubernetes.manager import KubernetesCrawlManager
from tests.cluster.release import SMALL, VALUES, Namespace, merged
from tests.support.deployment_files import render


@contextmanager
def with_templates():
    with Namespace() as namespace:
        values = merged(VALUES, SMALL, {"worker": {"terminationGracePeriodSeconds": 5}})
        rendered = render(namespace=namespace.name, **values)
        namespace.apply(*(it for (kind, _), it in rendered.items() if kind == "PodTemplate"))
        yield namespace


@asynccontextmanager
async def kubernetes_manager(namespace):
    async with connect_cluster(namespace.name) as cluster:
        manager = KubernetesCrawlManager(cluster, "crawlyard")
        await manager.start()
        try:
            yield manager
        finally:
            await manager.close()
