"""The tools that fetch from the live web while the model waits."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from crawlyard.actions.jobs.archived_scrapes import ArchivedScrapes
from crawlyard.actions.scraping.kept_answers import KeptAnswers
from crawlyard.actions.scraping.scrapes import Scrapes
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
from crawlyard.api.mcp.tool import Call, Result, Tool, Url
from crawlyard.protocol.mapping import MAX_LINKS, MapOptions
from crawlyard.protocol.scrape_options import ScrapeOptions

TIMEOUT = 50_000
"""In milliseconds. Many clients give up after a minute, and would never hear the cause."""


class ScrapeArguments(PagedArguments):
    url: Url
    """The address of a web page, or of a file such as a PDF."""
    only_main_content: bool = True
    """False also keeps menus, headers and footers."""
    renderer: Literal["auto", "http", "browser"] = "auto"
    """`auto` uses a browser if the page seems to need one. Try `browser` if text is missing."""
    wait_for: Annotated[int, Field(ge=0, le=30_000)] = 0
    """Milliseconds to wait in a browser, for content that loads late."""
    archive: bool = False
    """Also keep the page in the archive, and get a `citation_url`. Slower, and uses storage."""
    max_chars: MaxChars = MAX_CHARS


class ScrapedPage(PagedResult):
    url: str
    """After any redirects."""
    title: str | None
    status_code: int | None
    citation_url: str | None
    """With `archive`. It replays the capture for a member of the organisation."""
    warning: str | None
    total_chars: int
    markdown: str


class MapArguments(PagedArguments):
    url: Url
    """Where the site begins."""
    query: Annotated[str, Field(max_length=500)] | None = None
    """Words to look for in the URLs and titles."""
    include_subdomains: bool = True
    max_urls: Annotated[int, Field(ge=1, le=MAX_LINKS)] = 5000
    """The most URLs to find, over all replies."""
    limit: Limit = 100


class Link(Result):
    url: str
    title: str | None


class SiteMap(PagedResult):
    total: int
    warning: str | None
    links: list[Link]


@dataclass
class WebTools:
    _archived: ArchivedScrapes
    _kept: KeptAnswers
    _paging: Paging
    _scrapes: Scrapes

    def tools(self) -> list[Tool]:
        return [
            Tool(self.scrape, "Scrape a page", "adds"),
            Tool(self.map, "Map a site", "fetches"),
        ]

    async def scrape(self, call: Call, asked: ScrapeArguments) -> ScrapedPage:
        """Fetch one URL from the live web now, and return it as markdown. It also reads PDFs,
        office files and scans. A long text comes in parts, and going on with `cursor` does not
        fetch it again. Check `status_code`: a site's error page is returned too.
        """
        cursors = self._paging.of(call, "scrape", asked.url)
        start, kept_id = 0, None
        if asked.cursor:
            offset, kept_id = cursors.read(asked.cursor)
            start, page = int(offset), await self._kept.get(call.actor, UUID(kept_id))
        else:
            page = await self._fetch_page(call, asked)
        text = page["markdown"]
        part = part_of(text, start, asked.max_chars)
        end = start + len(part)
        if end < len(text) and not kept_id:
            kept_id = (await self._kept.keep(call.actor, page)).hex
        return ScrapedPage(
            **page | {"markdown": part},
            total_chars=len(text),
            next_cursor=cursors.unless_done(end, len(text), kept_id),
        )

    async def map(self, call: Call, asked: MapArguments) -> SiteMap:
        """List the URLs of a live site, from its sitemaps and links, without their text. Use it
        to choose what to scrape or crawl. Going on with `cursor` does not map the site again.
        """
        cursors = self._paging.of(call, "map", asked.url, asked.query)
        start, kept_id = 0, None
        if asked.cursor:
            offset, kept_id = cursors.read(asked.cursor)
            start, found = int(offset), await self._kept.get(call.actor, UUID(kept_id))
        else:
            found = await self._fetch_map(call, asked)
        total = len(found["links"])
        links = fitting(
            Link(url=it["url"], title=label(it.get("title")))
            for it in found["links"][start : start + asked.limit]
        )
        end = start + len(links)
        if end < total and not kept_id:
            kept_id = (await self._kept.keep(call.actor, found)).hex
        return SiteMap(
            total=total,
            warning=" ".join(found["warnings"]) or None,
            links=links,
            next_cursor=cursors.unless_done(end, total, kept_id),
        )

    async def _fetch_page(self, call: Call, asked: ScrapeArguments) -> dict[str, Any]:
        options = ScrapeOptions(
            only_main_content=asked.only_main_content,
            renderer=asked.renderer,
            wait_for=asked.wait_for,
            timeout=TIMEOUT,
        )
        if asked.archive:
            document = await self._archived.scrape(call.actor, asked.url, options, call.origin)
        else:
            document = await self._scrapes.scrape(call.actor, asked.url, options)
        about = document["metadata"]
        warnings = filter(None, (about.get("error"), document.get("warning")))
        return {
            "url": about["url"],
            "title": label(about.get("title")),
            "status_code": about.get("statusCode"),
            "citation_url": about.get("captureUrl"),
            "warning": " ".join(warnings) or None,
            "markdown": document.get("markdown") or "",
        }

    async def _fetch_map(self, call: Call, asked: MapArguments) -> dict[str, Any]:
        options = MapOptions(
            search=asked.query or "",
            include_subdomains=asked.include_subdomains,
            limit=asked.max_urls,
            timeout=TIMEOUT,
        )
        found = await self._scrapes.map_site(call.actor, asked.url, options)
        warnings = found["warnings"]
        if len(found["links"]) >= asked.max_urls:
            warnings.append("The map ended at `max_urls`, so the site may have more.")
        return {"links": found["links"], "warnings": warnings}
