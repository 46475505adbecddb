"""One step of an extract job: scrapes its next URL, asks the model, and records the result."""

from crawlyard.actions.platform import Platform
from crawlyard.actions.scraping.ask_model import Asker, why_unreadable
from crawlyard.actions.scraping.extract import queue_next_url
from crawlyard.actions.scraping.scrape import metered_call, scrape
from crawlyard.actions.scraping.scrape_checks import check_options, parse_target
from crawlyard.domain.extractions.extraction import Extraction, UrlResult
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import CrawlyardError, Unprocessable
from crawlyard.protocol.extract_request import ExtractRequest
from crawlyard.protocol.scraping import warn

MAX_ATTEMPTS = 5
_OUR_OWN_FAULTS = ("scraper_unavailable", "database_busy")
"""A restart of the platform is not to fail a URL."""


async def extract_url(platform: Platform, task: Task) -> float | None:
    position = task.details["position"]
    job = await platform.extractions.begin(task.org, task.details["id"], position)
    if job is None:
        return None
    try:
        if task.claims > MAX_ATTEMPTS:
            raise Unprocessable("extraction_failed", "The work on it was cut short too often.")
        result = await _extract(platform, job, position)
    except CrawlyardError as error:
        if error.code in _OUR_OWN_FAULTS and task.claims < MAX_ATTEMPTS:
            return task.back_off
        result = UrlResult(url=job.urls[position], status="failed", error=str(error))

    async def write() -> None:
        # Of two controllers that did this step, the first has the say.
        current = await platform.extractions.find(job.org_id, job.id)
        if current and position in current.pending:
            await platform.extractions.save(current, {position: result})
            await queue_next_url(platform, current)

    await platform.transaction(write)
    return None


async def _extract(platform: Platform, job: Extraction, position: int) -> UrlResult:
    assert job.request is not None
    request = ExtractRequest.model_validate_json(platform.keys.decrypt(job.request))
    url, options = parse_target(request.urls[position]), request.for_markdown
    check_options(platform, options)  # The settings may have changed since it was accepted.
    org = await platform.orgs.get(job.org_id)
    async with metered_call(platform, org, options.timeout) as deadline:
        document = await scrape(platform, org.id, url, options, deadline, is_batch=True)
        if reason := why_unreadable(document):
            raise Unprocessable("extraction_failed", f"{reason}.")
        asker = Asker(platform, org.id, document, deadline, is_batch=True)
        answer = await asker.ask(request.question, document["markdown"])
    warn(document, *answer.warnings)
    return UrlResult(
        url=job.urls[position],
        status="failed" if answer.problem else "completed",
        data=answer.value,
        error=answer.problem,
        warning=document.get("warning"),
        llm_usage=answer.usage,
        llm_input_hash=answer.input_hash,
        basis=answer.basis,
        basis_warnings=answer.basis_warnings,
    )
