"""Scrapes one page into the archive, as a job that the caller waits for.

The job only captures. The call converts the capture itself, so that it waits behind no other job's
pages, and the text is not stored a second time. A call that fails leaves no item behind.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.capture_links import capture_link
from crawlyard.actions.jobs.plan import JobPlanner, Plan
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.jobs.start import JobStarts
from crawlyard.actions.pages.document_reading import DocumentReading
from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.actions.scraping.checks import proxy_pool
from crawlyard.actions.scraping.derived_formats import DerivedFormats
from crawlyard.actions.scraping.scraper_calls import ScraperCalls
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import Deadline
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import ExpireJob
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.errors import Conflict, CrawlyardError, Forbidden, TimedOut, Unprocessable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document, no_response, warn
from crawlyard.protocol.states import PAUSED, WAITING, State
from crawlyard.storage.mongo import DatabaseAway
from crawlyard.urls.parse import hide_logins
from crawlyard.urls.scope import Skip

POLL_SECONDS = 0.1
ABANDONED_SECONDS = 60
"""This long after its deadline, the job of a call that died with its process is deleted."""
_CODE_OF_STATE = {
    state: code
    for code, states in {
        "storage_quota_reached": (
            State.SKIPPED_STORAGE_QUOTA,
            State.STOPPED_STORAGE_QUOTA,
            State.PAUSED_STORAGE_QUOTA,
        ),
        "exec_minutes_quota_reached": (
            State.SKIPPED_TIME_QUOTA,
            State.STOPPED_TIME_QUOTA,
            State.PAUSED_TIME_QUOTA,
        ),
        "org_set_to_read_only": (State.STOPPED_READ_ONLY, State.PAUSED_READ_ONLY),
    }.items()
    for state in states
}
HangUp = Callable[[], Awaitable[object]]
"""Returns once the caller has gone."""


@dataclass
class ArchivedScrapes:
    _transactions: Transactions
    _items: ItemStore
    _jobs: JobStore
    _ledger: Ledger
    _pages: PageStore
    _runs: RunStore
    _tasks: TaskStore
    _audit: AuditLog
    _calls: ScraperCalls
    _derived_formats: DerivedFormats
    _document_reading: DocumentReading
    _job_service: JobService
    _job_starts: JobStarts
    _page_documents: PageDocuments
    _planner: JobPlanner
    _readers: CaptureReaders

    async def scrape(
        self,
        actor: Actor,
        url: str,
        options: ScrapeOptions,
        origin: str,
        hang_up: HangUp | None = None,
    ) -> Document:
        """Captures a page, and makes its document from the capture.

        `origin` is where the caller reached the server, for the link to the capture.
        """
        actor.require(Role.CRAWLER)
        plan, deadline = self._planner.plan_scrape(url, options), Deadline(options.timeout / 1000)
        job_id = await self._start(actor, plan)
        leaving = asyncio.ensure_future(hang_up() if hang_up else asyncio.Event().wait())
        try:
            item = await self._wait_for_end(actor.org_id, job_id, deadline, leaving)
            page = await self._captured_page(item)
            document = await self._convert(actor, page, url, options, deadline)
            if leaving.done():
                raise _hung_up()
            await self._transactions.run(lambda: self._keep(actor.org_id, job_id))
        except BaseException:
            # If this fails too, the task that the start has queued does it later.
            with suppress(CrawlyardError, DatabaseAway):
                await asyncio.shield(self._job_service.delete_unless_kept(actor.org_id, job_id))
            raise
        finally:
            leaving.cancel()
        document["metadata"]["captureUrl"] = capture_link(origin, actor, job_id, page.url, page.ts)
        warn(document, *options.warnings())
        return document

    async def _start(self, actor: Actor, plan: Plan) -> str:
        async def write() -> str:
            job_id = await self._job_starts.add_job(actor.org_id, actor.user_id, plan)
            seconds = plan.options.timeout / 1000 + ABANDONED_SECONDS
            await self._tasks.add(actor.org_id, ExpireJob(id=job_id), seconds)
            await self._audit.record(actor, "archive_scrape", crawl_id=job_id)
            return job_id

        return await self._transactions.run(write)

    async def _wait_for_end(
        self, org_id: UUID, job_id: str, deadline: Deadline, leaving: asyncio.Future[object]
    ) -> Item:
        """Waits until the crawl is sealed, and so charged and ready for search, or has paused."""
        while item := await self._items.find(org_id, job_id):
            if item.finished or item.state in PAUSED:
                return item
            if not deadline.left:
                raise _too_late(item)
            if (await asyncio.wait([leaving], timeout=POLL_SECONDS))[0]:
                leaving.result()  # It raises if the caller's access has ended.
                raise _hung_up()
        raise _cancelled()

    async def _captured_page(self, item: Item) -> Page:
        """Finds the page, or raises the error that a plain scrape would have had."""
        if item.state in (State.CANCELED, State.STOPPED_BY_USER, State.PAUSED):
            raise _cancelled()
        page = next(iter(await self._pages.in_order(item.org_id, item.id, 0, 1)), None)
        code = _CODE_OF_STATE.get(item.state)
        if code and (page is None or item.state in PAUSED):
            raise Forbidden(code, f"{item.state_reason}.")
        if page and page.is_error:
            raise no_response(page.failure_cause, page.problem or "The site gave no response")
        if page and item.finished:
            return page
        run = await self._runs.find(item.org_id, item.id)
        for entry in await self._ledger.turned_away(run, 1, Skip.ACTION) if run else ():
            message = f"{entry.url[:200]} is not requested with credentials: it changes the site."
            raise Unprocessable("action_refused", message)
        raise Unprocessable("capture_failed", item.state_reason or "No page was captured.")

    async def _convert(
        self, actor: Actor, page: Page, url: str, options: ScrapeOptions, deadline: Deadline
    ) -> Document:
        rest = options.model_copy(update={"timeout": max(int(deadline.left * 1000), 1000)})
        async with self._calls.metered(actor.org, rest.timeout) as deadline:
            with self._readers.open() as reader:
                document = await self._page_documents.convert(
                    reader, page, rest, is_batch=False, is_thorough=True
                )
            await self._document_reading.keep_slow_text(page, document)
            document["metadata"] |= {
                "sourceURL": hide_logins(url),
                "proxyUsed": proxy_pool(options) or "basic",
                "cacheState": "miss",
                "creditsUsed": 1,
            }
            await self._derived_formats.add_derived_formats(
                actor.org_id, document, options, deadline, is_batch=False
            )
        return document

    async def _keep(self, org_id: UUID, job_id: str) -> None:
        """Saves the job from expiring, and ends it, so that its place is free for the next call."""
        job = await self._jobs.find(org_id, job_id)
        if job is None:
            raise _cancelled()
        await self._jobs.keep(job)
        await self._job_service.end_job(job)


def _too_late(item: Item) -> TimedOut:
    why = f" {item.state_reason}" if item.state in WAITING and item.state_reason else ""
    return TimedOut("SCRAPE_TIMEOUT", f"The page was not archived within `timeout`.{why}")


def _cancelled() -> Conflict:
    return Conflict("scrape_cancelled", "A member has stopped, paused or deleted its crawl.")


def _hung_up() -> Conflict:
    return Conflict("scrape_cancelled", "The client hung up.")
