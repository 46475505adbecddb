"""The scrape job behind a crawl that has no workflow."""

from crawlyard.actions.transactions import Transactions
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.platform.replies import Success
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.job import JobStatus
from crawlyard.domain.jobs.store import JobStore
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
async def get_job(
    crawl_id: str, actor: Viewer, item_store: Use[ItemStore], job_store: Use[JobStore]
) -> JobOut:
    job = await job_store.get(actor.org_id, crawl_id)
    kept = job.kept or bool((await item_store.get(actor.org_id, crawl_id)).collection_ids)
    return JobOut(
        kind=job.kind, status=job.status, kept=kept, expires_at=None if kept else job.expires
    )


@router.post("/keep")
async def keep_job(
    crawl_id: str, actor: Crawler, transactions: Use[Transactions], job_store: Use[JobStore]
) -> Success:
    """It will then not expire."""

    async def write() -> None:
        await job_store.keep(await job_store.get(actor.org_id, crawl_id))

    await transactions.run(write)
    return Success()
