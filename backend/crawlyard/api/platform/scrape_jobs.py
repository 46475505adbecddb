"""The scrape job behind a crawl that has no workflow."""

from crawlyard.api.access import Crawler, ThePlatform, Viewer
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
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
async def get_job(crawl_id: str, member: Viewer, platform: ThePlatform) -> JobOut:
    job = await platform.jobs.get(member.org_id, crawl_id)
    kept = job.kept or bool((await platform.items.get(member.org_id, crawl_id)).collection_ids)
    return JobOut(
        kind=job.kind, status=job.status, kept=kept, expires_at=None if kept else job.expires
    )


@router.post("/keep")
async def keep_job(crawl_id: str, member: Crawler, platform: ThePlatform) -> Success:
    """It will then not expire."""

    async def write() -> None:
        await platform.jobs.keep(await platform.jobs.get(member.org_id, crawl_id))

    await platform.transaction(write)
    return Success()
