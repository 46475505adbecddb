"""Finds what a job's crawl has settled and the job has not yet answered."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.pages.page_documents import one_window
from crawlyard.domain.jobs.job import Job
from crawlyard.domain.jobs.results import BatchUrl, ResultStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.ledger_update import LedgerRow
from crawlyard.domain.runs.run import Run
from crawlyard.urls.parse import similarity_key
from crawlyard.urls.scope import Skip

LOOK_AHEAD = 400
"""How many of a batch's open URLs are looked up in a step. Its queue takes them in order too."""


@dataclass(frozen=True)
class Outcome:
    """What became of one URL of a job: a page, or the reason why there is none."""

    source_url: str
    page: Page | None
    reason: str | None = None
    """Why there is no page."""


@dataclass(frozen=True)
class Step:
    """The outcomes that one step turns into documents, and how far the job has then come."""

    outcomes: list[Outcome]
    next_page: int = 0
    answered: Sequence[BatchUrl] = ()


@dataclass
class JobOutcomes:
    _job_results: ResultStore
    _ledger: Ledger
    _pages: PageStore

    async def next_of_crawl(self, job: Job, count: int) -> Step | None:
        """Finds a crawl job's next pages, in the order of capture."""
        pages = one_window(await self._pages.in_order(job.org_id, job.id, job.next_page, count))
        if not pages:
            return None
        next_page = pages[-1].order + 1
        if job.drops_similar:
            pages = await self._unlike_earlier(job, pages)
        return Step([Outcome(job.url if it.is_seed else it.url, it) for it in pages], next_page)

    async def next_of_batch(self, job: Job, run: Run, count: int) -> Step | None:
        """Finds those of a batch's unanswered URLs that its crawl has settled.

        `run` was read before the ledger is, so if it had ended, what is queued now stays so.
        """
        waiting = await self._job_results.pending(job, LOOK_AHEAD)
        rows = await self._ledger.find(run, (it.url for it in waiting))
        landings = await self._ledger.find(
            run, filter(None, (it.redirects_to for it in rows.values()))
        )
        settled: list[tuple[BatchUrl, LedgerRow | None]] = []
        for asked in waiting:
            row = rows.get(asked.url)
            row = landings.get(row.redirects_to) if row and row.redirects_to else row
            if (row and row.outcome != "queued") or not run.active:
                settled.append((asked, row))
        settled = settled[:count]
        ids = [UUID(row.page_id) for _, row in settled if row and row.page_id]
        pages = await self._pages.by_id(job.org_id, job.id, ids)
        fitting = {it.id for it in one_window([pages[it] for it in ids if it in pages])}
        outcomes, answered = [], []
        for asked, row in settled:
            page = pages.get(UUID(row.page_id)) if row and row.page_id else None
            if page and page.id not in fitting:
                continue
            answered.append(asked)
            if page or not job.cancel_asked:
                outcomes.append(Outcome(asked.given, page, None if page else _why_not(row, run)))
        return Step(outcomes, answered=answered) if answered else None

    async def _unlike_earlier(self, job: Job, pages: Sequence[Page]) -> list[Page]:
        """Leaves out pages whose URL is like an earlier one's. A failed page hides no other."""
        seen = await self._job_results.known_similarity_keys(
            job, [similarity_key(it.url) for it in pages]
        )
        kept = []
        for page in pages:
            if similarity_key(page.url) not in seen:
                kept.append(page)
                seen.update([] if page.problem else [similarity_key(page.url)])
        return kept


def _why_not(row: LedgerRow | None, run: Run) -> str:
    if row and row.outcome != "queued":
        return f"Not fetched: {row.shown_reason}" + (
            f" ({row.detail})" if row.reason == Skip.ACTION else ""
        )
    return f"Not fetched: {(run.ending and run.ending.reason) or f'the crawl ended as {run.state}'}"
