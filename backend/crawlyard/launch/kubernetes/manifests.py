"""What a run is made of. The chart's PodTemplates say how pods look; this adds what is the run's.

Ownership runs from the release to the run's NetworkPolicy, and on to its Secrets and pods. So
deleting the policy, or the release, leaves nothing behind, and the controller needs no right to
read or list Secrets.
"""

import secrets
from copy import deepcopy
from hashlib import sha256
from typing import Literal

import orjson

from crawlyard.launch.kubernetes.cluster import Object
from crawlyard.launch.manager import WorkerSpec, queue_config

RELEASE, RUN, EPOCH = "crawlyard-release", "crawlyard-run", "crawlyard-epoch"
COMPONENT = "app.kubernetes.io/component"
MADE_FROM = "crawlyard-made-from"
QUEUE_PORT = 6379

Component = Literal["queue", "worker"]


def name_of(manifest: Object) -> str:
    return str(manifest["metadata"]["name"])


def label_of(manifest: Object, label: str) -> str:
    return str(manifest["metadata"]["labels"].get(label, ""))


def run_of(manifest: Object) -> str:
    return label_of(manifest, RUN)


def age_order(manifest: Object) -> tuple[str, str]:
    return manifest["metadata"]["creationTimestamp"], name_of(manifest)


def is_made_from(pod: Object, template: Object, image: str | None) -> bool:
    """Whether the pod came from this template, by a mark, since admission plug-ins change pods."""
    return bool(pod["metadata"].get("annotations", {}).get(MADE_FROM) == _mark(template, image))


def run_policy(release: str, run_id: str, template: Object) -> Object:
    """Opens the run's Redis to its own workers. The chart's policies shut out all others."""
    labels = {RELEASE: release, RUN: run_id}
    peers, ports = [{"podSelector": {"matchLabels": labels}}], [{"port": QUEUE_PORT}]
    return {
        "metadata": {
            "name": f"{release}-{run_id}",
            "labels": labels,
            "ownerReferences": _owned_by(template, "v1", "PodTemplate"),
        },
        "spec": {
            "podSelector": {"matchLabels": labels},
            "policyTypes": ["Ingress", "Egress"],
            "ingress": [{"from": peers, "ports": ports}],
            "egress": [{"to": peers, "ports": ports}],
        },
    }


def queue_objects(template: Object, policy: Object, password: str) -> tuple[Object, Object]:
    """Builds a run's Redis pod, and the Secret that it reads."""
    config = queue_config(password, f"port {QUEUE_PORT}")
    secret = _secret(policy, "queue", {"valkey.conf": config})
    pod = _pod(template, policy, "queue")
    spec = pod["spec"]
    spec.setdefault("volumes", []).append(
        {"name": "run", "secret": {"secretName": name_of(secret)}}
    )
    container = spec["containers"][0]
    container.setdefault("volumeMounts", []).append({"name": "run", "mountPath": "/etc/queue"})
    container["args"] = ["/etc/queue/valkey.conf"]
    return secret, pod


def worker_objects(template: Object, policy: Object, spec: WorkerSpec) -> tuple[Object, Object]:
    """Builds a worker's pod, and the Secret with its token."""
    secret = _secret(policy, f"epoch-{spec.epoch}", {"token": spec.token})
    pod = _pod(template, policy, "worker", spec.image)
    pod["metadata"]["labels"][EPOCH] = str(spec.epoch)
    container = pod["spec"]["containers"][0]
    token = {"secretKeyRef": {"name": name_of(secret), "key": "token"}}
    container["env"] = [
        *container.get("env", []),
        {"name": "CRAWLYARD_WORKER_NAME", "value": name_of(pod)},
        {"name": "CRAWLYARD_INTERNAL_URL", "value": spec.api_url},
        {"name": "CRAWLYARD_RUN_TOKEN", "valueFrom": token},
    ]
    return secret, pod


def _secret(policy: Object, purpose: str, content: dict[str, str]) -> Object:
    # After a pause, the earlier policy's Secret may still be waiting for the garbage collector.
    suffix = f"{purpose}-{policy['metadata']['uid'][:6]}"
    return {"metadata": _part_of(policy, suffix), "immutable": True, "stringData": content}


def _pod(
    template: Object, policy: Object, component: Component, image: str | None = None
) -> Object:
    pod: Object = deepcopy(template["template"])
    if image:
        pod["spec"]["containers"][0]["image"] = image
    pod["metadata"].setdefault("annotations", {})[MADE_FROM] = _mark(template, image)
    own = _part_of(policy, f"{component}-{secrets.token_hex(3)}")
    own["labels"] |= pod["metadata"].get("labels", {}) | {COMPONENT: component}
    pod["metadata"] |= own
    # A restart in place would hide the death, and leave the dead worker's leases held.
    pod["spec"]["restartPolicy"] = "Never"
    return pod


def _mark(template: Object, image: str | None) -> str:
    source = orjson.dumps([template["template"], image], option=orjson.OPT_SORT_KEYS)
    return sha256(source).hexdigest()[:16]


def _part_of(policy: Object, suffix: str) -> Object:
    return {
        "name": f"{name_of(policy)}-{suffix}",
        "labels": {label: label_of(policy, label) for label in (RELEASE, RUN)},
        "ownerReferences": _owned_by(policy, "networking.k8s.io/v1", "NetworkPolicy"),
    }


def _owned_by(owner: Object, version: str, kind: str) -> list[Object]:
    # `kubectl drain` refuses to evict a pod that names no controller.
    identity = {"name": name_of(owner), "uid": owner["metadata"]["uid"]}
    return [{"apiVersion": version, "kind": kind, **identity, "controller": True}]
