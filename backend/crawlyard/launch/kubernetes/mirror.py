"""A copy of one kind of run objects, kept current by a single watch however many runs there are."""

import asyncio
from collections.abc import Callable, Iterable

import structlog

from crawlyard.launch.kubernetes.cluster import CALL_SECONDS, Cluster, Kind, Object, Refused
from crawlyard.launch.kubernetes.manifests import age_order, name_of, run_of
from crawlyard.launch.manager import ManagerAway

RETRY_SECONDS = 1

log = structlog.get_logger()


class Mirror:
    """Holds the cluster's pods, or its policies, by run.

    Each write waits until the watch has shown it, so that no caller acts twice on old news.
    """

    def __init__(
        self, cluster: Cluster, kind: Kind, selector: str, on_event: Callable[[Object, bool], None]
    ) -> None:
        """`on_event` gets each changed object, and whether it is gone."""
        self._cluster = cluster
        self._kind: Kind = kind
        self._selector = selector
        self._on_event = on_event
        self._by_run: dict[str, dict[str, Object]] = {}
        self._version: str | None = None
        """None while the copy may be behind."""
        self._changed = asyncio.Event()
        self._watch: asyncio.Timeout | None = None

    @property
    def runs(self) -> set[str]:
        return set(self._by_run)

    def of_run(self, run_id: str) -> list[Object]:
        """Lists a run's objects, the oldest first."""
        return sorted(self._by_run.get(run_id, {}).values(), key=age_order)

    def check_current(self) -> None:
        if self._version is None:
            raise ManagerAway("the watch on the Kubernetes API is broken")

    async def create(self, manifest: Object) -> None:
        self.check_current()
        await self._cluster.create(self._kind, manifest)
        await self._until(lambda: self._copy(manifest) is not None)

    async def delete(self, target: Object, *, at_once: bool) -> None:
        def shown() -> bool:
            copy = self._copy(target)
            return copy is None or (not at_once and "deletionTimestamp" in copy["metadata"])

        self.check_current()
        await self._cluster.delete(self._kind, name_of(target), at_once=at_once)
        await self._until(shown)

    async def load(self) -> None:
        listing = await self._cluster.find(self._kind, self._selector)
        listed = {it["metadata"]["uid"] for it in listing["items"]}
        known = [it for objects in self._by_run.values() for it in objects.values()]
        self._apply((it for it in known if it["metadata"]["uid"] not in listed), gone=True)
        self._apply(listing["items"], gone=False)
        self._version = listing["metadata"]["resourceVersion"]

    async def follow(self) -> None:
        """Keeps the copy current until cancelled, and loads it anew whenever the watch breaks."""
        while True:
            try:
                if self._version is None:
                    await self.load()
                    log.info("watching Kubernetes again", kind=self._kind)
                await self._follow_once()
            except Exception as error:
                if self._version is not None or not isinstance(error, ManagerAway | Refused):
                    log.warning("lost the watch on Kubernetes", kind=self._kind, reason=repr(error))
                self._version = None
                await asyncio.sleep(RETRY_SECONDS)

    async def _follow_once(self) -> None:
        assert self._version is not None
        try:
            async with asyncio.timeout(None) as self._watch:
                async for event in self._cluster.watch(self._kind, self._selector, self._version):
                    self._version = event["object"]["metadata"]["resourceVersion"]
                    if event["type"] != "BOOKMARK":
                        self._apply([event["object"]], gone=event["type"] == "DELETED")
        finally:
            self._watch = None

    def _apply(self, changed: Iterable[Object], *, gone: bool) -> None:
        for it in changed:
            objects = self._by_run.setdefault(run_of(it), {})
            objects[name_of(it)] = it
            if gone:
                del objects[name_of(it)]
            if not objects:
                del self._by_run[run_of(it)]
            self._on_event(it, gone)
        self._changed.set()
        self._changed = asyncio.Event()

    def _copy(self, of: Object) -> Object | None:
        return self._by_run.get(run_of(of), {}).get(name_of(of))

    async def _until(self, shown: Callable[[], bool]) -> None:
        try:
            async with asyncio.timeout(CALL_SECONDS):
                while not shown():
                    await self._changed.wait()
        except TimeoutError:
            if self._watch and not self._watch.expired():
                self._watch.reschedule(0)
            raise ManagerAway("the watch on the Kubernetes API is behind") from None
