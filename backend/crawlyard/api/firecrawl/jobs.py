"""Routes for crawl and batch jobs, which differ only in how they start."""

from typing import Annotated

from fastapi import Depends, Header, Query, Request, Response
from fastapi.requests import HTTPConnection

from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.jobs.reports import JobProgress, JobReports
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.jobs.start import JobStarts, StartedJob
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.job_models import (
    ActiveCrawl,
    ActiveCrawls,
    JobCancelled,
    JobDocuments,
    JobFailures,
    JobStarted,
    JobState,
    JobsUnderWay,
)
from crawlyard.api.firecrawl.replies import errors, scrape_router, success
from crawlyard.api.routing import canonical_body, origin_asked
from crawlyard.api.services import Use
from crawlyard.clock import iso_seconds
from crawlyard.protocol.job_options import BatchRequest, CrawlRequest, JobKind
from crawlyard.protocol.wire import MAX_INTEGER

router = scrape_router()
PAGE_SIZE = 100
_AT_START = errors(402, 409, 413, 429)
IdempotencyKey = Annotated[str | None, Header(alias="x-idempotency-key", max_length=255)]


async def _kind(connection: HTTPConnection) -> JobKind:
    return "batch" if connection.scope["path"][4:].startswith("batch/") else "crawl"


Kind = Annotated[JobKind, Depends(_kind)]


@router.post("/crawl", response_model=JobStarted, responses=_AT_START)
async def start_crawl_job(
    body: CrawlRequest,
    request: Request,
    actor: Scraper,
    starts: Use[JobStarts],
    key: IdempotencyKey = None,
) -> Response:
    return _started(request, await starts.crawl(actor, body, await _keyed(request, key)))


@router.post("/batch/scrape", response_model=JobStarted, responses=_AT_START)
async def start_batch_job(
    body: BatchRequest,
    request: Request,
    actor: Scraper,
    starts: Use[JobStarts],
    key: IdempotencyKey = None,
) -> Response:
    return _started(request, await starts.batch(actor, body, await _keyed(request, key)))


@router.get("/crawl/active", response_model=ActiveCrawls)
async def list_active_crawls(actor: Reader, reports: Use[JobReports]) -> Response:
    jobs = await reports.active_crawls(actor)
    crawls = [ActiveCrawl(id=it.id, team_id=it.org_id, url=it.url) for it in jobs]
    return success(ActiveCrawls(crawls=crawls))


@router.get("/team/queue-status", response_model=JobsUnderWay)
async def get_queue_status(actor: Reader, reports: Use[JobReports]) -> Response:
    queue = await reports.queue(actor)
    counts = JobsUnderWay(
        jobs_in_queue=queue.running + queue.waiting,
        active_jobs_in_queue=queue.running,
        waiting_jobs_in_queue=queue.waiting,
        max_concurrency=queue.most,
    )
    return success(counts)


@router.get("/crawl/{job_id}", response_model=JobDocuments, responses=errors(404))
@router.get("/batch/scrape/{job_id}", response_model=JobDocuments, responses=errors(404))
async def get_job_status(
    job_id: str,
    kind: Kind,
    actor: Reader,
    request: Request,
    reports: Use[JobReports],
    skip: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    """A WebSocket on this path sends each document as it comes."""
    count = min(limit or PAGE_SIZE, PAGE_SIZE)
    progress = await reports.progress(actor, job_id, kind, skip=skip, count=count)
    skip += len(progress.documents)
    query = f"skip={skip}&limit={limit}" if limit else f"skip={skip}"
    has_more = progress.job.is_active or skip < progress.job.documents
    following = f"{origin_asked(request)}{request.url.path}?{query}" if has_more else None
    return success(
        JobDocuments(**dict(state_of(progress)), next=following, data=progress.documents)
    )


@router.get("/crawl/{job_id}/errors", response_model=JobFailures, responses=errors(404))
@router.get("/batch/scrape/{job_id}/errors", response_model=JobFailures, responses=errors(404))
async def get_job_errors(
    job_id: str, kind: Kind, actor: Reader, reports: Use[JobReports]
) -> Response:
    found = await reports.errors(actor, job_id, kind)
    return success(JobFailures(errors=found.failures, robots_blocked=found.blocked_by_robots))


@router.delete("/crawl/{job_id}", response_model=JobCancelled, responses=errors(404, 409))
@router.delete("/batch/scrape/{job_id}", response_model=JobCancelled, responses=errors(404, 409))
async def cancel_scrape_job(
    job_id: str, kind: Kind, actor: Scraper, jobs: Use[JobService]
) -> Response:
    await jobs.cancel(actor, job_id, kind)
    return success(JobCancelled(status="cancelled"))


def state_of(progress: JobProgress) -> JobState:
    job = progress.job
    # Some clients show a warning but no error.
    warnings = filter(None, (job.warning, job.error, progress.waiting_for))
    return JobState(
        status=job.status,
        total=progress.total,
        completed=job.documents,
        credits_used=job.documents,
        expires_at=iso_seconds(progress.expires),
        warning=" ".join(warnings) or None,
        error=job.error,
    )


async def _keyed(request: Request, key: str | None) -> KeyedRequest:
    return KeyedRequest(key, request.url.path + await canonical_body(request))


def _started(request: Request, job: StartedJob) -> Response:
    started = JobStarted(
        id=job.id,
        url=f"{origin_asked(request)}{request.url.path}/{job.id}",
        invalid_urls=job.plan.invalid_urls if job.plan.kind == "batch" else None,
        warning=" ".join(job.plan.warnings) or None,
    )
    return success(started)
