"""Follows a job's crawl, a step at a time, and adds a document for each page."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

import structlog

from crawlyard.actions.jobs.outcomes import JobOutcomes, Outcome, Step
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.pages.page_documents import BATCH_SECONDS, PageDocuments, a_few_at_once
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.scraping.derived_formats import DerivedFormats
from crawlyard.actions.transactions import Transactions
from crawlyard.clients.scraper import ScraperAway
from crawlyard.clock import Deadline
from crawlyard.documents.choice import are_slow
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.results import Failure, PackedDocument, ResultStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import CollectJob
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import CrawlyardError, Unavailable
from crawlyard.protocol.parsing import NOT_PULLED
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, warn
from crawlyard.retrieval.reader import CaptureReader

PAGES_PER_STEP, COSTLY_PAGES_PER_STEP = 64, 4
IDLE_SECONDS, OUTAGE_SECONDS, CANCEL_SECONDS = 0.2, 2, 1
_CHEAP = frozenset({"markdown", "html", "rawHtml", "links", "images", "changeTracking"})
log = structlog.get_logger()


@dataclass
class JobCollector:
    _transactions: Transactions
    _job_results: ResultStore
    _jobs: JobStore
    _runs: RunStore
    _derived_formats: DerivedFormats
    _job_outcomes: JobOutcomes
    _job_service: JobService
    _page_documents: PageDocuments
    _readers: CaptureReaders

    async def collect_job(self, task: Task[CollectJob]) -> float | None:
        """Takes one step of the task. Returns the seconds until the next, or None at the end."""
        job = await self._jobs.find(task.org, task.details.id)
        run = await self._runs.find(task.org, task.details.id)
        if job is None or run is None or not job.is_active:
            return None
        options = self._jobs.secrets(job).options
        is_slow = are_slow(options.parsers) and not job.cancel_asked
        is_cheap = not is_slow and all(it.type in _CHEAP for it in options.formats)
        count = PAGES_PER_STEP if is_cheap else COSTLY_PAGES_PER_STEP
        if job.kind == "crawl":
            step = await self._job_outcomes.next_of_crawl(job, count)
        else:
            step = await self._job_outcomes.next_of_batch(job, run, count)
        if step is None:
            return None if not run.active and await self._job_service.end_job(job) else IDLE_SECONDS
        try:
            adding = self._add_documents(job, options, step)
            await (self._unless_cancelled(job, adding) if is_slow else adding)
        except Unavailable as error:
            # Each try uploads the file again, so back off, and log it.
            if error.code == NOT_PULLED:
                raise
            return OUTAGE_SECONDS
        return 0

    async def _unless_cancelled(self, job: Job, step: Awaitable[None]) -> None:
        """Awaits a slow step, and breaks it off if the job is cancelled.

        It has then added nothing, so its pages come again in the next step.
        """
        work = asyncio.ensure_future(step)
        try:
            while not (await asyncio.wait([work], timeout=CANCEL_SECONDS))[0]:
                current = await self._jobs.find(job.org_id, job.id)
                if current is None or current.cancel_asked:
                    return
            work.result()
        finally:
            work.cancel()
            await asyncio.wait([work])

    async def _add_documents(self, job: Job, options: ScrapeOptions, step: Step) -> None:
        """Converts a step's pages, and adds all their documents in one transaction."""
        with self._readers.open() as reader:

            async def answer(outcome: Outcome) -> tuple[PackedDocument | None, Failure | None]:
                document = await self._document(reader, job, options, outcome)
                error = document["metadata"].get("error")
                failure = Failure(outcome.source_url, error) if error else None
                # Only a batch has a document for a URL that gave no response.
                if job.kind == "crawl" and outcome.page and outcome.page.is_error:
                    return None, failure
                return await asyncio.to_thread(PackedDocument.of, document), failure

            answers = await a_few_at_once(answer, step.outcomes)
        documents = [document for document, _ in answers if document]
        failures = [failure for _, failure in answers if failure]

        async def write() -> None:
            if await self._jobs.advance(job, step.next_page, len(documents)):
                await self._job_results.add(job, documents, failures, step.answered)

        await self._transactions.run(write)

    async def _document(
        self, reader: CaptureReader, job: Job, options: ScrapeOptions, outcome: Outcome
    ) -> Document:
        """Makes the document for one outcome, with the formats that are derived from it."""
        source = {"sourceURL": outcome.source_url}
        if outcome.page is None:
            about = {"url": outcome.source_url, "error": outcome.reason, "crawlId": job.id}
            return {"metadata": source | about}
        if is_cut_short := job.cancel_asked and are_slow(options.parsers):
            options = options.model_copy(update={"parsers": None})
        document = await self._page_documents.convert_or_explain(
            reader, outcome.page, options, is_patient=True
        )
        if is_cut_short and outcome.page.is_file:
            warn(document, "The job was cancelled, so there was no OCR or transcription.")
        document["metadata"] |= source
        warn(document, job.warning or "")
        if job.cancel_asked and any(it.type not in _CHEAP for it in options.formats):
            warn(document, "The job was cancelled, so no model was asked about this page.")
        elif not outcome.page.is_error:
            try:
                deadline = Deadline(BATCH_SECONDS)
                await self._derived_formats.add_derived_formats(
                    job.org_id, document, options, deadline, is_batch=True
                )
            except ScraperAway:
                raise
            except CrawlyardError as error:
                document["metadata"].setdefault("error", str(error))
        return document
