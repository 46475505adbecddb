"""Tells a worker what to do: once when it starts, and then in answer to each heartbeat."""

from dataclasses import dataclass

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.egress import EgressRules
from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.recall import Recall
from crawlyard.actions.runs.worker_access import WorkerAccess
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.credentials import RunClaim, with_password
from crawlyard.domain.runs.grants import GrantStore
from crawlyard.domain.runs.left_out import LeftOutStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.sessions import SessionStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import WorkerStore
from crawlyard.keys import Keys
from crawlyard.protocol.config import as_list
from crawlyard.protocol.messages import Directions, Exclusions, Halt, Heartbeat, Order, RunSpec
from crawlyard.protocol.sessions import Login
from crawlyard.protocol.states import FINAL, State
from crawlyard.settings import Settings

SMALLEST_FILE_LIMIT = 16 * 2**20


@dataclass
class WorkerDirections:
    _keys: Keys
    _settings: Settings
    _grants: GrantStore
    _left_out: LeftOutStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _runs: RunStore
    _sessions: SessionStore
    _workers: WorkerStore
    _capabilities: Capabilities
    _egress_rules: EgressRules
    _storage_quota: StorageQuota
    _kinds: RunKinds
    _recall: Recall
    _worker_access: WorkerAccess

    async def run_spec(self, claim: RunClaim) -> RunSpec:
        """Writes a worker's instructions: those that every run has, and then its kind's."""
        run = await self._worker_access.open_run(claim)
        assert run.queue_url is not None, "an epoch is raised together with its queue's address"
        settings, config = self._settings, run.config
        # A run must never do without its browser or its proxy.
        self._capabilities.require(config.renderer, proxy_id=run.proxy_id)
        spec = RunSpec(
            run_id=run.id,
            epoch=run.epoch,
            config=config,
            redis_url=with_password(self._keys, run.id, run.queue_url),
            page_limit=run.page_limit,
            host_concurrency=settings.host_concurrency,
            max_file_bytes=self._file_limit(await self._orgs.get(run.org_id), run),
            egress=self._egress_rules.egress_policy(verifies_tls=not config.skip_tls_verification),
            browser=None if config.renderer == "http" else self._capabilities.browser,
            proxies=settings.proxy_pools[run.proxy_id] if run.proxy_id else [],
            login=await self._login(run),
        )
        if run.has_committed:
            spec.known_traps = await self._left_out.proven_patterns(run.org_id, run.id)
        await self._kinds.of(run).instruct_worker(run, spec)
        await self._recall.instruct_worker(run, spec)
        return spec

    async def answer_heartbeat(self, claim: RunClaim, heartbeat: Heartbeat) -> Directions:
        """Notes what a worker reports, and tells it whether to go on and within what limits."""
        run = await self._worker_access.open_run(claim)
        await self._workers.heard(run, heartbeat)
        await self._sessions.save(run, heartbeat.sessions)
        if heartbeat.halt:
            run = await self._halt(run, heartbeat.halt)
        order: Order = "go"
        if run.ending:
            order = "finish" if run.ending.state in FINAL else "suspend"
        directions = Directions(
            order, await self._grants.renew(run.id, heartbeat.worker, heartbeat.hosts)
        )
        if run.state is State.WAITING_CAPACITY:
            directions.wait = (await self._workers.time_used(run)).outage is not None
        if heartbeat.exclusions_version != run.exclusions_version:
            configured, allowed = as_list(run.config.exclude), as_list(run.config.allow_traps)
            directions.exclusions = Exclusions(
                run.exclusions_version, configured, run.added_exclusions, allowed
            )
        org = await self._orgs.find(run.org_id)
        rooms = (
            run.size_limit - run.counts.size if run.size_limit else None,
            await self._storage_quota.storage_left(org) if org and run.charges_storage else None,
        )
        directions.bytes_left = min((room for room in rooms if room is not None), default=None)
        directions.max_file_bytes = self._file_limit(org, run) if org else None
        return directions

    async def _halt(self, run: Run, halt: Halt) -> Run:
        """Pauses or fails a run that a site has shut out, or that a behaviour cannot go on with."""
        ending = Ending(state=self._state_after(run, halt), reason=halt.reason[:2000])
        if not (halted := await self._runs.request_ending(run, ending)):
            return run
        if halt.barrier not in ("blocked", "logged_out"):
            return halted
        login = await self._login(run)
        version = login.version if login else None
        return await self._runs.update(run, has_halted=True, halted_with_login=version) or run

    def _state_after(self, run: Run, halt: Halt) -> State:
        if halt.barrier == "not_logged_in":
            return State.FAILED_NOT_LOGGED_IN
        if halt.barrier == "content_check" or not self._kinds.of(run).pauses_when_shut_out:
            return State.FAILED
        # Each new worker downloads the files. An outage then must not cost what is captured.
        if halt.barrier == "behaviour_file" and not run.counts.done:
            return State.FAILED
        return State.PAUSED_BLOCKED if halt.barrier == "blocked" else State.PAUSED

    async def _login(self, run: Run) -> Login | None:
        return await self._profiles.login(run.org_id, run.profile_id) if run.profile_id else None

    def _file_limit(self, org: Org, run: Run) -> int:
        """Caps the size of one download, which could otherwise take the run far past a limit."""
        # A crawl that will pause at its quota may yet get more room, so it cuts no file short.
        rooms = (run.size_limit or None, None if org.pause_on_quota else org.storage_left())
        limits = [max(room, SMALLEST_FILE_LIMIT) for room in rooms if room is not None]
        return min([self._settings.max_file_bytes, *limits])
