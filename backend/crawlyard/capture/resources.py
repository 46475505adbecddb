"""Fetches what a page loads, and what that loads in turn, each once."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from time import monotonic

from crawlyard.capture.failures import RETRIED_STATUSES, FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.frames import frame_source
from crawlyard.capture.navigator import Navigator
from crawlyard.capture.reader import TOO_COSTLY, read_document
from crawlyard.capture.recent import Recent
from crawlyard.capture.response import Response
from crawlyard.capture.robots import Robots
from crawlyard.capture.streams.capture import StreamReport, Streams
from crawlyard.capture.streams.reading import Reading
from crawlyard.capture.streams.requests import StreamRequests
from crawlyard.content.charset import decode_css
from crawlyard.content.css import css_references
from crawlyard.content.frames import MAX_FRAME_BYTES, is_own_frame
from crawlyard.content.html import (
    HTML_TYPES,
    MAX_HTML_BYTES,
    Document,
    Source,
    is_html,
    resolve_all,
)
from crawlyard.content.references import FRAMES_CUT
from crawlyard.content.sandbox import BatchingSandbox
from crawlyard.content.streams.manifest import is_named_as_manifest
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.parse import MAX_URL_LENGTH, without_fragment
from crawlyard.urls.scope import Skip

MAX_PER_PAGE = 10_000
MAX_NESTING = 8
MAX_FRAME_NESTING = 3
KEPT_FRAME_BYTES = 2**18
"""A larger frame is fetched again for each page that shows it, to bound a worker's memory."""
TOO_MANY = f"Archived, but with only {MAX_PER_PAGE:,} of the files that it loads"
NESTED_TOO_DEEPLY = "Archived, but without the last of a long chain of files that load each other"
RETRY_SECONDS = (0, 30, 300, math.inf)
"""After each passing failure of a resource, how long pages do without it."""


@dataclass(slots=True)
class Loaded:
    """The outcomes of all that one page loads."""

    settled: list[Settled] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    """Found in frames, which a reader sees as part of the page."""
    frames: dict[str, Source] = field(default_factory=dict)
    """What the frames of the page's own site show."""
    has_script: bool = False
    has_controls: bool = False
    problem: str | None = None
    """What a limit has left out, if anything."""
    streams: StreamReport = field(default_factory=StreamReport)


@dataclass(slots=True)
class _Fetched:
    """One resource's outcome, and what it loads in turn."""

    settled: Settled
    loads: list[str] = field(default_factory=list)
    frames: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    streams: list[str] = field(default_factory=list)
    manifest: Reading | None = None
    shows: Source | None = None
    """If it is a frame of the site that it was met on."""
    digest: str = ""
    has_script: bool = False
    has_controls: bool = False
    may_recover: bool = False
    reported: bool = False


