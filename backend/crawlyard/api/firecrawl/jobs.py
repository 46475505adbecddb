"""Crawls and batches, which differ only in how they start."""

from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request, Response

from crawlyard.actions.actor import Actor
from crawlyard.actions.idempotency import Idempotency, KeyedRequest
from crawlyard.actions.jobs.plan import JobPlanner, Plan
from crawlyard.actions.jobs.service import JobService
from crawlyard.api.firecrawl.access import Reader, Scraper
from crawlyard.api.firecrawl.replies import success
from crawlyard.api.routing import canonical_body, origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.results import ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.protocol.job_options import BatchRequest, CrawlRequest, JobKind
from crawlyard.protocol.states import WAITING
from crawlyard.protocol.wire import MAX_INTEGER
from crawlyard.settings import Settings

router = public_router("scrape")
PAGE_SIZE = 100
IdempotencyKey = Annotated[str | None, Header(alias="x-idempotency-key", max_length=255)]


def kind_in(path: str) -> JobKind:
    return "batch" if path[4:].startswith("batch/") else "crawl"


async def _job(job_id: str, request: Request, actor: Reader, job_store: Use[JobStore]) -> Job:
    return await job_store.get(actor.org_id, job_id, kind_in(request.scope["path"]))


TheJob = Annotated[Job, Depends(_job)]


@router.post("/crawl")
async def start_crawl_job(
    body: CrawlRequest,
    request: Request,
    actor: Scraper,
    idempotency: Use[Idempotency],
    job_planner: Use[JobPlanner],
    job_service: Use[JobService],
    key: IdempotencyKey = None,
) -> Response:
    return await _start(
        idempotency, job_service, actor, request, key, await job_planner.plan_crawl(body)
    )


@router.post("/batch/scrape")
async def start_batch_job(
    body: BatchRequest,
    request: Request,
    actor: Scraper,
    idempotency: Use[Idempotency],
    job_planner: Use[JobPlanner],
    job_service: Use[JobService],
    key: IdempotencyKey = None,
) -> Response:
    return await _start(idempotency, job_service, actor, request, key, job_planner.plan_batch(body))


async def _start(
    idempotency: Idempotency,
    job_service: JobService,
    actor: Actor,
    request: Request,
    key: str | None,
    plan: Plan,
) -> Response:
    async def start() -> dict[str, Any]:
        return {"id": await job_service.start_job(actor.org_id, actor.user_id, plan)}

    keyed = KeyedRequest(key, request.url.path + await canonical_body(request))
    started = await idempotency.once(actor, keyed, start)
    actor.audited["crawl_id"] = started["id"]
    return success(
        id=started["id"],
        url=f"{origin_asked(request)}{request.url.path}/{started['id']}",
        invalidURLs=plan.invalid_urls if plan.kind == "batch" else None,
        warning=" ".join(plan.warnings) or None,
    )


@router.get("/crawl/active")
async def list_active_crawls(actor: Reader, job_store: Use[JobStore]) -> Response:
    jobs = [it for it in await job_store.active(actor.org_id) if it.kind == "crawl"]
    return success(crawls=[{"id": it.id, "teamId": it.org_id, "url": it.url} for it in jobs])


@router.get("/team/queue-status")
async def get_queue_status(
    actor: Reader, settings: Use[Settings], item_store: Use[ItemStore], job_store: Use[JobStore]
) -> Response:
    ids = [it.id for it in await job_store.active(actor.org_id)]
    items = await item_store.by_id(actor.org_id, ids)
    waiting = sum(it.state in WAITING for it in items.values())
    return success(
        jobsInQueue=len(ids),
        activeJobsInQueue=len(ids) - waiting,
        waitingJobsInQueue=waiting,
        maxConcurrency=settings.max_scrape_jobs,
    )


@router.get("/crawl/{job_id}")
@router.get("/batch/scrape/{job_id}")
async def get_job_status(
    job: TheJob,
    request: Request,
    result_store: Use[ResultStore],
    job_service: Use[JobService],
    skip: Annotated[int, Query(ge=0, le=MAX_INTEGER)] = 0,
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    documents = await result_store.documents(job, skip, min(limit or PAGE_SIZE, PAGE_SIZE))
    skip += len(documents)
    following = f"{origin_asked(request)}{request.url.path}?skip={skip}" + f"&limit={limit}" * bool(
        limit
    )
    more = job.is_active or skip < job.documents
    return success(
        **await job_service.progress_of(job), next=following if more else None, data=documents
    )


@router.get("/crawl/{job_id}/errors")
@router.get("/batch/scrape/{job_id}/errors")
async def get_job_errors(
    job: TheJob, result_store: Use[ResultStore], job_service: Use[JobService]
) -> Response:
    errors = await result_store.failures(job)
    return success(errors=errors, robotsBlocked=await job_service.blocked_by_robots(job))


@router.delete("/crawl/{job_id}")
@router.delete("/batch/scrape/{job_id}")
async def cancel_scrape_job(job: TheJob, _: Scraper, job_service: Use[JobService]) -> Response:
    await job_service.cancel_job(job)
    return success(status="cancelled")
