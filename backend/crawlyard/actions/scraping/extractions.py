"""Runs extract jobs, which put one question to the language model about each of some URLs."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.scraping.checks import ScrapeChecks, parse_target
from crawlyard.actions.scraping.questions import ModelSession, check_question, why_unreadable
from crawlyard.actions.scraping.scraper_calls import ScraperCalls
from crawlyard.actions.transactions import Transactions
from crawlyard.clients.scraper import ScraperClient
from crawlyard.clock import after, now
from crawlyard.domain.extractions.extraction import Extraction, UrlResult
from crawlyard.domain.extractions.store import ExtractionStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import ExpireExtraction, ExtractUrl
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


@dataclass(frozen=True)
class ExtractionReport:
    job: Extraction
    results: list[UrlResult]
    """One for each of the job's URLs, in their order."""


@dataclass
class ExtractionService:
    _keys: Keys
    _settings: Settings
    _transactions: Transactions
    _extractions: ExtractionStore
    _orgs: OrgStore
    _scraper: ScraperClient
    _tasks: TaskStore
    _checks: ScrapeChecks
    _audit: AuditLog
    _calls: ScraperCalls

    async def start(self, actor: Actor, request: ExtractRequest) -> Extraction:
        actor.require(Role.CRAWLER)
        org_id = actor.org_id
        check_question(self._settings, "extract", request.question)
        self._checks.check_options(request.for_markdown)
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
            await self._save(job, refused)
            await self._queue_next_url(job)
            return job

        return await self._audit.change(actor, "start_extract", write)

    async def report(self, actor: Actor, job_id: UUID) -> ExtractionReport:
        job = await self._extractions.get(actor.org_id, job_id)
        return ExtractionReport(job, await self._extractions.results(job))

    async def cancel(self, actor: Actor, job_id: UUID) -> ExtractionReport:
        """Cancels the URLs that have not been started. One that is in flight finishes."""
        actor.require(Role.CRAWLER)

        async def write() -> Extraction:
            job = await self._extractions.get(actor.org_id, job_id)
            if job.status == "processing":
                job.is_cancelling = True
                unstarted = job.pending[1:] if job.is_in_flight else job.pending
                results = {at: UrlResult(url=job.urls[at], status="cancelled") for at in unstarted}
                await self._save(job, results)
            return job

        job = await self._audit.change(actor, "cancel_extract", write, job_id=job_id)
        return ExtractionReport(job, await self._extractions.results(job))

    async def extract_url(self, task: Task[ExtractUrl]) -> float | None:
        """Does the task for one URL. Returns the seconds to wait if it is to be tried again."""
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
                await self._save(current, {position: result})
                await self._queue_next_url(current)

        await self._transactions.run(write)
        return None

    async def expire(self, task: Task[ExpireExtraction]) -> None:
        async def write() -> None:
            charged = await self._extractions.delete(task.org, task.details.id)
            await self._orgs.charge_bytes(task.org, "jobs", -charged)

        await self._transactions.run(write)

    async def _save(self, job: Extraction, results: dict[int, UrlResult]) -> None:
        """Stores results and charges for them. The first charge sets the time of the refund."""
        if size := await self._extractions.save(job, results):
            await self._orgs.charge_bytes(job.org_id, "jobs", size)
            if await self._extractions.add_charge(job, size):
                lifetime = (job.expires - now()).total_seconds()
                await self._tasks.add(job.org_id, ExpireExtraction(id=job.id), lifetime)

    async def _queue_next_url(self, job: Extraction) -> None:
        """Gives each URL a task of its own, so that jobs take turns."""
        if job.pending:
            await self._tasks.add(job.org_id, ExtractUrl(id=job.id, position=job.pending[0]))

    async def _extract(self, job: Extraction, position: int) -> UrlResult:
        assert job.request is not None
        request = ExtractRequest.model_validate_json(self._keys.decrypt(job.request))
        url, options = parse_target(request.urls[position]), request.for_markdown
        # The settings may have changed since the job was accepted.
        self._checks.check_options(options)
        org = await self._orgs.get(job.org_id)
        async with self._calls.metered(org, options.timeout) as deadline:
            document = await self._calls.scrape(org.id, url, options, deadline, is_batch=True)
            if reason := why_unreadable(document):
                raise Unprocessable("extraction_failed", f"{reason}.")
            session = ModelSession(
                self._settings, self._scraper, org.id, document, deadline, is_batch=True
            )
            reply = await session.ask(request.question, document["markdown"])
        warn(document, *reply.warnings)
        return UrlResult(
            url=job.urls[position],
            status="failed" if reply.problem else "completed",
            data=reply.value,
            error=reply.problem,
            warning=document.get("warning"),
            llm_usage=reply.usage,
            llm_input_hash=reply.input_hash,
            basis=reply.basis,
            basis_warnings=reply.basis_warnings,
        )


def _refused_urls(request: ExtractRequest) -> dict[int, UrlResult]:
    """Returns a failure for each invalid URL, or raises if the request cannot go without them."""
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
