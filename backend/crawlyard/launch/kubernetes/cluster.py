"""One namespace of a cluster, through the official client.

Objects stay plain JSON: the client's generated models take seconds to import, and drop the
fields that are newer than they are.
"""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, Literal

import aiohttp
import orjson
from kubernetes.aio.client.api_client import ApiClient
from kubernetes.aio.client.configuration import Configuration
from kubernetes.aio.config import ConfigException, load_incluster_config, load_kube_config

from crawlyard.errors import SetupError
from crawlyard.launch.manager import ManagerAway

Object = dict[str, Any]
Kind = Literal["pods", "podtemplates", "secrets", "networkpolicies"]

CALL_SECONDS = 10
WATCH_SECONDS = 60
"""A watch is then renewed, which bounds how long a dead connection can go unnoticed."""


class Refused(Exception):
    """The API server answered, and asking again will not change its mind."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Cluster:
    """Makes the few calls to the Kubernetes API that running crawls takes."""

    def __init__(self, client: ApiClient, namespace: str) -> None:
        self._client = client
        self._namespace = namespace

    async def get(self, kind: Kind, name: str) -> Object:
        return await self._call("GET", kind, name)

    async def find(self, kind: Kind, selector: str) -> Object:
        return await self._call("GET", kind, labelSelector=selector)

    async def create(self, kind: Kind, manifest: Object) -> None:
        """Creates an object. One that has the name already is left as it is."""
        with _ignoring(409):
            await self._call("POST", kind, body=manifest)

    async def delete(self, kind: Kind, name: str, *, at_once: bool) -> None:
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": 0 if at_once else None}
        with _ignoring(404):
            await self._call("DELETE", kind, name, body=options)

    async def watch(self, kind: Kind, selector: str, version: str) -> AsyncIterator[Object]:
        query = {
            "labelSelector": selector,
            "resourceVersion": version,
            "watch": True,
            "allowWatchBookmarks": True,
            "timeoutSeconds": WATCH_SECONDS,
        }
        async with self._request(
            "GET", kind, "", None, query, WATCH_SECONDS + CALL_SECONDS
        ) as reply:
            async for line in reply.content:
                event = orjson.loads(line)
                if event["type"] == "ERROR":  # Usually the version has become too old.
                    raise ManagerAway(event["object"].get("message"))
                yield event

    async def _call(
        self, method: str, kind: Kind, name: str = "", body: Object | None = None, **query: str
    ) -> Object:
        async with self._request(method, kind, name, body, query, CALL_SECONDS) as reply:
            answer: Object = orjson.loads(await reply.read())
            return answer

    @asynccontextmanager
    async def _request(
        self, method: str, kind: Kind, name: str, body: Object | None, query: Object, seconds: int
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        group = "/apis/networking.k8s.io/v1" if kind == "networkpolicies" else "/api/v1"
        try:
            request = await self._client.param_serialize(
                method,
                f"{group}/namespaces/{self._namespace}/{kind}/{name}".rstrip("/"),
                query_params=list(query.items()),
                header_params={"Accept": "application/json"},
                body=body,
                auth_settings=["BearerToken"],
            )
            answer = await self._client.call_api(*request, _request_timeout=seconds)
            async with answer.response as reply:
                if reply.status >= 500 or reply.status in (401, 408, 429):
                    raise ManagerAway(f"the Kubernetes API answered {reply.status}")
                if not reply.ok:
                    raise Refused(reply.status, orjson.loads(await reply.read()).get("message"))
                yield reply
        except (aiohttp.ClientError, OSError, orjson.JSONDecodeError) as error:
            raise ManagerAway(f"the Kubernetes API does not answer: {error!r:.200}") from None


@asynccontextmanager
async def connect_cluster(namespace: str) -> AsyncIterator[Cluster]:
    """Connects as the pod's service account, or outside a pod as the kubeconfig's user."""
    configuration = Configuration()
    try:
        if "KUBERNETES_SERVICE_HOST" in os.environ:
            load_incluster_config(configuration)
        else:
            await load_kube_config(client_configuration=configuration, persist_config=False)
    except (ConfigException, OSError) as error:
        raise SetupError(f"No credentials for Kubernetes: {str(error).rstrip('.')}.") from None
    async with ApiClient(configuration) as client:
        yield Cluster(client, namespace)


@contextmanager
def _ignoring(status: int) -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        # A quota's own write conflicts are 409 too, and pass by themselves.
        if refusal.status == 409 and "already exists" not in str(refusal):
            raise ManagerAway(str(refusal)) from None
        if refusal.status != status:
            raise
