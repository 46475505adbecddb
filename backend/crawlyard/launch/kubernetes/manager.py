"""Runs crawls in a cluster, each as a Redis pod and worker pods that outlive any controller."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

import structlog

from crawlyard.errors import SetupError
from crawlyard.launch.kubernetes import manifests
from crawlyard.launch.kubernetes import pod_status as status
from crawlyard.launch.kubernetes.cluster import Cluster, Object, Refused
from crawlyard.launch.kubernetes.manifests import Component, label_of, name_of, run_of
from crawlyard.launch.kubernetes.mirror import Mirror
from crawlyard.launch.manager import Exit, ManagerAway, Observation, Obstacle, WorkerSpec

REFUSAL_SECONDS = 5
"""How long after a refused pod the next is asked for."""
RECHECK_SECONDS = 5
"""How often a template is read while pods cannot start, however many runs they belong to."""
FORGET_SECONDS = 60
"""A run that is not asked about for this long has gone to another controller."""

log = structlog.get_logger()


@dataclass
class _Run:
    """Notes on a run that this controller drives. The truth is in the cluster."""

    exits: list[Exit] = field(default_factory=list)
    sent_away: dict[str, str | None] = field(default_factory=dict)
    """Pods that this controller deleted, each with the problem to report."""
    refusal: Obstacle | None = None
    refused_until: float = 0
    last_asked: float = 0

    def refuse(self, obstacle: Obstacle) -> None:
        self.refusal, self.refused_until = obstacle, monotonic() + REFUSAL_SECONDS


class KubernetesCrawlManager:
    """The CrawlManager that makes bare pods from the chart's PodTemplates."""

    def __init__(self, cluster: Cluster, release: str) -> None:
        """`release` starts the name of each object, the chart's PodTemplates included."""
        self._cluster = cluster
        self._release = release
        selector = f"{manifests.RELEASE}={release},{manifests.RUN}"
        self._pods = Mirror(cluster, "pods", selector, self._pod_changed)
        self._policies = Mirror(cluster, "networkpolicies", selector, lambda *_: None)
        self._watches: list[asyncio.Task[None]] = []
        self._runs: dict[str, _Run] = {}
        self._templates: dict[Component, tuple[Object, float]] = {}
        self._on_change: Callable[[str], None] = lambda _: None

    async def start(self) -> None:
        try:
            await self._template("worker")
            await asyncio.gather(self._pods.load(), self._policies.load())
        except (ManagerAway, Refused) as error:
            raise SetupError(f"Cannot launch crawls in Kubernetes: {error}.") from None
        self._watches = [asyncio.create_task(it.follow()) for it in (self._pods, self._policies)]

    def watch(self, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change

    async def ensure_queue(self, run_id: str, password: str) -> str | None:
        await self._drop_outdated(self._queues(run_id), "queue")
        queues = [pod for pod in self._queues(run_id) if status.is_staying(pod)]
        for surplus in queues[1:]:  # From a controller that had lost its lease.
            await self._send_away(surplus, at_once=True)
        if not queues:
            await self._launch(run_id, "queue", partial(manifests.queue_objects, password=password))
        elif status.is_running(queues[0]) and (address := queues[0]["status"].get("podIP")):
            # No Service: a new pod is a new, empty Redis, and its new address says so.
            host = f"[{address}]" if ":" in address else address
            return f"redis://{host}:{manifests.QUEUE_PORT}"
        return None

    async def kill_queue(self, run_id: str) -> None:
        for pod in self._queues(run_id):
            await self._send_away(pod, at_once=True, problem="was killed")

    async def ensure_workers(self, spec: WorkerSpec, count: int) -> None:
        await self._drop_outdated(self._workers(spec.run_id), "worker", spec.image)
        wanted = []
        for pod in self._workers(spec.run_id):
            if label_of(pod, manifests.EPOCH) != str(spec.epoch):
                await self._send_away(pod, at_once=True)
            elif status.is_staying(pod):
                wanted.append(pod)
        for pod in sorted(wanted, key=status.is_running, reverse=True)[count:]:
            await self._send_away(pod, at_once=False)
        for _ in range(count - len(wanted)):
            await self._launch(spec.run_id, "worker", partial(manifests.worker_objects, spec=spec))

    async def kill_worker(self, run_id: str, worker: str) -> None:
        for pod in self._workers(run_id):
            if name_of(pod) == worker:
                await self._send_away(pod, at_once=True, problem="was killed")

    async def observe(self, run_id: str) -> Observation:
        run = self._run(run_id)
        with suppress(ManagerAway):  # An exit is reported when its pod is gone, and so only once.
            for pod in filter(status.has_ended, self._pods.of_run(run_id)):
                await self._pods.delete(pod, at_once=True)
        exits, run.exits = run.exits, []
        workers = self._workers(run_id)
        staying = filter(status.is_staying, self._pods.of_run(run_id))
        return Observation(
            workers=frozenset(map(name_of, workers)),
            exits=exits,
            running=any(map(status.is_running, workers)),
            obstacle=next(filter(None, map(status.obstacle_to, staying)), run.refusal),
        )

    async def remove(self, run_id: str) -> None:
        self._runs.pop(run_id, None)
        for mirror in (self._pods, self._policies):
            mirror.check_current()
            for it in mirror.of_run(run_id):
                await mirror.delete(it, at_once=True)

    async def list_runs(self) -> set[str]:
        # If such a run came back, old deaths would be logged again, and could fail it at once.
        horizon = monotonic() - FORGET_SECONDS
        self._runs = {key: run for key, run in self._runs.items() if run.last_asked > horizon}
        return self._pods.runs | self._policies.runs

    async def close(self) -> None:
        for task in self._watches:
            task.cancel()
        await asyncio.gather(*self._watches, return_exceptions=True)

    def _run(self, run_id: str) -> _Run:
        run = self._runs.setdefault(run_id, _Run())
        run.last_asked = monotonic()
        return run

    def _queues(self, run_id: str) -> list[Object]:
        return [pod for pod in self._pods.of_run(run_id) if status.is_queue(pod)]

    def _workers(self, run_id: str) -> list[Object]:
        pods = self._pods.of_run(run_id)
        return [pod for pod in pods if not status.is_queue(pod) and not status.has_ended(pod)]

    async def _template(self, component: Component, max_age: float = 0) -> Object:
        """Reads a PodTemplate, anew for each pod, so that an upgrade holds from the next pod on."""
        template, read_at = self._templates.get(component, (None, 0))
        if template is None or monotonic() - read_at >= max_age:
            template = await self._cluster.get("podtemplates", f"{self._release}-{component}")
            self._templates[component] = template, monotonic()
        return template

    async def _drop_outdated(
        self, pods: list[Object], component: Component, image: str | None = None
    ) -> None:
        """Deletes pods that cannot start and whose template has changed, or they would wait on."""
        with suppress(ManagerAway, Refused):
            for pod in filter(status.obstacle_to, filter(status.is_staying, pods)):
                template = await self._template(component, RECHECK_SECONDS)
                if not manifests.is_made_from(pod, template, image):
                    await self._send_away(pod, at_once=True)

    async def _launch(
        self,
        run_id: str,
        component: Component,
        build: Callable[[Object, Object], tuple[Object, Object]],
    ) -> None:
        run = self._run(run_id)
        if monotonic() < run.refused_until:
            return
        self._pods.check_current()
        try:
            template = await self._template(component)
            if not self._policies.of_run(run_id):
                await self._policies.create(manifests.run_policy(self._release, run_id, template))
            secret, pod = build(template, self._policies.of_run(run_id)[0])
            await self._cluster.create("secrets", secret)
            await self._pods.create(pod)
            run.refusal = None
        except Refused as refusal:
            reason = f"Kubernetes refuses its pod: {refusal}"
            run.refuse(Obstacle(reason, needs_capacity="exceeded quota" in reason))
            if component == "worker" and "exceeded quota" in reason:
                await self._break_deadlock(run_id)

    async def _break_deadlock(self, run_id: str) -> None:
        """Makes room for the oldest run when Redis pods alone fill a quota, and no run can end."""
        runs = self._pods.runs
        if run_id not in runs or any(map(self._workers, runs)):
            return
        oldest = min(runs, key=lambda it: manifests.age_order(self._pods.of_run(it)[0]))
        if run_id != oldest:
            self._run(run_id).refused_until += 2 * REFUSAL_SECONDS  # So that it asks first.
            for pod in self._queues(run_id):
                await self._send_away(pod, at_once=True)

    async def _send_away(self, pod: Object, *, at_once: bool, problem: str | None = None) -> None:
        self._run(run_of(pod)).sent_away[name_of(pod)] = problem
        await self._pods.delete(pod, at_once=at_once)

    def _pod_changed(self, pod: Object, gone: bool) -> None:
        run, name = self._runs.get(run_of(pod)), name_of(pod)
        if run is None:
            return
        if rejection := status.rejection_of(pod):
            run.refuse(rejection)  # The next would be rejected as fast as it could be made.
        if gone and name in run.sent_away:
            problem, lost = run.sent_away.pop(name), status.is_out_of_reach(pod)
            run.exits.append(Exit(name, problem, status.is_queue(pod), disrupted=lost))
        elif gone:
            run.exits.append(ended := status.exit_of(pod))
            if ended.problem:  # The pod's own log has gone with it.
                log.warning(f"pod {name} {ended.problem}", last_words=status.last_words(pod))
        self._on_change(run_of(pod))
