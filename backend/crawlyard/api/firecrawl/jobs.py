"""Routes for crawl and batch jobs, which differ only in how they start."""

from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request, Response
from fastapi.requests import HTTPConnection

from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.jobs.reports import JobProgress, JobReports
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.jobs.start import JobStarts, StartedJob
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import canonical_body, origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.clock import iso_seconds
from crawlyard.protocol.job_options import BatchRequest, CrawlRequest, JobKind
from crawlyard.protocol.wire import MAX_INTEGER

router = public_router("scrape")
PAGE_SIZE = 100
IdempotencyKey = Annotated[str | None, Header(alias="x-idempotency-key", max_length=255)]


async def _kind(connection: HTTPConnection) -> JobKind:
    return "batch" if connection.scope["path"][4:].startswith("batch/") else "crawl"


Kind = Annotated[JobKind, Depends(_kind)]


@router.post("/crawl")
async def start_crawl_job(
    body: CrawlRequest,
    request: Request,
    actor: Scraper,
    starts: Use[JobStarts],
    key: IdempotencyKey = None,
) -> Response:
    return _started(request, await starts.crawl(actor, body, await _keyed(request, key)))


@router.post("/batch/scrape")
async def start_batch_job(
    body: BatchRequest,
    request: Request,
    actor: Scraper,
    starts: Use[JobStarts],
    key: IdempotencyKey = None,
) -> Response:
    return _started(request, await starts.batch(actor, body, await _keyed(request, key)))


@router.get("/crawl/active")
async def list_active_crawls(actor: Reader, reports: Use[JobReports]) -> Response:
    jobs = await reports.active_crawls(actor)
    return success(crawls=[{"id": it.id, "teamId": it.org_id, "url": it.url} for it in jobs])


@router.get("/team/queue-status")
async def get_queue_status(actor: Reader, reports: Use[JobReports]) -> Response:
    queue = await reports.queue(actor)
    return success(
        jobsInQueue=queue.running + queue.waiting,
        activeJobsInQueue=queue.running,
        waitingJobsInQueue=queue.waiting,
        maxConcurrency=queue.most,
    )


@router.get("/crawl/{job_id}")
@router.get("/batch/scrape/{job_id}")
async def get_job_status(
    job_id: str,
    kind: Kind,
    actor: Reader,
    request: Request,
    reports: Use[JobReports],
    skip: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    count = min(limit or PAGE_SIZE, PAGE_SIZE)
    progress = await reports.progress(actor, job_id, kind, skip=skip, count=count)
    skip += len(progress.documents)
    query = f"skip={skip}&limit={limit}" if limit else f"skip={skip}"
    has_more = progress.job.is_active or skip < progress.job.documents
    following = f"{origin_asked(request)}{request.url.path}?{query}" if has_more else None
    return success(**progress_fields(progress), next=following, data=progress.documents)


@router.get("/crawl/{job_id}/errors")
@router.get("/batch/scrape/{job_id}/errors")
async def get_job_errors(
    job_id: str, kind: Kind, actor: Reader, reports: Use[JobReports]
) -> Response:
    errors = await reports.errors(actor, job_id, kind)
    return success(errors=errors.failures, robotsBlocked=errors.blocked_by_robots)


@router.delete("/crawl/{job_id}")
@router.delete("/batch/scrape/{job_id}")
async def cancel_scrape_job(
    job_id: str, kind: Kind, actor: Scraper, jobs: Use[JobService]
) -> Response:
    await jobs.cancel(actor, job_id, kind)
    return success(status="cancelled")


def progress_fields(progress: JobProgress) -> dict[str, Any]:
    job = progress.job
    # Some clients show a warning but no error.
    warnings = filter(None, (job.warning, job.error, progress.waiting_for))
    fields = {
        "status": job.status,
        "total": progress.total,
        "completed": job.documents,
        "creditsUsed": job.documents,
        "expiresAt": iso_seconds(progress.expires),
        "warning": " ".join(warnings) or None,
        "error": job.error,
    }
    return {name: it for name, it in fields.items() if it is not None}


async def _keyed(request: Request, key: str | None) -> KeyedRequest:
    return KeyedRequest(key, request.url.path + await canonical_body(request))


def _started(request: Request, job: StartedJob) -> Response:
    return success(
        id=job.id,
        url=f"{origin_asked(request)}{request.url.path}/{job.id}",
        invalidURLs=job.plan.invalid_urls if job.plan.kind == "batch" else None,
        warning=" ".join(job.plan.warnings) or None,
    )
