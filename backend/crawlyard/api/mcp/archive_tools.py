"""The tools that find and read what an organisation has archived."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Literal
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, Field

from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.pages.history import MarkedCapture, PageHistory
from crawlyard.actions.pages.markdown import ArchivedMarkdown
from crawlyard.actions.pages.search import PageSearch
from crawlyard.actions.pages.service import PageService
from crawlyard.actions.scraping.checks import parse_target
from crawlyard.api.mcp.dates import end_of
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
    window_at,
)
from crawlyard.api.mcp.tool import Call, CrawlId, Result, Tool, Url
from crawlyard.clock import iso_seconds
from crawlyard.domain.items.store import ARCHIVED, ItemFilter
from crawlyard.domain.pages.store import PageFilter
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.wire import Timestamp
from crawlyard.storage.records import Window
from crawlyard.urls.parse import is_route

_ALL = Window(size=10**9)


def _is_date(date: str) -> str:
    end_of(date)
    return date


class SearchArguments(PagedArguments):
    query: Annotated[str, Field(max_length=500)]
    """Words and "quoted phrases". A page must have them all, and there is no stemming."""
    crawl_id: CrawlId | None = None
    """Search only this crawl or upload."""
    collection_id: UUID | None = None
    """Search only this collection."""
    limit: Limit = 10


class Hit(Result):
    url: str
    title: str | None
    snippet: str
    crawl_id: str
    captured_at: Timestamp
    citation_url: str
    """Replays the capture for a member of the organisation."""


class Hits(PagedResult):
    total: int
    indexing: bool
    """Some archives are not indexed yet, so a later search may find more."""
    results: list[Hit]


class ReadArguments(PagedArguments):
    url: Url
    """The address that the page had."""
    date: Annotated[str, Field(max_length=50), AfterValidator(_is_date)] | None = None
    """Such as 2026-03-01, which means the end of that day in UTC, or 2026-03-01T09:30:00Z."""
    crawl_id: CrawlId | None = None
    """Look only in this crawl or upload."""
    only_main_content: bool = True
    """False also keeps menus, headers and footers."""
    max_chars: MaxChars = MAX_CHARS


class ArchivedPage(PagedResult):
    url: str
    title: str | None
    crawl_id: str
    captured_at: Timestamp
    citation_url: str
    """Replays the capture for a member of the organisation."""
    warning: str | None
    total_chars: int
    markdown: str


class CrawlsArguments(PagedArguments):
    url: Url | None = None
    """List only the crawls that began at this address."""
    limit: Limit = 20


class ListedCrawl(Result):
    crawl_id: str
    type: Literal["crawl", "upload"]
    name: str | None
    url: str | None
    """Where it began."""
    state: str
    started_at: Timestamp
    finished_at: Timestamp | None
    page_count: int


class Crawls(PagedResult):
    total: int
    crawls: list[ListedCrawl]


class PagesArguments(PagedArguments):
    crawl_id: CrawlId
    """Of a crawl or an upload, from list_crawls."""
    url_prefix: Url | None = None
    """List only the pages whose URL begins with this."""
    limit: Limit = 100


class ListedPage(Result):
    url: str
    title: str | None
    status_code: int | None
    captured_at: Timestamp


class Pages(PagedResult):
    total: int
    pages: list[ListedPage]


@dataclass
class ArchiveTools:
    _catalog: ItemCatalog
    _history: PageHistory
    _markdown: ArchivedMarkdown
    _pages: PageService
    _paging: Paging
    _search: PageSearch

    def tools(self) -> list[Tool]:
        return [
            Tool(self.search_archive, "Search the archive", "reads_archive"),
            Tool(self.read_archived_page, "Read an archived page", "reads_archive"),
            Tool(self.list_crawls, "List crawls and uploads", "reads_archive"),
            Tool(self.list_pages, "List a crawl's pages", "reads_archive"),
        ]

    async def search_archive(self, call: Call, asked: SearchArguments) -> Hits:
        """Search the full text of the pages and documents in the organisation's archive, best
        match first. It does not search the live web. To read a result, pass its `url` and
        `crawl_id` to read_archived_page.
        """
        question = asked.query, asked.crawl_id, asked.collection_id
        cursors = self._paging.of(call, "search_archive", *question)
        start = cursors.offset(asked.cursor)
        window, seen = window_at(start, asked.limit)
        found = await self._search.search(call.actor, *question, window)
        results = fitting(
            Hit(
                url=it.url,
                title=label(it.title),
                snippet=it.snippet,
                crawl_id=it.crawl_id,
                captured_at=it.ts,
                citation_url=call.citation(it.crawl_id, it.url, it.ts),
            )
            for it in found.hits[seen:]
        )
        following = cursors.unless_done(start + len(results), found.total)
        return Hits(
            total=found.total, indexing=found.indexing, results=results, next_cursor=following
        )

    async def read_archived_page(self, call: Call, asked: ReadArguments) -> ArchivedPage:
        """Read a page or a document from the archive as markdown, as it was on a date. You get
        the last good capture at or before `date`, or the latest if there is no `date`, and a link
        to cite it by. Nothing is fetched from the live web.
        """
        question = asked.url, asked.date, asked.crawl_id, asked.only_main_content
        cursors = self._paging.of(call, "read_archived_page", *question)
        start, warning = 0, None
        if asked.cursor:  # It names the capture, since a newer one may have come meanwhile.
            offset, item_id, page_hex = cursors.read(asked.cursor)
            start, page_id = int(offset), UUID(page_hex)
        else:
            capture, warning = _as_of(await self._captures(call, asked), asked.date)
            item_id, page_id = capture.item.id, capture.page["_id"]
        page = await self._pages.get(call.actor, item_id, page_id)
        text = await self._markdown.of_page(
            call.actor, item_id, page_id, main_only=asked.only_main_content
        )
        part = part_of(text, start, asked.max_chars)
        if page.has_partial_text:
            warning = f"{warning or ''} Only a part of this document could be read.".strip()
        return ArchivedPage(
            url=page.url,
            title=label(page.title),
            crawl_id=item_id,
            captured_at=page.ts,
            citation_url=call.citation(item_id, page.url, page.ts),
            warning=warning,
            total_chars=len(text),
            markdown=part,
            next_cursor=cursors.unless_done(start + len(part), len(text), item_id, page_id.hex),
        )

    async def list_crawls(self, call: Call, asked: CrawlsArguments) -> Crawls:
        """List the organisation's crawls and uploads, newest first. Use it to find a `crawl_id`
        for the other tools, or to see whether a crawl has finished.
        """
        cursors = self._paging.of(call, "list_crawls", asked.url)
        start = cursors.offset(asked.cursor)
        window, seen = window_at(start, asked.limit)
        wanted = ItemFilter(first_seed=parse_target(asked.url) if asked.url else None)
        found = await self._catalog.archived(
            call.actor, ARCHIVED, wanted, replace(window, sort_by="started")
        )
        crawls = fitting(
            ListedCrawl(
                crawl_id=item.id,
                type="upload" if item.type == "upload" else "crawl",
                name=item.name,
                url=item.first_seed,
                state=item.state.value,
                started_at=item.started,
                finished_at=item.finished,
                page_count=item.page_count,
            )
            for item in (it.item for it in found.entries[seen:])
        )
        following = cursors.unless_done(start + len(crawls), found.total)
        return Crawls(total=found.total, crawls=crawls, next_cursor=following)

    async def list_pages(self, call: Call, asked: PagesArguments) -> Pages:
        """List the URLs and titles of the pages in any crawl or upload, without their text."""
        cursors = self._paging.of(call, "list_pages", asked.crawl_id, asked.url_prefix)
        start = cursors.offset(asked.cursor)
        window, seen = window_at(start, asked.limit)
        item = await self._catalog.get(call.actor, asked.crawl_id, ARCHIVED)
        wanted = PageFilter(url_prefix=asked.url_prefix)
        found = await self._pages.matching(call.actor, item.id, wanted, window)
        pages = fitting(
            ListedPage(
                url=page.url,
                title=label(page.title),
                status_code=page.status or None,
                captured_at=page.ts,
            )
            for page in (it.page for it in found.entries[seen:])
        )
        following = cursors.unless_done(start + len(pages), found.total)
        return Pages(total=found.total, pages=pages, next_cursor=following)

    async def _captures(self, call: Call, asked: ReadArguments) -> list[MarkedCapture]:
        """Lists a URL's captures, newest first. It raises if there are none."""
        if asked.crawl_id:
            await self._catalog.get(call.actor, asked.crawl_id, ARCHIVED)
        for url in _guesses(asked.url):
            found = await self._history.of_url(call.actor, url, None, _ALL, converts=False)
            if captures := [it for it in found.entries if asked.crawl_id in (None, it.item.id)]:
                return captures
        raise NotFound(
            "page_not_archived",
            f"{'That crawl' if asked.crawl_id else 'The archive'} has no page at this URL. "
            "Use search_archive or list_pages to find its exact address, or scrape the live page.",
        )


