"""Starts crawl and batch jobs, once for each idempotency key."""

from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID, uuid4

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.idempotency import Idempotency, KeyedRequest
from crawlyard.actions.jobs.plan import JobPlanner, Plan
from crawlyard.actions.kinds.job import JobDetails
from crawlyard.actions.runs.start import RunStarts
from crawlyard.actions.scraping.checks import proxy_pool
from crawlyard.actions.transactions import Transactions
from crawlyard.documents.choice import are_slow
from crawlyard.domain.items.item import Item
from crawlyard.domain.jobs.job import Job, JobSecrets
from crawlyard.domain.jobs.results import BatchUrl, ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.tasks.payloads import CollectJob, CollectJobSlowly, SendJobEvents
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.errors import Throttled
from crawlyard.protocol.job_options import BatchRequest, CrawlRequest
from crawlyard.protocol.seeds import seed_entry
from crawlyard.settings import Settings
from crawlyard.urls.parse import hide_logins


@dataclass(frozen=True)
class StartedJob:
    id: str
    plan: Plan


@dataclass
class JobStarts:
    _settings: Settings
    _transactions: Transactions
    _job_results: ResultStore
    _jobs: JobStore
    _orgs: OrgStore
    _seed_lists: SeedListStore
    _tasks: TaskStore
    _audit: AuditLog
    _idempotency: Idempotency
    _planner: JobPlanner
    _run_starts: RunStarts

    async def crawl(self, actor: Actor, request: CrawlRequest, keyed: KeyedRequest) -> StartedJob:
        actor.require(Role.CRAWLER)
        plan = await self._planner.plan_crawl(request)
        return await self._start_once(actor, "start_crawl_job", plan, keyed)

    async def batch(self, actor: Actor, request: BatchRequest, keyed: KeyedRequest) -> StartedJob:
        actor.require(Role.CRAWLER)
        plan = self._planner.plan_batch(request)
        return await self._start_once(actor, "start_batch_job", plan, keyed)

    async def _start_once(
        self,
        actor: Actor,
        action: Literal["start_crawl_job", "start_batch_job"],
        plan: Plan,
        keyed: KeyedRequest,
    ) -> StartedJob:
        async def start() -> dict[str, Any]:
            return {"id": await self.add_job(actor.org_id, actor.user_id, plan)}

        async def write() -> StartedJob:
            job_id = (await self._idempotency.once(actor, keyed, start))["id"]
            await self._audit.record(actor, action, crawl_id=job_id)
            return StartedJob(job_id, plan)

        return await self._transactions.run(write)

    async def add_job(self, org_id: UUID, user_id: UUID, plan: Plan) -> str:
        """Stores the job with its crawl and its tasks, in a transaction, and returns its id."""
        # The lock makes racing starts count the active jobs in turn.
        org, most = await self._orgs.lock(org_id), self._settings.max_scrape_jobs
        if refusal := org.refusal_to_write():
            raise refusal
        if len(await self._jobs.active(org_id)) >= most:
            raise Throttled("too_many_jobs", f"An organisation may have {most} jobs under way.")
        seeds = NewSeeds.of(url for _, url in plan.urls)
        urls = [
            BatchUrl(place, hide_logins(given.strip()), seed_entry(seed, plan.config).key)
            for place, ((given, _), seed) in enumerate(zip(plan.urls, seeds.encoded, strict=True))
        ]
        seeds.encoded = list(dict.fromkeys(seeds.encoded))
        seed_list = await self._seed_lists.add(org_id, seeds)
        job = Job(
            id=str(uuid4()),
            org_id=org_id,
            kind=plan.kind,
            url=urls[0].given,
            url_count=len(urls),
            width=plan.width,
            drops_similar=plan.drops_similar,
            secrets=self._jobs.seal(JobSecrets(options=plan.options, webhook=plan.job.webhook)),
            kept=plan.job.keep,
        )
        shared = {
            "id": job.id,
            "org_id": org_id,
            "config": plan.config,
            "seed_list_id": seed_list.id,
            "seed_count": seed_list.count,
            "proxy_id": proxy_pool(plan.options),
        }
        item = Item(**shared, user_id=user_id, first_seed=seed_list.first, job_kind=plan.kind)
        run = Run(**shared, item_id=job.id, details=JobDetails())
        await self._run_starts.record_crawl(org, item, run)
        is_lowered = run.page_limit < (plan.config.limit or 0)
        lowered = [f"limit was lowered to {run.page_limit}, the quota."] if is_lowered else []
        job.warning = " ".join(plan.warnings + lowered) or None
        await self._jobs.add(job)
        if plan.kind == "batch":
            await self._job_results.add_pending(job, urls)
        # A kind of task of its own, so that OCR and transcription hold up no other job.
        payload = CollectJobSlowly if are_slow(plan.options.parsers) else CollectJob
        await self._tasks.add(org_id, payload(id=job.id))
        if plan.job.webhook:
            await self._tasks.add(org_id, SendJobEvents(id=job.id))
        return job.id
