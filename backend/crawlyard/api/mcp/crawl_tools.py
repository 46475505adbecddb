"""The tools that start a crawl, follow it and stop it."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import orjson
from pydantic import Field

from crawlyard.actions.idempotency import KeyedRequest
from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.jobs.reports import JobProgress, JobReports
from crawlyard.actions.jobs.service import JobService
from crawlyard.actions.jobs.start import JobStarts
from crawlyard.api.mcp.paging import (
    MAX_CHARS,
    Limit,
    MaxChars,
    PagedArguments,
    PagedResult,
    Paging,
    fitting,
    label,
    part_of,
)
from crawlyard.api.mcp.tool import Arguments, Call, CrawlId, Result, Tool, Url
from crawlyard.clock import Deadline
from crawlyard.domain.items.store import ARCHIVED
from crawlyard.domain.jobs.job import JobStatus
from crawlyard.errors import Invalid
from crawlyard.protocol.config import MAX_PATTERNS
from crawlyard.protocol.job_options import CrawlRequest, JobKind
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.wire import Text, Timestamp

POLL_SECONDS = 0.5
MAX_DOCUMENTS = 100
Patterns = Annotated[list[Text], Field(max_length=MAX_PATTERNS)]


class CrawlArguments(Arguments):
    url: Url
    """The first page. Links are followed to pages below its path."""
    limit: Annotated[int, Field(ge=1, le=10**9)] = 100
    """The most pages to capture."""
    max_depth: Annotated[int, Field(ge=0, le=10**6)] | None = None
    """The most links to follow in a row."""
    include_paths: Patterns = []
    """Regular expressions. If given, a URL's path must match one."""
    exclude_paths: Patterns = []
    """Regular expressions for paths to leave out."""
    entire_domain: bool = False
    """Also follow links that are not below the first page's path."""
    only_main_content: bool = True
    """False also keeps menus, headers and footers in the markdown."""
    keep: bool = False
    """Keep the crawl in the archive for good. Otherwise it expires, by default after a day."""


class StartedCrawl(Result):
    crawl_id: str
    warning: str | None


class CrawlArgument(Arguments):
    crawl_id: CrawlId
    """As `crawl` returned it."""


class StatusArguments(PagedArguments, CrawlArgument):
    wait_seconds: Annotated[int, Field(ge=0, le=45)] = 10
    """How long to wait if the crawl is running and has no further page yet."""
    limit: Limit = 20
    max_chars: MaxChars = MAX_CHARS


class CrawledPage(Result):
    url: str
    title: str | None
    status_code: int | None
    warning: str | None
    citation_url: str | None
    """Replays the capture for a member of the organisation."""
    offset: int
    """Where this part begins in the page's markdown. A long page spans several replies."""
    total_chars: int
    markdown: str


class FailedPage(Result):
    url: str
    error: str | None


class CrawlStatus(PagedResult):
    crawl_id: str
    status: JobStatus
    completed: int
    total: int
    """How many pages have been found so far."""
    expires_at: Timestamp | None
    warning: str | None
    pages: list[CrawledPage]
    failures: list[FailedPage]
    """They come after the last page, once the crawl has ended."""


class CancelledCrawl(Result):
    crawl_id: str
    status: Literal["cancelled"] = "cancelled"


