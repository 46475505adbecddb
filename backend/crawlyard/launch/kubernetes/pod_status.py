"""What a pod's status means for its run, in words for the crawl's log."""

from crawlyard.launch.kubernetes.cluster import Object
from crawlyard.launch.kubernetes.manifests import COMPONENT, label_of, name_of
from crawlyard.launch.manager import Exit, Obstacle, exit_with

_NOT_PULLED = frozenset(
    {
        "ErrImagePull",
        "ImagePullBackOff",
        "InvalidImageName",
        "ErrImageNeverPull",
        "RegistryUnavailable",
    }
)
_NOT_STARTED = frozenset(
    {"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
)


def is_queue(pod: Object) -> bool:
    return label_of(pod, COMPONENT) == "queue"


def is_running(pod: Object) -> bool:
    return "running" in _state(pod) and not has_ended(pod)


def has_ended(pod: Object) -> bool:
    """Whether its own container has ended, even if an injected sidecar keeps the pod running."""
    return pod["status"].get("phase") in ("Succeeded", "Failed") or "terminated" in _state(pod)


def is_staying(pod: Object) -> bool:
    return not has_ended(pod) and "deletionTimestamp" not in pod["metadata"]


def obstacle_to(pod: Object) -> Obstacle | None:
    scheduled = _condition(pod, "PodScheduled")
    if scheduled.get("status") == "False":
        detail = scheduled.get("message", "").partition(" preemption:")[0]
        return Obstacle(f"No node has room for its pod: {detail}", needs_capacity=True)
    waiting = _state(pod).get("waiting", {})
    detail = waiting.get("message", "")[:500]
    if waiting.get("reason") in _NOT_PULLED:
        return Obstacle(f"The image {_main(pod)['image']} cannot be pulled: {detail}")
    if waiting.get("reason") in _NOT_STARTED:
        return Obstacle(f"Its container cannot be started: {detail}")
    return None


def rejection_of(pod: Object) -> Obstacle | None:
    """Says why a kubelet turned the pod down, as it does when its disk has just filled."""
    message = pod["status"].get("message", "")
    if pod["status"].get("phase") == "Failed" and message.startswith("Pod was rejected"):
        return Obstacle(f"Its node does not take it: {message}", needs_capacity=True)
    return None


def exit_of(pod: Object) -> Exit:
    """Explains the end of a pod that is gone, and that the controller did not send away."""
    status, ended = pod["status"], _state(pod).get("terminated")
    disruption = _condition(pod, "DisruptionTarget")
    disrupted = disruption.get("status") == "True" or rejection_of(pod) is not None
    problem = None
    if ended and ended.get("reason") == "OOMKilled":
        limit = _main(pod).get("resources", {}).get("limits", {}).get("memory", "none")
        problem = f"ran out of memory (its limit is {limit})"
    elif disrupted or status.get("reason"):
        cause = status.get("message") or disruption.get("message") or status.get("reason")
        problem = f"was evicted: {cause}"
    elif ended is None:
        problem, disrupted = "was deleted", True
    elif ended["exitCode"]:
        problem = f"exited with status {ended['exitCode']}"
        if not is_queue(pod):
            return exit_with(name_of(pod), ended["exitCode"], problem)
    return Exit(name_of(pod), problem, is_queue(pod), disrupted)


def is_out_of_reach(pod: Object) -> bool:
    """Whether its node has gone. Run pods have no probes, so nothing else makes one unready."""
    return is_running(pod) and _condition(pod, "Ready").get("status") == "False"


def last_words(pod: Object) -> str:
    return str(_state(pod).get("terminated", {}).get("message", ""))


def _main(pod: Object) -> Object:
    """The container of the template, wherever an injected sidecar has put it."""
    containers: list[Object] = pod["spec"]["containers"]
    return next((it for it in containers if it["name"] == label_of(pod, COMPONENT)), containers[0])


def _state(pod: Object) -> Object:
    statuses = pod["status"].get("containerStatuses", [])
    return next((it["state"] for it in statuses if it["name"] == _main(pod)["name"]), {})


def _condition(pod: Object, kind: str) -> Object:
    return next((it for it in pod["status"].get("conditions", []) if it["type"] == kind), {})
