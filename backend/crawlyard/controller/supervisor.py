"""Keeps one run's Redis loaded and its workers alive."""

from contextlib import suppress
from dataclasses import replace
from time import monotonic

from crawlyard.actions.capabilities import Capabilities
from crawlyard.clock import now
from crawlyard.controller.health import RunHealth
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.credentials import queue_password, run_token, with_password
from crawlyard.domain.runs.grants import GrantStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.frontier.connection import QueueConnection, QueueLost
from crawlyard.frontier.loader import QueueLoader
from crawlyard.frontier.queue import Frontier
from crawlyard.keys import Keys
from crawlyard.launch.manager import CrawlManager, Obstacle, WorkerSpec
from crawlyard.protocol.log_lines import Level, LogLine
from crawlyard.protocol.states import State
from crawlyard.settings import Settings

HUNG_SECONDS = 90
STOP_SECONDS = 900
"""A worker that is still heard may need this long to upload a large file."""
QUEUE_SILENT_SECONDS = 20


class WorkerSupervisor:
    """Looks after one run's Redis and workers through the CrawlManager, for the run's driver."""

    def __init__(
        self,
        manager: CrawlManager,
        run_id: str,
        keys: Keys,
        settings: Settings,
        grants: GrantStore,
        ledger: Ledger,
        log: LogStore,
        runs: RunStore,
        capabilities: Capabilities,
    ) -> None:
        self._keys = keys
        self._settings = settings
        self._grants = grants
        self._ledger = ledger
        self._log = log
        self._runs = runs
        self._capabilities = capabilities
        self._manager = manager
        self._run_id = run_id
        self._connection: QueueConnection | None = None
        self._address: tuple[str, int] | None = None
        self._queue_away_since: float | None = None
        self._obstacle_noted = self._full_disk_noted = False
        self._disrupted: set[str] = set()
        """Workers whose end is no mark against the URLs that they held."""
        self.health = RunHealth()

    async def find_queue(self, run: Run) -> str | None:
        """Starts the run's Redis if need be. Returns its URL, or None while it is starting."""
        url = await self._manager.ensure_queue(run.id, queue_password(self._keys, run.id))
        await self._observe(run)
        if self._address is None or url != self._address[0]:
            self._queue_away_since = None
        return url

    async def ensure_loaded(self, run: Run, url: str) -> bool:
        """Loads the queue unless Redis has it. Returns False if it did, which changes the run."""
        self._queue_away_since = self._queue_away_since or monotonic()
        try:
            loaded = await QueueLoader(await self._connect(url, run.epoch)).loaded_epoch()
        except QueueLost:
            # Kubernetes takes minutes to give up on the pods of a node that has vanished.
            if monotonic() - self._queue_away_since > QUEUE_SILENT_SECONDS:
                await self.note(run, "warn", "redis", "The queue does not answer; replacing it")
                await self._manager.kill_queue(run.id)
                self._queue_away_since = None
            raise
        self._queue_away_since = None
        if loaded == run.epoch and url == run.queue_url:
            return True
        if run.queue_url:
            await self.note(run, "info", "redis", "Loading the queue again; nothing is lost")
        await self._load(run, url)
        return False

    async def reload_if_behind(self, run: Run) -> None:
        """Loads an empty Redis again if the ledger still has URLs queued, as after a lost write."""
        current = await self._runs.find(run.org_id, run.id)
        if current and current.queue_url and current.counts.queued and current == run:
            await self._load(current, current.queue_url)

    async def supervise(self, run: Run) -> int:
        """Takes back what dead workers held. Returns how many entries are unsettled."""
        assert run.queue_url is not None
        frontier = Frontier(await self._connect(run.queue_url, run.epoch))
        # Surveyed first: a worker that starts in between is then not mistaken for a dead one.
        survey = await frontier.survey()
        alive = await self._observe(run)
        for worker, silent in survey.silent_seconds.items():
            if worker not in alive:
                await frontier.reclaim(worker, died=worker not in self._disrupted)
                self._disrupted.discard(worker)
            elif silent > HUNG_SECONDS:
                await self.note(run, "warn", "worker", f"Worker {worker} is hung; killing it")
                await self._manager.kill_worker(run.id, worker)
        return survey.unsettled

    async def ensure_workers(self, run: Run) -> None:
        if monotonic() >= self.health.hold_until and not self._lacking(run):
            await self._manager.ensure_workers(self._spec(run), run.scale)
            await self._observe(run)

    async def has_stopped(self, run: Run, ending: Ending) -> bool:
        """Whether the workers, who learn of the ending by heartbeat, have left or are overdue."""
        if run.queue_url:
            with suppress(QueueLost):
                await self.supervise(run)
        overdue = (now() - ending.asked).total_seconds() > STOP_SECONDS
        await self._observe(run)
        return overdue or not self.health.running

    async def note_full_disk(self, run: Run) -> None:
        if not self._full_disk_noted:
            message = "The server's scratch disk is full. The crawl goes on once it has room."
            await self.note(run, "error", "general", message)
            self._full_disk_noted = True

    def ending_if_hopeless(self) -> Ending | None:
        reason = self.health.reason_to_fail()
        return Ending(state=State.FAILED, reason=reason) if reason else None

    def _lacking(self, run: Run) -> Obstacle | None:
        """Says what the run needs that this deployment lacks.

        That is an obstacle, and no failure yet: during an upgrade, another controller may have it.
        """
        error = self._capabilities.lacking(run.config.renderer, run.crawler_channel, run.proxy_id)
        return Obstacle(f"This deployment has changed. {error}") if error else None

    async def remove(self) -> None:
        await self.disconnect()
        await self._manager.remove(self._run_id)
        await self._grants.release_run(self._run_id)
        self.health = RunHealth()

    async def disconnect(self) -> None:
        if self._connection:
            await self._connection.close()
        self._connection = self._address = None

    async def _load(self, run: Run, url: str) -> None:
        """Fills Redis from the ledger under a new epoch: to start, to resume or to recover."""
        fenced = await self._runs.raise_epoch(run, url)
        if fenced is None:
            return
        await self._manager.ensure_workers(self._spec(fenced), 0)
        await self._grants.release_run(run.id)
        loader = QueueLoader(await self._connect(url, fenced.epoch))
        await loader.begin()
        async for rows in self._ledger.read(fenced, ["queued", "captured", "failed"]):
            # After a pause it fetches resources anew, so that the next WACZ replays by itself.
            if not fenced.counts.unsealed_size:
                rows = [row for row in rows if row.entry.kind != "resource"]
            await loader.add([(row.entry, row.outcome, row.order) for row in rows])
        await loader.finish(fenced.counts.found, fenced.counts.rows)

    async def _observe(self, run: Run) -> frozenset[str]:
        """Takes in what the manager has seen, logs any trouble, and returns the living workers."""
        seen = await self._manager.observe(run.id)
        seen = replace(seen, obstacle=self._lacking(run) or seen.obstacle)
        self.health.update(run, seen)
        for ended in seen.exits:
            await self._grants.release_worker(ended.worker)
            if ended.disrupted or ended.is_blameless:
                self._disrupted.add(ended.worker)
            if ended.problem:
                context = "redis" if ended.is_queue else "worker"
                what = "The queue" if ended.is_queue else f"Worker {ended.worker}"
                await self.note(run, "warn", context, f"{what} {ended.problem}")
        if seen.obstacle and not self._obstacle_noted:
            await self.note(run, "warn", "worker", seen.obstacle.reason)
        self._obstacle_noted = seen.obstacle is not None
        return seen.workers

    async def _connect(self, url: str, epoch: int) -> QueueConnection:
        if self._connection is None or self._address != (url, epoch):
            await self.disconnect()
            secured = with_password(self._keys, self._run_id, url)
            self._connection = QueueConnection(secured, self._run_id, epoch)
            self._address = (url, epoch)
        return self._connection

    def _spec(self, run: Run) -> WorkerSpec:
        settings, token = self._settings, run_token(self._keys, run)
        image = settings.channel_images.get(run.crawler_channel)
        return WorkerSpec(run.id, run.epoch, settings.internal_url, token, image)

    async def note(self, run: Run, level: Level, context: str, message: str) -> None:
        """Adds a line of the controller's own to the run's log."""
        line = LogLine(level, context, message)
        await self._log.add(run.org_id, run.item_id, run.sequence + 1, [line])