@dataclass
class CrawlTools:
    _catalog: ItemCatalog
    _jobs: JobService
    _paging: Paging
    _reports: JobReports
    _starts: JobStarts

    def tools(self) -> list[Tool]:
        return [
            Tool(self.crawl, "Start a crawl", "adds"),
            Tool(self.crawl_status, "Read a crawl's progress and pages", "reads_archive"),
            Tool(self.cancel_crawl, "Cancel a crawl", "stops"),
        ]

    async def crawl(self, call: Call, asked: CrawlArguments) -> StartedCrawl:
        """Start crawling a live site into the archive. It returns a `crawl_id` at once: pass that
        to crawl_status for the pages. It obeys robots.txt, and uses the organisation's quotas.
        """
        request = CrawlRequest(
            url=asked.url,
            limit=asked.limit,
            max_discovery_depth=asked.max_depth,
            include_paths=asked.include_paths,
            exclude_paths=asked.exclude_paths,
            crawl_entire_domain=asked.entire_domain,
            keep=asked.keep,
            scrape_options=ScrapeOptions(only_main_content=asked.only_main_content),
        )
        job = await self._starts.crawl(call.actor, request, KeyedRequest(None, ""))
        warning = (await self._reports.get(call.actor, job.id)).warning
        return StartedCrawl(crawl_id=job.id, warning=warning)

    async def crawl_status(self, call: Call, asked: StatusArguments) -> CrawlStatus:
        """Get the progress of a crawl that the crawl tool started, with its pages as markdown.
        While `status` is `scraping`, more will come. Call again with `cursor` until `next_cursor`
        is null: by then the crawl has ended, and you have had each page once.
        """
        cursors = self._paging.of(call, "crawl_status", asked.crawl_id)
        position = cursors.read(asked.cursor) if asked.cursor else "000"
        done, offset, failures_done = map(int, position)
        kind = await self._kind(call, asked.crawl_id)
        progress = await self._progress(call, asked, kind, done)
        job, room = progress.job, asked.max_chars
        pages = await asyncio.to_thread(_pages, call, progress.documents, offset, room)
        if pages:
            end = pages[-1].offset + len(pages[-1].markdown)
            offset = end if end < pages[-1].total_chars else 0
            done += len(pages) - bool(offset)
        failures: list[FailedPage] = []
        has_more = job.is_active or done < job.documents
        if not has_more:
            left = (await self._failures(call, job.id, kind))[failures_done:]
            room -= sum(len(it.model_dump_json()) for it in pages)
            failures = fitting(left[: asked.limit - len(pages)], room) if room > 0 else []
            has_more = len(failures) < len(left)
        following = cursors.write(done, offset, failures_done + len(failures))
        return CrawlStatus(
            crawl_id=job.id,
            status=job.status,
            completed=job.documents,
            total=progress.total,
            expires_at=None if job.kept else progress.expires,
            warning=" ".join(filter(None, (job.warning, job.error, progress.waiting_for))) or None,
            pages=pages,
            failures=failures,
            next_cursor=following if has_more else None,
        )

    async def cancel_crawl(self, call: Call, asked: CrawlArgument) -> CancelledCrawl:
        """Stop a crawl that the crawl tool started. The pages that it has captured stay."""
        await self._jobs.cancel(call.actor, asked.crawl_id, await self._kind(call, asked.crawl_id))
        return CancelledCrawl(crawl_id=asked.crawl_id)

    async def _kind(self, call: Call, crawl_id: str) -> JobKind:
        item = await self._catalog.get(call.actor, crawl_id, ARCHIVED)
        if item.job_kind in (None, "scrape"):
            raise Invalid(
                "not_a_job",
                f"The crawl tool did not start this {item.type}, whose state is {item.state}. "
                "Use list_pages and read_archived_page for its pages.",
            )
        return "batch" if item.job_kind == "batch" else "crawl"

    async def _progress(
        self, call: Call, asked: StatusArguments, kind: JobKind, skip: int
    ) -> JobProgress:
        """Waits for news, because a model cannot pause between two calls."""
        deadline, count = Deadline(asked.wait_seconds), min(asked.limit, MAX_DOCUMENTS)
        while True:
            progress = await self._reports.progress(
                call.actor, asked.crawl_id, kind, skip=skip, count=count
            )
            if progress.documents or not progress.job.is_active or not deadline.left:
                return progress
            await asyncio.sleep(POLL_SECONDS)

    async def _failures(self, call: Call, job_id: str, kind: JobKind) -> list[FailedPage]:
        errors = await self._reports.errors(call.actor, job_id, kind)
        return [
            *(FailedPage(url=it.url, error=label(it.error)) for it in errors.failures),
            *(FailedPage(url=it, error="robots.txt forbids it") for it in errors.blocked_by_robots),
        ]


def _pages(
    call: Call, documents: list[orjson.Fragment], offset: int, room: int
) -> list[CrawledPage]:
    """Takes as many documents as fit. Only one that comes first in a reply is cut."""
    pages: list[CrawledPage] = []
    for fragment in documents:
        document = orjson.loads(orjson.dumps(fragment))
        text = document.get("markdown") or ""
        if pages and len(text) > room:
            break
        part = text if pages else part_of(text, offset, room)
        pages.append(_page(call, document, offset, part))
        if offset + len(part) < len(text):
            break
        offset, room = 0, room - len(pages[-1].model_dump_json())
    return pages


def _page(call: Call, document: dict[str, Any], offset: int, part: str) -> CrawledPage:
    about, citation = document["metadata"], None
    if captured := about.get("capturedAt"):
        citation = call.citation(about["crawlId"], about["url"], datetime.fromisoformat(captured))
    return CrawledPage(
        url=about["url"],
        title=label(about.get("title")),
        status_code=about.get("statusCode"),
        warning=label(about.get("error") or document.get("warning")),
        citation_url=citation,
        offset=offset,
        total_chars=len(document.get("markdown") or ""),
        markdown=part,
    )
