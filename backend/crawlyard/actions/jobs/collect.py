"""Follows a job's crawl, a step at a time, and adds a document for each page."""

import asyncio
from collections.abc import Awaitable
from dataclasses import dataclass

import structlog

from crawlyard.actions.jobs.outcomes import JobOutcomes, Outcome, Step
from crawlyard.actions.jobs.room import NO_ROOM, Room
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.pages.document_reading import DocumentReading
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
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.page import Page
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
    _orgs: OrgStore
    _runs: RunStore
    _derived_formats: DerivedFormats
    _document_reading: DocumentReading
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
        step = None  # An archived scrape is converted by the call that waits for it.
        if job.kind == "crawl":
            step = await self._job_outcomes.next_of_crawl(job, count)
        elif job.kind == "batch":
            step = await self._job_outcomes.next_of_batch(job, run, count)
        if step is None:
            return None if not run.active and await self._job_service.end_job(job) else IDLE_SECONDS
        if (org := await self._orgs.find(job.org_id)) is None:
            return None
        if (room := Room(org, job)).must_wait:
            return OUTAGE_SECONDS
        try:
            adding = self._add_documents(job, options, step, room)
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

    async def _add_documents(
        self, job: Job, options: ScrapeOptions, step: Step, room: Room
    ) -> None:
        """Converts a step's pages, and adds and charges all their documents in one transaction."""
        unconverted: list[Page] = []
        with self._readers.open() as reader:

            async def answer(outcome: Outcome) -> tuple[PackedDocument | None, Failure | None]:
                page = outcome.page
                is_left_out = room.is_used_up and page is not None and not page.is_error
                if page and is_left_out:
                    unconverted.append(page)
                    document = _without_text(outcome.source_url, page)
                else:
                    document = await self._document(reader, job, options, outcome)
                error = document["metadata"].get("error")
                failure = Failure(outcome.source_url, error) if error else None
                # Only a batch has a document for a URL that gave no response, or was left out.
                if job.kind == "crawl" and page and (page.is_error or is_left_out):
                    return None, failure
                packed = await asyncio.to_thread(PackedDocument.of, document)
                room.take(len(packed.body))
                return packed, failure

            answers = await a_few_at_once(answer, step.outcomes)
        documents = [document for document, _ in answers if document]
        failures = [failure for _, failure in answers if failure]

        async def write() -> None:
            if await self._jobs.advance(
                job,
                step.next_page,
                documents=len(documents),
                charged_bytes=room.taken,
                bytes_over_quota=room.taken_over_quota,
                unconverted=len(unconverted),
            ):
                await self._orgs.charge_bytes(job.org_id, "jobs", room.taken)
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
        await self._document_reading.keep_slow_text(outcome.page, document)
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


def _without_text(source_url: str, page: Page) -> Document:
    """Stands for a page that there is no room for, and says where the archive has it."""
    capture = {"url": page.url, "crawlId": page.item_id, "pageId": str(page.id)}
    return {"metadata": {"sourceURL": source_url, "error": NO_ROOM, **capture}}