def _guesses(url: str) -> list[str]:
    """Lists the URL, and then what may be meant: the same with another scheme or last slash."""
    guesses = [url]
    with suppress(Invalid):
        parts = urlsplit(parse_target(url))._replace(fragment="")
        other_path = parts.path[:-1] if parts.path.endswith("/") else f"{parts.path}/"
        guesses.append(parse_target(url))
        guesses += [
            parts._replace(scheme=scheme, path=path).geturl()
            for scheme in (parts.scheme, "https", "http")
            for path in (parts.path, other_path or "/")
            if not is_route(url)
        ]
    return list(dict.fromkeys(guesses))


def _as_of(newest_first: list[MarkedCapture], date: str | None) -> tuple[MarkedCapture, str | None]:
    """Chooses the capture that stands for a date, and warns if a later attempt failed."""
    end = end_of(date) if date else None
    earlier = [it for it in newest_first if end is None or it.page["ts"] <= end]
    if not earlier:
        first = iso_seconds(newest_first[-1].page["ts"])
        raise NotFound("no_capture_by_date", f"The first capture of this page is from {first}.")
    last = earlier[0].page
    cause = last["problem"] or f"HTTP {last['status']}"
    failure = f"The capture of {iso_seconds(last['ts'])} failed: {cause.rstrip('.')}."
    chosen = next((it for it in earlier if it.mark != "failed"), None)
    if chosen is None:
        raise NotFound("capture_failed", f"{failure} There is no good one before it.")
    return chosen, None if chosen is earlier[0] else f"{failure} This is the last good one."
