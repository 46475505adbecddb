"""Routes for the scrape job behind a crawl that has no workflow."""

from crawlyard.actions.jobs.reports import JobReports
from crawlyard.actions.jobs.service import JobService
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.jobs.job import JobStatus
from crawlyard.protocol.job_options import JobKind
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("scrape", "/orgs/{oid}/crawls/{crawl_id}/job")


class JobOut(WireModel):
    kind: JobKind
    status: JobStatus
    kept: bool
    expires_at: Timestamp | None
    """When it and its crawl will be deleted. None if it is kept, or has not ended."""


@router.get("")
async def get_job(crawl_id: str, actor: Viewer, reports: Use[JobReports]) -> JobOut:
    job = await reports.get(actor, crawl_id)
    expires = None if job.kept else job.expires
    return JobOut(kind=job.kind, status=job.status, kept=job.kept, expires_at=expires)


@router.post("/keep")
async def keep_job(crawl_id: str, actor: Crawler, jobs: Use[JobService]) -> Success:
    """It will then not expire."""
    await jobs.keep(actor, crawl_id)
    return Success()
