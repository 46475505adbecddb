"""Fetches what a page loads, and what that loads in turn, each once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.capture.robots import Robots
from crawlyard.content.charset import decode_css
from crawlyard.content.css import css_references
from crawlyard.content.html import MAX_HTML_BYTES, Document, is_html, read_html, resolve_all
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.parse import MAX_URL_LENGTH, without_fragment
from crawlyard.urls.scope import Skip

MAX_PER_PAGE = 10_000
MAX_NESTING = 8


@dataclass(slots=True)
class Loaded:
    settled: list[Settled] = field(default_factory=list)
    loads: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    """Found in frames, which a reader sees as part of the page."""


class ResourceLoader:
    """A resource counts as done only when everything below it is, so it is reported with a page.

    Otherwise a stylesheet could be committed ahead of its fonts, and after a crash the next
    worker would skip the stylesheet and never learn of them.
    """

    def __init__(
        self,
        navigator: Navigator,
        robots: Robots,
        committed: Callable[[Sequence[str]], Awaitable[set[str]]],
    ) -> None:
        self._navigator = navigator
        self._robots = robots
        self._committed = committed
        self._done: Recent[bool] = Recent(20_000)
        self._unreported: dict[str, asyncio.Task[Loaded]] = {}

    async def load(self, page_url: str, document: Document) -> Loaded:
        everything = Loaded()
        met: set[str] = set()
        wanted = dict.fromkeys(document.resources, page_url)
        for nesting in range(MAX_NESTING + 1):
            urls = await self._still_needed([url for url in wanted if url not in met])
            room = max(0, MAX_PER_PAGE - len(met)) if nesting < MAX_NESTING else 0
            for url in urls[room:]:
                entry = Entry(url, "resource", via=wanted[url])
                everything.settled.append(Settled(entry, "skipped", Skip.LIMIT, attempts=0))
            tasks = {url: self._task(url, wanted[url], document.encoding) for url in urls[:room]}
            met.update(tasks)
            wanted = {}
            for url, task in tasks.items():
                loaded = await asyncio.shield(task)
                everything.settled += loaded.settled
                everything.links += loaded.links
                wanted.update(dict.fromkeys(loaded.loads, url))
            if not wanted:
                break
        # Another page may have reported some of these while this one waited.
        everything.settled = [it for it in everything.settled if not self._done.get(it.entry.url)]
        for url in met:
            self._done.put(url, True)
            self._unreported.pop(url, None)
        return everything

    async def _still_needed(self, urls: list[str]) -> list[str]:
        urls = [url for url in urls if not self._done.get(url) and len(url) <= MAX_URL_LENGTH]
        if unknown := [url for url in urls if url not in self._unreported]:
            for url in await self._committed(unknown):
                self._done.put(url, True)
        return [url for url in urls if not self._done.get(url)]

    def _task(self, url: str, via: str, encoding: str) -> asyncio.Task[Loaded]:
        if url not in self._unreported:
            entry = Entry(url, "resource", via=via)
            self._unreported[url] = asyncio.create_task(self._fetch(entry, encoding))
        return self._unreported[url]

    async def _fetch(self, entry: Entry, encoding: str) -> Loaded:
        request = Request(entry.url, entry.via, is_resource=True)
        try:
            async with self._navigator.open_with_retries(request, self._robots.vet) as response:
                loaded = Loaded() if response.status >= 400 else _read(response, encoding)
                outcome = Settled(entry, "failed" if response.failed else "captured")
                outcome.reason = response.problem
        except NotFetched as refusal:
            loaded, outcome = Loaded(), Settled(entry, "skipped", refusal.skip, attempts=0)
        except FetchFailed as failure:
            loaded, outcome = Loaded(), Settled(entry, "failed", failure.reason)
        loaded.settled.append(outcome)
        return loaded


def _read(response: Response, page_encoding: str) -> Loaded:
    mime, path = response.mime, response.url.partition("?")[0]
    if mime == "text/css" or (path.endswith(".css") and mime in ("", "text/plain")):
        text = decode_css(response.content(MAX_HTML_BYTES), response.content_type, page_encoding)
        references = map(without_fragment, css_references(text))
        return Loaded(loads=resolve_all(response.url, references))
    if mime == "image/svg+xml" or is_html(mime, b"" if mime else response.content(1024)):
        frame = read_html(response.content(MAX_HTML_BYTES), response.url, response.content_type)
        return Loaded(loads=frame.resources, links=[] if mime == "image/svg+xml" else frame.links)
    return Loaded()
