"""How a job ends: by itself or on request, and later by expiring."""

from datetime import UTC, datetime

from crawlyard.actions.items.delete_items import delete_items
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.steer_crawl import end_crawl
from crawlyard.clock import after
from crawlyard.domain.jobs.job import Job, JobStatus
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import Conflict
from crawlyard.protocol.states import State

NEVER = datetime(9999, 12, 31, tzinfo=UTC)
"""Some clients must have a time."""
_ON_REQUEST = (State.CANCELED, State.STOPPED_BY_USER)


def expiry(platform: Platform, job: Job) -> datetime:
    """For one that has not ended, the earliest that it could be."""
    return NEVER if job.kept else job.expires or after(platform.settings.job_lifetime_seconds)


async def cancel_job(platform: Platform, job: Job) -> None:
    """What it has captured is kept, and still becomes documents."""

    async def write() -> None:
        if await platform.jobs.ask_to_cancel(job):
            await end_crawl(platform, job.org_id, job.id, State.CANCELED)
        elif (status := (await platform.jobs.get(job.org_id, job.id)).status) != "cancelled":
            raise Conflict("job_finished", f"The job has already ended, as {status}.")

    await platform.transaction(write)


async def end_job(platform: Platform, job: Job) -> bool:
    """For one whose crawl has ended and whose pages are all answered. False if it has changed."""
    lifetime = platform.settings.job_lifetime_seconds

    async def write() -> bool:
        item = await platform.items.find(job.org_id, job.id)
        if item is None:
            return False
        status: JobStatus = "completed" if item.state is State.COMPLETE else "failed"
        if job.cancel_asked or item.state in _ON_REQUEST:
            status = "cancelled"
        error = (item.state_reason or item.state.value) if status == "failed" else None
        ended = await platform.jobs.end(job, status=status, error=error, expires=after(lifetime))
        if ended:
            await platform.tasks.add(job.org_id, "expire_job", lifetime, id=job.id)
        return ended

    return await platform.transaction(write)


async def expire_job(platform: Platform, task: Task) -> float | None:
    """Whoever has put its crawl into a collection means to keep it."""
    org = await platform.orgs.find(task.org)
    if org and org.read_only:  # Nothing is deleted for as long as that lasts.
        return task.back_off

    async def write() -> None:
        job = await platform.jobs.find(task.org, task.details["id"])
        item = await platform.items.find(task.org, task.details["id"])
        if job is None or item is None or job.kept:
            return
        if item.collection_ids:
            await platform.jobs.keep(job)
        else:
            await delete_items(platform, job.org_id, [job.id], None, ("crawl",))

    await platform.transaction(write)
    return None
