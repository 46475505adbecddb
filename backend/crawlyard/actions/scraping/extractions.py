"""Starts and cancels extract jobs."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.scraping.ask_model import Asker, why_unreadable
from crawlyard.actions.scraping.checks import ScrapeChecks, parse_target
from crawlyard.actions.scraping.model_checks import check_question
from crawlyard.actions.scraping.scrapes import Scrapes
from crawlyard.actions.transactions import Transactions
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import after
from crawlyard.domain.extractions.extraction import Extraction, UrlResult
from crawlyard.domain.extractions.store import ExtractionStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import ExtractUrl
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.errors import CrawlyardError, Invalid, Throttled, TooLarge, Unprocessable
from crawlyard.keys import Keys
from crawlyard.protocol.extract_request import ExtractRequest
from crawlyard.protocol.scraping import warn
from crawlyard.settings import Settings
from crawlyard.urls.parse import hide_logins

MAX_STORED_BYTES = 2 * 2**20

MAX_ATTEMPTS = 5
_OUR_OWN_FAULTS = ("scraper_unavailable", "database_busy")
"""A restart of the platform is not to fail a URL."""


@dataclass
class ExtractionService:
    _keys: Keys
    _settings: Settings
    _transactions: Transactions
    _extractions: ExtractionStore
    _orgs: OrgStore
    _scraper: ScraperClient
    _tasks: TaskStore
    _scrape_checks: ScrapeChecks
    _scrapes: Scrapes

    async def start_extraction(self, org_id: UUID, request: ExtractRequest) -> Extraction:
        check_question(self._settings, "extract", request.question)
        self._scrape_checks.check_options(request.for_markdown)
        refused = _refused_urls(request)
        if len((stored := request.for_storing()).encode()) > MAX_STORED_BYTES:
            message = f"An extract request may have at most {MAX_STORED_BYTES} bytes."
            raise TooLarge("request_too_large", message)
        made = Extraction(
            org_id=org_id,
            expires=after(self._settings.job_lifetime_seconds),
            request=self._keys.encrypt(stored),
            urls=[hide_logins(url) for url in request.urls],
            shows_sources=request.show_sources,
            warnings=request.warnings(),
            pending=list(range(len(request.urls))),
        )

        async def write() -> Extraction:
            org = await self._orgs.lock(org_id)
            if refusal := org.refusal_to_write():
                raise refusal
            most = self._settings.max_scrape_jobs
            if await self._extractions.count_active(org_id) >= most:
                message = f"{most} extract jobs are under way. Wait for one, or cancel it."
                raise Throttled("rate_limited", message)
            job = made.model_copy(deep=True)  # The transaction may run again.
            await self._extractions.save(job, refused)
            await self.queue_next_url(job)
            return job

        return await self._transactions.run(write)

    async def queue_next_url(self, job: Extraction) -> None:
        """A task for each URL, so that jobs take turns."""
        if job.pending:
            await self._tasks.add(job.org_id, ExtractUrl(id=job.id, position=job.pending[0]))

    async def cancel_extraction(self, org_id: UUID, job_id: UUID) -> Extraction:
        async def write() -> Extraction:
            job = await self._extractions.get(org_id, job_id)
            if job.status == "processing":
                job.is_cancelling = True
                unstarted = job.pending[1:] if job.is_in_flight else job.pending
                results = {at: UrlResult(url=job.urls[at], status="cancelled") for at in unstarted}
                await self._extractions.save(job, results)
            return job

        return await self._transactions.run(write)

    async def extract_url(self, task: Task[ExtractUrl]) -> float | None:
        position = task.details.position
        job = await self._extractions.begin(task.org, task.details.id, position)
        if job is None:
            return None
        try:
            if task.claims > MAX_ATTEMPTS:
                raise Unprocessable("extraction_failed", "The work on it was cut short too often.")
            result = await self._extract(job, position)
        except CrawlyardError as error:
            if error.code in _OUR_OWN_FAULTS and task.claims < MAX_ATTEMPTS:
                return task.back_off
            result = UrlResult(url=job.urls[position], status="failed", error=str(error))

        async def write() -> None:
            # Of two controllers that did this step, the first has the say.
            current = await self._extractions.find(job.org_id, job.id)
            if current and position in current.pending:
                await self._extractions.save(current, {position: result})
                await self.queue_next_url(current)

        await self._transactions.run(write)
        return None

    async def _extract(self, job: Extraction, position: int) -> UrlResult:
        assert job.request is not None
        request = ExtractRequest.model_validate_json(self._keys.decrypt(job.request))
        url, options = parse_target(request.urls[position]), request.for_markdown
        self._scrape_checks.check_options(
            options
        )  # The settings may have changed since it was accepted.
        org = await self._orgs.get(job.org_id)
        async with self._scrapes.metered_call(org, options.timeout) as deadline:
            document = await self._scrapes.scrape(org.id, url, options, deadline, is_batch=True)
            if reason := why_unreadable(document):
                raise Unprocessable("extraction_failed", f"{reason}.")
            asker = Asker(self._settings, self._scraper, org.id, document, deadline, is_batch=True)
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
