"""Crawls and batches, which differ only in how they start."""

from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request, Response

from crawlyard.actions.jobs.end import cancel_job
from crawlyard.actions.jobs.plan import Plan, plan_batch, plan_crawl
from crawlyard.actions.jobs.progress import blocked_by_robots, progress_of
from crawlyard.actions.jobs.start import start_job
from crawlyard.actions.once import Asked, once
from crawlyard.actions.platform import Platform
from crawlyard.api.access import Member, ThePlatform
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import canonical_body, origin_asked, public_router
from crawlyard.domain.jobs.job import Job
from crawlyard.protocol.job_options import BatchRequest, CrawlRequest, JobKind
from crawlyard.protocol.states import WAITING
from crawlyard.protocol.wire import MAX_INTEGER

router = public_router("scrape")
PAGE_SIZE = 100
IdempotencyKey = Annotated[str | None, Header(alias="x-idempotency-key", max_length=255)]


def kind_in(path: str) -> JobKind:
    return "batch" if path[4:].startswith("batch/") else "crawl"


async def _job(job_id: str, request: Request, member: Reader, platform: ThePlatform) -> Job:
    return await platform.jobs.get(member.org_id, job_id, kind_in(request.scope["path"]))


TheJob = Annotated[Job, Depends(_job)]


@router.post("/crawl")
async def start_crawl_job(
    body: CrawlRequest,
    request: Request,
    member: Scraper,
    platform: ThePlatform,
    key: IdempotencyKey = None,
) -> Response:
    return await _start(platform, member, request, key, await plan_crawl(platform, body))


@router.post("/batch/scrape")
async def start_batch_job(
    body: BatchRequest,
    request: Request,
    member: Scraper,
    platform: ThePlatform,
    key: IdempotencyKey = None,
) -> Response:
    return await _start(platform, member, request, key, plan_batch(platform, body))


async def _start(
    platform: Platform, member: Member, request: Request, key: str | None, plan: Plan
) -> Response:
    async def start() -> dict[str, Any]:
        return {"id": await start_job(platform, member.org_id, member.user_id, plan)}

    fingerprint = platform.keys.sign("request", request.url.path + await canonical_body(request))
    started = await once(platform, Asked(member.org_id, member.user_id, key, fingerprint), start)
    member.audited["crawl_id"] = started["id"]
    return success(
        id=started["id"],
        url=f"{origin_asked(request)}{request.url.path}/{started['id']}",
        invalidURLs=plan.invalid_urls if plan.kind == "batch" else None,
        warning=" ".join(plan.warnings) or None,
    )


@router.get("/crawl/active")
async def list_active_crawls(member: Reader, platform: ThePlatform) -> Response:
    jobs = [it for it in await platform.jobs.active(member.org_id) if it.kind == "crawl"]
    return success(crawls=[{"id": it.id, "teamId": it.org_id, "url": it.url} for it in jobs])


@router.get("/team/queue-status")
async def get_queue_status(member: Reader, platform: ThePlatform) -> Response:
    ids = [it.id for it in await platform.jobs.active(member.org_id)]
    items = await platform.items.by_id(member.org_id, ids)
    waiting = sum(it.state in WAITING for it in items.values())
    return success(
        jobsInQueue=len(ids),
        activeJobsInQueue=len(ids) - waiting,
        waitingJobsInQueue=waiting,
        maxConcurrency=platform.settings.max_scrape_jobs,
    )


@router.get("/crawl/{job_id}")
@router.get("/batch/scrape/{job_id}")
async def get_job_status(
    job: TheJob,
    request: Request,
    platform: ThePlatform,
    skip: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    documents = await platform.job_results.documents(job, skip, min(limit or PAGE_SIZE, PAGE_SIZE))
    skip += len(documents)
    following = f"{origin_asked(request)}{request.url.path}?skip={skip}" + f"&limit={limit}" * bool(
        limit
    )
    more = job.is_active or skip < job.documents
    return success(
        **await progress_of(platform, job), next=following if more else None, data=documents
    )


@router.get("/crawl/{job_id}/errors")
@router.get("/batch/scrape/{job_id}/errors")
async def get_job_errors(job: TheJob, platform: ThePlatform) -> Response:
    errors = await platform.job_results.failures(job)
    return success(errors=errors, robotsBlocked=await blocked_by_robots(platform, job))


@router.delete("/crawl/{job_id}")
@router.delete("/batch/scrape/{job_id}")
async def cancel_scrape_job(job: TheJob, _: Scraper, platform: ThePlatform) -> Response:
    await cancel_job(platform, job)
    return success(status="cancelled")
