"""Starts and cancels extract jobs."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.scraping.model_checks import check_question
from crawlyard.actions.scraping.scrape_checks import check_options, parse_target
from crawlyard.clock import after
from crawlyard.domain.extractions.extraction import Extraction, UrlResult
from crawlyard.errors import Invalid, Throttled, TooLarge
from crawlyard.protocol.extract_request import ExtractRequest
from crawlyard.urls.parse import hide_logins

MAX_STORED_BYTES = 2 * 2**20


async def start_extraction(platform: Platform, org_id: UUID, request: ExtractRequest) -> Extraction:
    check_question(platform.settings, "extract", request.question)
    check_options(platform, request.for_markdown)
    refused = _refused_urls(request)
    if len((stored := request.for_storing()).encode()) > MAX_STORED_BYTES:
        message = f"An extract request may have at most {MAX_STORED_BYTES} bytes."
        raise TooLarge("request_too_large", message)
    made = Extraction(
        org_id=org_id,
        expires=after(platform.settings.job_lifetime_seconds),
        request=platform.keys.encrypt(stored),
        urls=[hide_logins(url) for url in request.urls],
        shows_sources=request.show_sources,
        warnings=request.warnings(),
        pending=list(range(len(request.urls))),
    )

    async def write() -> Extraction:
        org = await platform.orgs.lock(org_id)
        if refusal := org.refusal_to_write():
            raise refusal
        most = platform.settings.max_scrape_jobs
        if await platform.extractions.count_active(org_id) >= most:
            message = f"{most} extract jobs are under way. Wait for one, or cancel it."
            raise Throttled("rate_limited", message)
        job = made.model_copy(deep=True)  # The transaction may run again.
        await platform.extractions.save(job, refused)
        await queue_next_url(platform, job)
        return job

    return await platform.transaction(write)


async def queue_next_url(platform: Platform, job: Extraction) -> None:
    """A task for each URL, so that jobs take turns."""
    if job.pending:
        await platform.tasks.add(job.org_id, "extract_url", id=job.id, position=job.pending[0])


async def cancel_extraction(platform: Platform, org_id: UUID, job_id: UUID) -> Extraction:
    async def write() -> Extraction:
        job = await platform.extractions.get(org_id, job_id)
        if job.status == "processing":
            job.is_cancelling = True
            unstarted = job.pending[1:] if job.is_in_flight else job.pending
            results = {at: UrlResult(url=job.urls[at], status="cancelled") for at in unstarted}
            await platform.extractions.save(job, results)
        return job

    return await platform.transaction(write)


def _refused_urls(request: ExtractRequest) -> dict[int, UrlResult]:
    errors: dict[int, Invalid] = {}
    for position, url in enumerate(request.urls):
        try:
            _check_url(url)
        except Invalid as error:
            errors[position] = error
    if len(errors) == len(request.urls) or (errors and not request.ignore_invalid_urls):
        raise errors[min(errors)]
    return {
        at: UrlResult(url=hide_logins(request.urls[at]), status="failed", error=str(error))
        for at, error in errors.items()
    }


def _check_url(url: str) -> None:
    if parse_target(url).endswith("/*"):
        message = "A URL that ends in /* is not supported. Map the site, and name its pages."
        raise Invalid("invalid_url", message)