class ResourceLoader:
    """Fetches the resources of a worker's pages, each once however many pages load it.

    A resource counts as done only when everything below it is, so it is reported with a page.
    Otherwise a stylesheet could be committed ahead of its fonts, and after a crash the next worker
    would skip the stylesheet and never learn of them.
    """

    def __init__(
        self,
        navigator: Navigator,
        robots: Robots,
        sandbox: BatchingSandbox,
        committed: Callable[[Sequence[str]], Awaitable[set[str]]],
        is_unwanted: Callable[[str], bool],
        streams: Streams | None,
    ) -> None:
        """Sets up the loader. Without `streams`, a manifest is a file like any other."""
        self._streams = streams
        self._navigator = navigator
        self._robots = robots
        self._sandbox = sandbox
        self._committed = committed
        self._is_unwanted = is_unwanted
        self._needed_at: Recent[float] = Recent(20_000)
        self._failures: Recent[int] = Recent(5000)
        self._unreported: dict[str, asyncio.Task[_Fetched]] = {}
        self._frames: Recent[asyncio.Task[_Fetched]] = Recent(200)
        """Kept when done: each page that shows a frame judges its links by its own scope."""

    async def load(self, page_url: str, page_digest: str, document: Document) -> Loaded:
        everything = Loaded()
        met: dict[str, _Fetched] = {}
        wanted, frames = dict.fromkeys(document.resources, page_url), set(document.frames)
        ancestors, too_deep = {page_digest}, set[str]()
        manifests, guessed = list[str](), list(document.streams)
        for nesting in range(MAX_NESTING + 1):
            new = [url for url in wanted if url not in met and len(url) <= MAX_URL_LENGTH]
            manifests += filter(self._is_manifest, new)
            new = [url for url in new if not self._is_manifest(url)]
            urls = [url for url in new if url in frames]
            urls += await self._still_needed([url for url in new if url not in frames])
            room = max(0, MAX_PER_PAGE - len(met)) if nesting < MAX_NESTING else 0
            for url in urls[room:]:
                entry = Entry(url, "resource", via=wanted[url])
                everything.settled.append(Settled(entry, "skipped", Skip.LIMIT, attempts=0))
                everything.problem = TOO_MANY if nesting < MAX_NESTING else NESTED_TOO_DEEPLY
            tasks = {
                url: self._task(url, wanted[url], document.encoding, url in frames)
                for url in urls[:room]
            }
            wanted, frames = {}, set()
            for url, task in tasks.items():
                met[url] = fetched = await asyncio.shield(task)
                self._keep_frame(url, fetched.shows, everything)
                # A site that answers every path with one page would show it inside itself.
                if fetched.digest not in ancestors:
                    everything.links += fetched.links
                    guessed += fetched.streams
                    everything.has_script |= fetched.has_script
                    everything.has_controls |= fetched.has_controls
                    wanted.update(dict.fromkeys(fetched.loads, url))
                    (frames if nesting + 1 < MAX_FRAME_NESTING else too_deep).update(fetched.frames)
                    served = fetched.settled.served
                    if url in too_deep and served and served.mime in HTML_TYPES:
                        everything.problem = FRAMES_CUT
            ancestors.update(met[url].digest for url in tasks if met[url].frames)
            if not wanted:
                break
        readings = {url: it.manifest for url, it in met.items() if it.manifest}
        guessed = [url for url in guessed if url not in met]
        if self._streams and (readings or manifests or guessed):
            requests = StreamRequests(page_url)
            everything.streams = await self._streams.capture(requests, readings, manifests, guessed)
        # Another page may have reported some of these while this one waited.
        everything.settled += [self._report(it) for it in met.values() if not it.reported]
        return everything

    def _keep_frame(self, url: str, shown: Source | None, into: Loaded) -> None:
        if shown is None:
            return
        if sum(len(it.data) for it in (shown, *into.frames.values())) <= MAX_FRAME_BYTES:
            into.frames[url] = shown
        if len(shown.data) > KEPT_FRAME_BYTES:
            self._frames.discard(url)

    def _is_manifest(self, url: str) -> bool:
        """Whether it is known to be one before it is fetched. Others are found out by content."""
        return self._streams is not None and (is_named_as_manifest(url) or self._streams.knows(url))

    def _report(self, fetched: _Fetched) -> Settled:
        url, wait = fetched.settled.entry.url, math.inf
        if fetched.may_recover:
            failures = self._failures.get(url) or 0
            self._failures.put(url, min(failures + 1, len(RETRY_SECONDS) - 1))
            wait = RETRY_SECONDS[failures]
        self._needed_at.put(url, monotonic() + wait)
        self._unreported.pop(url, None)
        fetched.reported = True
        return fetched.settled

    def _is_needed(self, url: str) -> bool:
        return (self._needed_at.get(url) or 0) <= monotonic()

    async def _still_needed(self, urls: list[str]) -> list[str]:
        urls = list(filter(self._is_needed, urls))
        if unknown := [url for url in urls if url not in self._unreported]:
            for url in await self._committed(unknown):
                self._needed_at.put(url, math.inf)
        return list(filter(self._is_needed, urls))

    def _task(self, url: str, via: str, encoding: str, is_frame: bool) -> asyncio.Task[_Fetched]:
        task = self._frames.get(url) if is_frame else self._unreported.get(url)
        if task is None or (task.done() and task.result().reported and self._is_needed(url)):
            entry = Entry(url, "resource", via=via)
            task = asyncio.create_task(self._fetch(entry, encoding, is_frame))
            if is_frame:
                self._frames.put(url, task)
            else:
                self._unreported[url] = task
        return task

    async def _fetch(self, entry: Entry, encoding: str, is_frame: bool) -> _Fetched:
        if self._is_unwanted(entry.url):
            return _Fetched(Settled(entry, "skipped", Skip.EXCLUDED, attempts=0))
        request = Request(entry.url, entry.via, is_resource=True)
        try:
            async with self._navigator.open_with_retries(request, self._robots.vet) as response:
                outcome = Settled(entry, "failed" if response.failed else "captured")
                outcome.reason, outcome.served = response.problem, response.served
                fetched = _Fetched(outcome, digest=response.digest)
                if is_frame and is_own_frame(entry.via or "", entry.url):
                    fetched.shows = frame_source(response)
                if response.status < 400:
                    await self._read(response, encoding, is_frame, fetched)
                lasting = response.status >= 400 and response.status not in RETRIED_STATUSES
                fetched.may_recover = response.failed and not lasting
                return fetched
        except NotFetched as refusal:
            return _Fetched(refusal.as_outcome(entry))
        except FetchFailed as failure:
            return _Fetched(Settled(entry, "failed", failure.reason), may_recover=failure.transient)

    async def _read(
        self, response: Response, page_encoding: str, is_frame: bool, into: _Fetched
    ) -> None:
        mime = response.mime
        if _is_stylesheet(response):
            data, problem = response.content_and_problem(MAX_HTML_BYTES)
            into.loads = _loaded_by_stylesheet(data, response, page_encoding)
            into.settled.reason = into.settled.reason or problem
            return
        if self._streams and (manifest := await self._streams.read(response)):
            into.manifest = manifest
            return
        # HTML in answer to an image or a script is an error page, which no browser would read.
        shown = is_frame and is_html(mime, response.content(1024))
        if not shown and mime != "image/svg+xml":
            return
        document = await read_document(self._sandbox, response)
        into.settled.reason = into.settled.reason or (document.problem if document else TOO_COSTLY)
        if document:
            into.loads = document.resources
            if is_frame:  # In an <img>, a drawing's links lead nowhere and its scripts do not run.
                into.frames, into.links = document.frames, document.links
                refresh = document.refresh
                if refresh and refresh.url and refresh.only_forwards(len(document.text)):
                    target = without_fragment(refresh.url)  # It is what the frame shows.
                    into.loads, into.frames = [*into.loads, target], [*into.frames, target]
                into.streams = document.streams
                if self._streams and any(".mpd" not in it for it in document.streams):
                    self._streams.hls_player.add_to_frame(response)
                into.has_script, into.has_controls = document.has_script, document.has_controls


def stylesheet_loads(response: Response, page_encoding: str) -> list[str] | None:
    """The URLs that a stylesheet loads, or None if the response is no stylesheet."""
    if not _is_stylesheet(response):
        return None
    return _loaded_by_stylesheet(response.content(MAX_HTML_BYTES), response, page_encoding)


def _is_stylesheet(response: Response) -> bool:
    mime, path = response.mime, response.url.partition("?")[0]
    return mime == "text/css" or (path.endswith(".css") and mime not in HTML_TYPES)


def _loaded_by_stylesheet(data: bytes, response: Response, page_encoding: str) -> list[str]:
    text = decode_css(data, response.content_type, page_encoding)
    return resolve_all(response.url, map(without_fragment, css_references(text)))
