"""Keeps the pages that were scraped lately, for callers whose `maxAge` accepts them."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass, field
from datetime import datetime

from crawlyard.clock import now
from crawlyard.content.html import Source
from crawlyard.protocol.scraping import ScrapeCall

MAX_BYTES = 64 * 2**20
MAX_PAGE_BYTES = 4 * 2**20
_AFFECTING = {
    "headers",
    "location",
    "mobile",
    "skip_tls_verification",
    "proxy",
    "wait_for",
    "block_ads",
}


@dataclass(frozen=True)
class ScrapedPage:
    """A page as it was fetched or rendered, before it is converted."""

    source: Source
    """For a page from the browser, its markup as rendered."""
    status: int
    content_type: str
    at: datetime
    digest: str
    lane: str
    problem: str | None
    is_complete: bool = True
    """False if it needed a browser and did not get one."""
    refresh: str = ""
    """Its Refresh header."""
    frames: dict[str, Source | None] = field(default_factory=dict)
    """Those that had to be fetched to convert it. None for one that could not be read."""


class PageCache:
    """The latest pages in memory, up to `MAX_BYTES` in all."""

    def __init__(self) -> None:
        self._pages: OrderedDict[bytes, ScrapedPage] = OrderedDict()
        self._bytes = 0

    def find(self, call: ScrapeCall) -> ScrapedPage | None:
        options, page = call.options, self._pages.get(_key(call))
        if page is None or options.needs_browser or options.format("changeTracking"):
            return None
        age = (now() - page.at).total_seconds() * 1000
        if options.min_age is None:
            return page if age < options.max_age else None
        return page if age >= options.min_age and not 0 < options.max_age < age else None

    def offer(self, call: ScrapeCall, page: ScrapedPage) -> None:
        options, key = call.options, _key(call)
        if options.actions:
            return
        if outdated := self._pages.pop(key, None):
            self._bytes -= _weight(outdated)
        is_sound = page.is_complete and not page.problem and all(page.frames.values())
        if options.store_in_cache and is_sound and _weight(page) <= MAX_PAGE_BYTES:
            self._pages[key] = page
            self._bytes += _weight(page)
        while self._bytes > MAX_BYTES:
            self._bytes -= _weight(self._pages.popitem(last=False)[1])


def _key(call: ScrapeCall) -> bytes:
    """The cache's key for a call.

    The organisation is part of it, so no page passes from one to another.
    """
    asked = call.options.model_dump_json(include=_AFFECTING)
    return hashlib.sha256(f"{call.org_id} {call.url} {call.options.lane} {asked}".encode()).digest()


def _weight(page: ScrapedPage) -> int:
    sources = filter(None, (page.source, *page.frames.values()))
    return sum(len(it.data) + len(it.url) + 1024 for it in sources)
