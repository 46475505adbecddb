"""Starts a job, says how far it is, and ends it."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.jobs.plan import Plan
from crawlyard.actions.kinds.job import JobDetails
from crawlyard.actions.runs.start import RunStarts
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.actions.scraping.checks import proxy_pool
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import after, iso_seconds
from crawlyard.documents.choice import are_slow
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.job import Job, JobSecrets, JobStatus
from crawlyard.domain.jobs.results import MAX_ERRORS_LISTED, Asked, ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import CollectJob, CollectJobSlowly, ExpireJob, SendJobEvents
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.errors import Conflict, Throttled
from crawlyard.protocol.seeds import seed_entry
from crawlyard.protocol.states import State
from crawlyard.settings import Settings
from crawlyard.urls.parse import hide_logins
from crawlyard.urls.scope import Skip

NEVER = datetime(9999, 12, 31, tzinfo=UTC)
"""Some clients must have a time."""
_ON_REQUEST = (State.CANCELED, State.STOPPED_BY_USER)


@dataclass
class JobService:
    _settings: Settings
    _transactions: Transactions
    _items: ItemStore
    _job_results: ResultStore
    _jobs: JobStore
    _ledger: Ledger
    _orgs: OrgStore
    _runs: RunStore
    _seed_lists: SeedListStore
    _tasks: TaskStore
    _item_deletion: ItemDeletion
    _run_starts: RunStarts
    _run_steering: RunSteering

    async def start_job(self, org_id: UUID, user_id: UUID, plan: Plan) -> str:
        """In a transaction. It writes the organisation's row, so racing starts are counted in
        turn."""
        org, most = await self._orgs.lock(org_id), self._settings.max_scrape_jobs
        if refusal := org.refusal_to_write():
            raise refusal
        if len(await self._jobs.active(org_id)) >= most:
            raise Throttled("too_many_jobs", f"An organisation may have {most} jobs under way.")
        seeds = NewSeeds.of(url for _, url in plan.urls)
        asked = [
            Asked(place, hide_logins(given.strip()), seed_entry(seed, plan.config).key)
            for place, ((given, _), seed) in enumerate(zip(plan.urls, seeds.encoded, strict=True))
        ]
        seeds.encoded = list(dict.fromkeys(seeds.encoded))
        seed_list = await self._seed_lists.add(org_id, seeds)
        job = Job(
            id=str(uuid4()),
            org_id=org_id,
            kind=plan.kind,
            url=asked[0].given,
            url_count=len(asked),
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
            await self._job_results.ask(job, asked)
        # Apart, so that OCR and transcription hold up no other job.
        payload = CollectJobSlowly if are_slow(plan.options.parsers) else CollectJob
        await self._tasks.add(org_id, payload(id=job.id))
        if plan.job.webhook:
            await self._tasks.add(org_id, SendJobEvents(id=job.id))
        return job.id

    async def progress_of(self, job: Job) -> dict[str, Any]:
        item = await self._items.find(job.org_id, job.id) if job.is_active else None
        found = max(item.stats.found if item else 0, job.documents)
        # Some clients show a warning but no error. A crawl's reason says what it is waiting for.
        said = (job.warning, job.error, item.state_reason if item else None)
        progress = {
            "status": job.status,
            "total": job.url_count if job.kind == "batch" else found,
            "completed": job.documents,
            "creditsUsed": job.documents,
            "expiresAt": iso_seconds(self.expiry(job)),
            "warning": " ".join(filter(None, said)) or None,
            "error": job.error,
        }
        return {name: it for name, it in progress.items() if it is not None}

    async def blocked_by_robots(self, job: Job) -> list[str]:
        run = await self._runs.find(job.org_id, job.id)
        if run is None:
            return []
        return [
            it.url for it in await self._ledger.turned_away(run, MAX_ERRORS_LISTED, Skip.ROBOTS)
        ]

    def expiry(self, job: Job) -> datetime:
        """For one that has not ended, the earliest that it could be."""
        return NEVER if job.kept else job.expires or after(self._settings.job_lifetime_seconds)

    async def cancel_job(self, job: Job) -> None:
        """What it has captured is kept, and still becomes documents."""

        async def write() -> None:
            if await self._jobs.ask_to_cancel(job):
                await self._run_steering.end_crawl(job.org_id, job.id, State.CANCELED)
            elif (status := (await self._jobs.get(job.org_id, job.id)).status) != "cancelled":
                raise Conflict("job_finished", f"The job has already ended, as {status}.")

        await self._transactions.run(write)

    async def end_job(self, job: Job) -> bool:
        """For one whose crawl has ended and whose pages are all answered. False if it has
        changed."""
        lifetime = self._settings.job_lifetime_seconds

        async def write() -> bool:
            item = await self._items.find(job.org_id, job.id)
            if item is None:
                return False
            status: JobStatus = "completed" if item.state is State.COMPLETE else "failed"
            if job.cancel_asked or item.state in _ON_REQUEST:
                status = "cancelled"
            error = (item.state_reason or item.state.value) if status == "failed" else None
            ended = await self._jobs.end(job, status=status, error=error, expires=after(lifetime))
            if ended:
                await self._tasks.add(job.org_id, ExpireJob(id=job.id), lifetime)
            return ended

        return await self._transactions.run(write)

    async def expire_job(self, task: Task[ExpireJob]) -> float | None:
        """Whoever has put its crawl into a collection means to keep it."""
        org = await self._orgs.find(task.org)
        if org and org.read_only:  # Nothing is deleted for as long as that lasts.
            return task.back_off

        async def write() -> None:
            job = await self._jobs.find(task.org, task.details.id)
            item = await self._items.find(task.org, task.details.id)
            if job is None or item is None or job.kept:
                return
            if item.collection_ids:
                await self._jobs.keep(job)
            else:
                await self._item_deletion.delete_items(job.org_id, [job.id], None, ("crawl",))

        await self._transactions.run(write)
        return None
