"""A Helm release in the test cluster, and ways to look at it. These run on the cluster's node."""

import base64
import json
import os
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import psutil

from tests.cluster.images import CRAWLYARD, GARAGE, MONGODB
from tests.support.client import Client
from tests.support.deployment_files import CHART, Failed, helm, output_of
from tests.support.instance import ADMIN_EMAIL, answers
from tests.support.waiting import eventually

NODE_IP = "10.244.0.1"
_SLIGHT = {"resources": {"requests": {"cpu": "1m", "memory": "64Mi", "ephemeral-storage": "1Mi"}}}
VALUES = {
    "image": CRAWLYARD,
    "mongodb": {"image": MONGODB},
    "s3": {"image": GARAGE},
    # A release of full size, beside the shared one, already asks for nearly all of two cores.
    "search": _SLIGHT,
    "scraper": _SLIGHT,
    "settings": {
        "ALLOW_PRIVATE": [f"{NODE_IP}/32"],
        "HOST_ALIASES": [f"a.test={NODE_IP}", f"b.test={NODE_IP}"],
        "HOST_CONCURRENCY": 6,
        "HOST_RATE": 0,
    },
}
_MODEST = {"resources": {"requests": {"cpu": "20m"}}}
SMALL = {
    **{role: {"replicas": 1, **_MODEST} for role in ("api", "controller")},
    **dict.fromkeys(("worker", "mongodb", "s3"), _MODEST),
}
# Ids such as OpenShift gives: a user that no image knows, in group 0.
STRANGER = {"runAsUser": 1000680000, "runAsGroup": 0, "fsGroup": 1000680000}


def merged(*layers):
    result = {}
    for name, value in (pair for layer in layers for pair in layer.items()):
        result[name] = merged(result.get(name, {}), value) if isinstance(value, dict) else value
    return result


class Namespace:
    """Held to the strictest Pod Security Standard, so the cluster refuses a pod that is not."""

    def __init__(self):
        self.name = f"test-{uuid4().hex[:8]}"

    def __enter__(self):
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.apply({"kind": "Namespace", "metadata": {"name": self.name, "labels": labels}})
        eventually(lambda: self.get("serviceaccounts"))
        return self

    def __exit__(self, *_):
        self.kubectl("delete", "namespace", self.name, "--wait=false")

    def kubectl(self, *arguments, stdin=None):
        return output_of("kubectl", "--namespace", self.name, *arguments, stdin=stdin)

    def apply(self, *manifests):
        items = [{"apiVersion": "v1", **it} for it in manifests]
        listed = {"apiVersion": "v1", "kind": "List", "items": items}
        self.kubectl("apply", "-f", "-", stdin=json.dumps(listed))

    def get(self, kinds, selector=""):
        return json.loads(self.kubectl("get", kinds, "-l", selector, "-o", "json"))["items"]

    def pods(self, component, run_id=None, phase="Running"):
        """Without those that are being deleted. A phase of None is any."""
        selector = f"app.kubernetes.io/component={component}"
        found = self.get("pods", selector + (f",crawlyard-run={run_id}" if run_id else ""))
        return [
            it
            for it in found
            if phase in (None, it["status"]["phase"]) and "deletionTimestamp" not in it["metadata"]
        ]

    def run_objects(self):
        return [name_of(it) for it in self.get("pods,secrets,networkpolicies", "crawlyard-run")]

    def force_delete(self, *pods):
        self.kubectl("delete", "pod", *map(name_of, pods), "--force", "--grace-period=0")

    def evict(self, pod):
        eviction = {
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"name": name_of(pod)},
        }
        path = f"/api/v1/namespaces/{self.name}/pods/{name_of(pod)}/eviction"
        self.kubectl("create", "--raw", path, "-f", "-", stdin=json.dumps(eviction))

    def secret(self, name):
        data = json.loads(self.kubectl("get", "secret", name, "-o", "json"))["data"]
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    @contextmanager
    def changed_template(self, component, spec):
        """For the pods that are made meanwhile."""
        target = ("podtemplate", f"crawlyard-{component}")
        before = json.loads(self.kubectl("get", *target, "-o", "json"))["template"]
        self.kubectl("patch", *target, "-p", json.dumps({"template": {"spec": spec}}))
        try:
            yield
        finally:
            undo = [{"op": "replace", "path": "/template", "value": before}]
            self.kubectl("patch", *target, "--type=json", "-p", json.dumps(undo))


class Release(Namespace):
    def __init__(self, *values):
        super().__init__()
        self.values = merged(VALUES, *values)
        self.url = f"http://crawlyard-api.{self.name}.svc.cluster.local:8000"

    def helm(self, command, *arguments, **options):
        return helm(command, "crawlyard", *arguments, "--namespace", self.name, **options)

    def deploy(self, command="install", **changes):
        self.values = merged(self.values, changes)
        try:
            notes = self.helm(command, CHART, "--wait", "--timeout=200s", values=self.values)
        except Failed as failure:
            raise Failed(f"{failure}\n{self.kubectl('get', 'pods,events')}") from None
        eventually(lambda: answers(self.url))
        return notes

    def admin(self):
        secret = self.secret(self.values.get("existingSecret", "crawlyard"))
        return Client.log_in(self.url, ADMIN_EMAIL, secret["CRAWLYARD_ADMIN_PASSWORD"])

    def logs(self, component):
        return self.kubectl("logs", "--tail=-1", "-l", f"app.kubernetes.io/component={component}")


def name_of(manifest):
    return manifest["metadata"]["name"]


@contextmanager
def api_server_away():
    """This process is in the node's PID namespace, so it sees only the test cluster's server."""
    hold = Path(os.environ["KUBECONFIG"]).with_name("hold")
    (server,) = (it for it in psutil.Process(1).children(True) if it.name() == "kube-apiserver")
    assert str(hold.parent) in " ".join(server.cmdline())
    hold.touch()
    try:
        server.kill()
        eventually(lambda: not _api_server_answers())
        yield
    finally:
        hold.unlink()
        eventually(_api_server_answers, interval=0.5)


def _api_server_answers():
    try:
        return output_of("kubectl", "get", "--raw", "/readyz")
    except Failed:
        return False
