"""Tells a worker what to do: once when it starts, and then in answer to each heartbeat."""

import asyncio
from dataclasses import dataclass

from crawlyard.actions.capabilities import Capabilities
from crawlyard.actions.egress import EgressRules
from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.runs.commits import run_is_closed
from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.capture.browser.ads import read_ad_hosts
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.credentials import RunClaim, with_password
from crawlyard.domain.runs.grants import GrantStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.sessions import SessionStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import WorkerStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.keys import Keys
from crawlyard.protocol.config import as_list
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.messages import Directions, Exclusions, Heartbeat, JobSpec, Order, RunSpec
from crawlyard.protocol.seeds import seed_url
from crawlyard.protocol.states import FINAL, State
from crawlyard.settings import Settings

SMALLEST_FILE_LIMIT = 16 * 2**20
SEEDS_TOLD = 500
PAGES_TOLD = 100


@dataclass
class WorkerDirections:
    _keys: Keys
    _settings: Settings
    _files: FileStore
    _grants: GrantStore
    _jobs: JobStore
    _orgs: OrgStore
    _pages: PageStore
    _profiles: ProfileStore
    _runs: RunStore
    _seed_lists: SeedListStore
    _sessions: SessionStore
    _workers: WorkerStore
    _capabilities: Capabilities
    _egress_rules: EgressRules
    _ledger_updates: LedgerUpdates
    _storage_quota: StorageQuota

    async def open_run(self, claim: RunClaim) -> Run:
        run = await self._runs.find(claim.org_id, claim.run_id)
        if run is None or run.closed or run.epoch != claim.epoch:
            raise run_is_closed()
        return run

    async def run_spec(self, run: Run) -> RunSpec:
        assert run.queue_url is not None, "an epoch is raised together with its queue's address"
        settings, config = self._settings, run.config
        self._capabilities.require(
            config.renderer, proxy_id=run.proxy_id
        )  # Never do without either.
        org = await self._orgs.get(run.org_id)
        spec = RunSpec(
            run_id=run.id,
            epoch=run.epoch,
            config=config,
            redis_url=with_password(self._keys, run.id, run.queue_url),
            page_limit=run.page_limit,
            level_by_level=False,
            host_concurrency=settings.host_concurrency,
            max_file_bytes=self._file_limit(org, run),
            egress=self._egress_rules.egress_policy(),
            logins={},
            kind=run.kind,
            browser=None if config.renderer == "http" else self._capabilities.browser,
            proxies=settings.proxy_pools[run.proxy_id] if run.proxy_id else [],
            login=await self._profiles.login(run.org_id, run.profile_id)
            if run.profile_id
            else None,
        )
        if run.subject_id:
            files = await self._files.of_item(run.org_id, run.subject_id)
            spec.archives = {str(file.id): file.sha256 for file in files}
        elif run.seed_list_id:
            seed_list = await self._seed_lists.get(run.org_id, run.seed_list_id)
            spec.level_by_level = (
                seed_list.limits_depth or bool(config.extra_hops) or (config.depth or 0) > 0
            )
            spec.logins = self._seed_lists.logins(seed_list)
            spec.first_seeds = await self._ledger_updates.read_seeds(run, 0, SEEDS_TOLD)
            spec.ad_hosts = (
                await asyncio.to_thread(read_ad_hosts, settings.ad_hosts)
                if config.block_ads
                else []
            )
            spec.sessions = await self._sessions.read(run)
            spec.good_pages = await self._pages.lately_loaded(run.org_id, run.item_id, PAGES_TOLD)
            # A new login is as unproven as the first one was.
            is_renewed = spec.login is not None and spec.login.version != run.halted_with_login
            spec.has_halted = run.has_halted and not is_renewed
            if job := await self._jobs.find(run.org_id, run.item_id):
                await self._add_job(run, job, spec)
        elif run.start_url:
            spec.first_seeds = [run.start_url]
        return spec

    async def answer_heartbeat(self, run: Run, heartbeat: Heartbeat) -> Directions:
        await self._workers.heard(run, heartbeat)
        await self._sessions.save(run, heartbeat.sessions)
        if halt := heartbeat.halt:
            state = State.PAUSED_BLOCKED if halt.barrier == "blocked" else State.PAUSED
            if run.kind == "patch" or run.workflow_id is None:  # Nobody is there to resume it.
                state = State.FAILED
            if await self._runs.request_ending(run, Ending(state=state, reason=halt.reason[:2000])):
                login = run.profile_id and await self._profiles.login(run.org_id, run.profile_id)
                version = login.version if login else None
                run = (
                    await self._runs.update(run, has_halted=True, halted_with_login=version) or run
                )
        order: Order = "go"
        if run.ending:
            order = "finish" if run.ending.state in FINAL else "suspend"
        directions = Directions(
            order, await self._grants.renew(run.id, heartbeat.worker, heartbeat.hosts)
        )
        if run.state is State.WAITING_CAPACITY:
            directions.wait = (await self._workers.time_used(run)).outage is not None
        if heartbeat.exclusions_version != run.exclusions_version:
            configured = as_list(run.config.exclude)
            directions.exclusions = Exclusions(
                run.exclusions_version, configured, run.added_exclusions
            )
        org = await self._orgs.find(run.org_id)
        rooms = (
            run.size_limit - run.counts.size if run.size_limit else None,
            await self._storage_quota.storage_left(org) if org and run.kind != "qa" else None,
        )
        directions.bytes_left = min((room for room in rooms if room is not None), default=None)
        directions.max_file_bytes = self._file_limit(org, run) if org else None
        return directions

    def _file_limit(self, org: Org, run: Run) -> int:
        """Or one download could take the crawl far past a limit."""
        # A crawl that will pause at its quota may yet get more room, so it cuts no file for lack of
        # it.
        rooms = (run.size_limit or None, None if org.pause_on_quota else org.storage_left())
        limits = [max(room, SMALLEST_FILE_LIMIT) for room in rooms if room is not None]
        return min([self._settings.max_file_bytes, *limits])

    async def _add_job(self, run: Run, job: Job, spec: RunSpec) -> None:
        options = self._jobs.secrets(job).options
        seeds = (
            await self._ledger_updates.read_seeds(run, 0, job.url_count) if options.headers else []
        )
        headers = ExtraHeaders.for_sites_of(options.headers, map(seed_url, seeds))
        spec.job = JobSpec(
            headers, options.mobile, job.width, job.kind == "batch", job.drops_similar
        )
        spec.egress = self._egress_rules.egress_policy(
            verifies_tls=not options.skip_tls_verification
        )
