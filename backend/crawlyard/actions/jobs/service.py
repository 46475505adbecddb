"""Ends jobs: on request, when their work is done, and when they expire."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.jobs.room import out_of_room
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import after
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.job import Job, JobStatus
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import ExpireJob
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.errors import Conflict
from crawlyard.protocol.job_options import JobKind
from crawlyard.protocol.states import State
from crawlyard.settings import Settings

_ON_REQUEST = (State.CANCELED, State.STOPPED_BY_USER)


@dataclass
class JobService:
    _settings: Settings
    _transactions: Transactions
    _items: ItemStore
    _jobs: JobStore
    _orgs: OrgStore
    _tasks: TaskStore
    _audit: AuditLog
    _item_deletion: ItemDeletion
    _run_steering: RunSteering

    async def cancel(self, actor: Actor, job_id: str, kind: JobKind) -> None:
        """Ends a job early. What it has captured is kept, and still becomes documents."""
        actor.require(Role.CRAWLER)

        async def write() -> None:
            job = await self._jobs.get(actor.org_id, job_id, kind)
            if await self._jobs.ask_to_cancel(job):
                await self._run_steering.end_crawl(job.org_id, job.id, State.CANCELED)
            elif job.status != "cancelled":
                raise Conflict("job_finished", f"The job has already ended, as {job.status}.")

        await self._audit.change(actor, "cancel_scrape_job", write, job_id=job_id)

    async def keep(self, actor: Actor, job_id: str) -> None:
        """Saves a job and its crawl from expiring."""
        actor.require(Role.CRAWLER)

        async def write() -> None:
            await self._jobs.keep(await self._jobs.get(actor.org_id, job_id))

        await self._audit.change(actor, "keep_job", write, crawl_id=job_id)

    async def end_job(self, job: Job) -> bool:
        """Gives a job its final status, once its crawl has ended and all its pages have results.

        Returns False if the job has changed since the caller read it.
        """
        lifetime = self._settings.job_lifetime_seconds

        async def write() -> bool:
            item = await self._items.find(job.org_id, job.id)
            if item is None:
                return False
            is_whole = item.state is State.COMPLETE and not job.unconverted
            status: JobStatus = "completed" if is_whole else "failed"
            if job.cancel_asked or item.state in _ON_REQUEST:
                status = "cancelled"
            cause = out_of_room(job) if job.unconverted else item.state_reason or item.state.value
            error = cause if status == "failed" else None
            ended = await self._jobs.end(job, status=status, error=error, expires=after(lifetime))
            if ended:
                await self._tasks.add(job.org_id, ExpireJob(id=job.id), lifetime)
            return ended

        return await self._transactions.run(write)

    async def expire_job(self, task: Task[ExpireJob]) -> float | None:
        return None if await self.delete_unless_kept(task.org, task.details.id) else task.back_off

    async def delete_unless_kept(self, org_id: UUID, job_id: str) -> bool:
        """Deletes a job with its crawl, unless someone has kept it or put it into a collection.

        Returns False if that has to wait, because the organisation is read-only.
        """
        org = await self._orgs.find(org_id)
        if org and org.read_only:
            return False

        async def write() -> None:
            job = await self._jobs.find(org_id, job_id)
            item = await self._items.find(org_id, job_id)
            if job is None or item is None or job.kept:
                return
            if item.collection_ids:
                await self._jobs.keep(job)
            else:
                await self._item_deletion.delete_items(job.org_id, [job.id], None, ("crawl",))

        await self._transactions.run(write)
        return True
