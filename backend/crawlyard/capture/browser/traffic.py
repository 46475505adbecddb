"""Answers one page's requests by fetching and archiving them."""

import asyncio
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from time import monotonic

from crawlyard.capture.browser.activity import Activity
from crawlyard.capture.browser.click_guard import ClickGuard
from crawlyard.capture.browser.nonces import ServedText
from crawlyard.capture.browser.outages import Outages
from crawlyard.capture.browser.proxy import BrowserReply, BrowserRequest
from crawlyard.capture.browser.replies import SharedResponses, reply_with
from crawlyard.capture.browser.streams import BrowserStreams
from crawlyard.capture.failures import FetchFailed, NotFetched
from crawlyard.capture.fetcher import Request
from crawlyard.capture.navigator import Navigator, Vet
from crawlyard.capture.recent import Recent
from crawlyard.capture.resources import MAX_NESTING, MAX_PER_PAGE, stylesheet_loads
from crawlyard.capture.response import Response
from crawlyard.capture.sessions import Session
from crawlyard.capture.stalls import shape_of
from crawlyard.protocol.entries import Entry, Settled
from crawlyard.urls.parse import MAX_URL_LENGTH, resolve, without_fragment
from crawlyard.urls.scope import Skip

EVENT_STREAM_SECONDS = 8
MAX_NAVIGATIONS = 20
SHORT_WAIT_SECONDS = 2
"""How long a page is given for a request like one that an earlier page waited for in vain."""
_WHOLE_PAGE = re.compile(rb"\s*<(?:!doctype|html)", re.I)
# With these a site would send part of a file, or none, and the archive needs all of it.
_NOT_PASSED_ON = frozenset({"range", "if-range", "if-none-match", "if-modified-since"})


@dataclass(frozen=True)
class Network:
    """The means of fetching, and the caches, that all of a worker's pages share."""

    navigator: Navigator
    vet: Vet
    is_unwanted: Callable[[str], bool]
    shared: SharedResponses
    outages: Outages | None = None
    streams: BrowserStreams | None = None
    served: ServedText = field(default_factory=ServedText)
    fetched_ahead: Recent[bool] = field(default_factory=lambda: Recent(10_000))
    """What was archived although no page asked for it. Once is enough, whatever its type."""
    unanswered: Recent[bool] = field(default_factory=lambda: Recent(1000))
    """The shapes of URLs that outlasted their pages, as a long poll does."""


def is_same_page(one: str, other: str) -> bool:
    """Whether two URLs differ at most in their fragments, or in how a `|` is spelt.

    Chromium escapes a `|` in a path, which a seed or a page that was stored earlier may have.
    """
    return len({without_fragment(it).replace("|", "%7C") for it in (one, other)}) == 1


class PageTraffic:
    """The requests of one page in a tab, and the outcome of each."""

    def __init__(
        self,
        network: Network,
        session: Session | None,
        document: Response | None,
        allowed_actions: Sequence[str] = (),
    ) -> None:
        self.document = document
        """The latest response for the page itself."""
        self.navigations: dict[str, Response] = {}
        """The last few responses that the page or a frame went to."""
        self.settled: dict[str, Settled] = {}
        self.seen: dict[str, tuple[int, str]] = {}
        """Status and type by URL."""
        self.unwanted: set[str] = set()
        self.guesses: set[str] = set()
        """URLs that nothing on the page named for certain, and so may well not exist."""
        self.stylesheet_loads: list[str] = []
        self.click_guard = ClickGuard(allowed_actions)
        self.service_worker: str | None = None
        """The script of the one that the page has asked for."""
        self.allows_service_worker = False
        self.activity = Activity(self._is_awaited)
        """For the tab, which then waits for the same requests as this does."""
        self.streams = (
            network.streams.for_page(document.url, session)
            if network.streams and document
            else None
        )
        self._network = network
        self._session = session
        self._url = document.url if document else None
        self._unserved = document
        self._is_reloading = False
        self._open: dict[asyncio.Task[Response | None], str] = {}
        self._asked_at: dict[str, float] = {}
        self._files: dict[str, asyncio.Task[Response | None]] = {}
        """Media that is being read in ranges."""
        self._contents: set[str] = set()
        self._cut_stream: str | None = None
        self._served = network.served
        if document:
            self._served.add(document)

    def gains(self) -> int:
        """Counts the different things that the page has loaded, from the site or from a cache."""
        loaded = self.activity.resources.items()
        cached = sum(url not in self.seen and it.status < 400 for url, it in loaded)
        return len(self._contents) + cached

    def serve_again(self) -> None:
        self._unserved, self._is_reloading = self.document, True

    def not_replayable(self) -> str | None:
        """Says what the page has used that no replay can give back."""
        for socket in self.activity.sockets:
            if not self._network.is_unwanted(socket.replace("ws", "http", 1)):
                address = socket.partition("?")[0][:300]
                return f"It opens a WebSocket, which replay cannot give back: {address}"
        if self._cut_stream:
            return f"Only the start of an event stream is archived: {self._cut_stream}"
        return None

    def is_busy(self) -> bool:
        return any(
            url not in self.activity.unneeded and self._is_awaited(url)
            for url in self._open.values()
        )

    def give_up_on_slow(self, seconds: float) -> list[str]:
        """Names the data that the page has awaited for this long. Later pages wait less for it."""
        others = {*self._files, *self.activity.unneeded, *self.activity.parts_to_come()}
        slow = [
            url
            for url in self._open.values()
            if url not in others
            and (monotonic() - self._asked_at[url] >= seconds or not self._is_awaited(url))
        ]
        for url in slow:
            self._network.unanswered.put(shape_of(url), True)
        return slow

    async def answer(self, incoming: BrowserRequest) -> BrowserReply:
        """Replies to one request, from the page's own response, a shared one, or a new fetch."""
        url, wanted = incoming.url, incoming.header("range")
        is_page = is_same_page(url, self._url or "")
        if self._unserved and incoming.method == "GET" and is_page:
            document, self._unserved = self._unserved, None
            # The tab has its cookies from the jar, where other pages may have renewed them since.
            answer = reply_with(document, without=(b"set-cookie", b"content-disposition"))
            answer.fields = [*answer.fields, (b"Cache-Control", b"no-store")]
            return answer
        is_stream = incoming.header("accept") == "text/event-stream"
        if is_stream and url in self.seen:
            return BrowserReply(204)  # Tells it not to connect again.
        if response := self.click_guard.earlier_answer(incoming):
            return reply_with(response, without=(b"set-cookie",))
        is_unasked = not self.click_guard.is_armed
        if self._is_refused(incoming):
            self.unwanted.add(url)
            return BrowserReply(403)
        if self.allows_service_worker and incoming.header("referer") == self.service_worker:
            self.activity.unneeded.add(url)  # What it stores for later holds up no page.
        key = f"{incoming.header('origin')} {url}"
        if incoming.method == "GET" and (response := self._network.shared.get(key)):
            self._note(response)
            return reply_with(response, wanted, without=(b"set-cookie",))
        task = self._files.get(url) if wanted else None
        if task is None:
            headers = {k: v for k, v in incoming.headers.items() if k.lower() not in _NOT_PASSED_ON}
            headers["Accept-Encoding"] = incoming.header("accept-encoding").replace(", zstd", "")
            request = Request(url, self._url, is_resource=True, session=self._session)
            request.method, request.headers, request.body = incoming.method, headers, incoming.body
            request.body_seconds = EVENT_STREAM_SECONDS if is_stream else None
            request.as_indexed = self._served.without_nonces
            task = self._start(request, key)
        if wanted and incoming.method == "GET":
            self._files[url] = task
        await asyncio.wait([task])
        response = None if task.cancelled() or task.exception() else task.result()
        if response and is_unasked and incoming.method == "POST":
            self.click_guard.remember(incoming, response)
        if response and incoming.header("upgrade-insecure-requests"):
            self.navigations = dict([*self.navigations.items(), (url, response)][-MAX_NAVIGATIONS:])
            if is_page:
                self.document = response  # It has reloaded itself.
        return reply_with(response, wanted) if response else BrowserReply(502)

    async def fetch_also(self, urls: Iterable[str]) -> None:
        """Fetches URLs that the page did not ask for, with their redirects and what stylesheets
        load.
        """
        wanted, tried = list(urls), set[str]()
        for _ in range(MAX_NESTING):
            wanted, self.stylesheet_loads = wanted + self.stylesheet_loads, []
            tasks = []
            for url in dict.fromkeys(map(without_fragment, wanted)):
                if url in tried or url in self.seen or url in self._files or self._refuses(url):
                    continue
                if url in self.settled and self.settled[url].outcome == "failed":
                    continue
                tried.add(url)
                if response := self._network.shared.get(f" {url}"):
                    self._note(response, listed=False)
                elif len(tried) <= MAX_PER_PAGE and not self._network.fetched_ahead.get(url):
                    request = Request(url, self._url, is_resource=True, session=self._session)
                    tasks.append(asyncio.create_task(self._where_next(request)))
            wanted = [url for url in await asyncio.gather(*tasks) if url]

    async def guess(self, url: str) -> Response | None:
        """Archives a URL that may not exist, and gives its response if it does."""
        if self._refuses(url):
            return None
        if url not in self.settled:
            self.guesses.add(url)
        request = Request(url, self._url, is_resource=True, session=self._session)
        response = await self._start(request, f" {url}", listed=False)
        return response if response and response.status == 200 and not response.failed else None

    async def exists(self, url: str) -> bool:
        """The same, unless an earlier page has done it."""
        if not self._network.fetched_ahead.get(url) and await self.guess(url):
            self._network.fetched_ahead.put(url, True)
        return bool(self._network.fetched_ahead.get(url))

    async def finish(self, parts: Collection[str]) -> None:
        """Waits for media and these `parts` of the page, and cancels the other open requests."""
        for task, url in self._open.items():
            if url not in self._files and url not in parts:
                task.cancel()
        for result in await asyncio.gather(*self._open, return_exceptions=True):
            if isinstance(result, Exception):
                raise result

    def outcomes(self, unneeded: Collection[str]) -> list[Settled]:
        """What came of each request. One that nobody would miss has not failed."""
        return [
            Settled(it.entry, "skipped", Skip.EXCLUDED, detail="the page does not need it")
            if url in unneeded and it.outcome != "captured"
            else it
            for url, it in self.settled.items()
        ]

    def abandon(self) -> None:
        for task in self._open:
            task.cancel()

    def _is_awaited(self, url: str) -> bool:
        asked_at = self._asked_at.get(url)
        if asked_at is None or monotonic() - asked_at < SHORT_WAIT_SECONDS:
            return True
        return not self._network.unanswered.get(shape_of(url))

    def _is_refused(self, incoming: BrowserRequest) -> bool:
        url = incoming.url
        if incoming.header("service-worker"):
            self.service_worker = url
            self.guesses.add(url)  # Replay never runs it.
            if not self.allows_service_worker:
                return True
        if self._unserved and not self._is_reloading and incoming.method != "GET":
            return True  # The tab's last page has sent it as it was left.
        if self._refuses(url):
            return True
        if objection := self.click_guard.objection(incoming):
            entry = Entry(url, "resource", via=self._url)
            self.settled.setdefault(
                url, Settled(entry, "skipped", Skip.ACTION, 0, detail=objection)
            )
        return objection is not None

    def _refuses(self, url: str) -> bool:
        if len(url) > MAX_URL_LENGTH:
            return True
        too_many = len(self.settled) >= MAX_PER_PAGE
        if not too_many and not self._network.is_unwanted(url):
            return False
        if len(self.settled) < 2 * MAX_PER_PAGE:  # A script can make up URLs without end.
            self._skip(url, Skip.LIMIT if too_many else Skip.EXCLUDED)
        return True

    def _skip(self, url: str, why: Skip) -> None:
        entry = Entry(url, "resource", via=self._url)
        self.settled.setdefault(url, Settled(entry, "skipped", why, attempts=0))

    async def _where_next(self, request: Request) -> str | None:
        response = await self._start(request, f" {request.url}", listed=False)
        if response and response.status == 200 and not response.failed:
            self._network.fetched_ahead.put(request.url, True)
        return resolve(response.url, response.location) if response and response.location else None

    def _start(
        self, request: Request, key: str, *, listed: bool = True
    ) -> asyncio.Task[Response | None]:
        task = asyncio.create_task(self._fetch(request, key, listed))
        self._open[task], self._asked_at[request.url] = request.url, monotonic()
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[Response | None]) -> None:
        """Forgets a fetch, unless it raised: a full disk must not pass for a missing file."""
        if task.cancelled() or not task.exception():
            del self._open[task]

    async def _fetch(self, request: Request, key: str, listed: bool) -> Response | None:
        entry = Entry(request.url, "resource", via=self._url)
        outages = self._network.outages if request.method == "GET" else None
        if outages and (reason := outages.reason(entry.url)):
            self.settled[entry.url] = Settled(entry, "failed", reason)
            return None
        asked_at = monotonic()
        try:
            fetch = partial(self._network.navigator.fetch_one, request, self._network.vet)
            response = await (self.streams.fetch(request, fetch) if self.streams else fetch())
        except asyncio.CancelledError:
            self._skip(entry.url, Skip.STOPPED)
            raise
        except NotFetched as refusal:
            self.settled[entry.url] = refusal.as_outcome(entry)
            if refusal.skip is not Skip.STOPPED:
                self.unwanted.add(entry.url)
            return None
        except FetchFailed as failure:
            self.settled[entry.url] = Settled(entry, "failed", failure.reason)
            if outages and failure.transient and failure.cause != "timeout":
                outages.add(entry.url, failure.reason, asked_at)
            return None
        if outages:
            outages.end(entry.url)
        self._network.unanswered.discard(shape_of(entry.url))
        problem = None if request.body_seconds else response.problem
        # A stream that has fallen silent sooner waits for news, which no archive has.
        is_cut = request.body_seconds and monotonic() - asked_at >= request.body_seconds
        if is_cut and response.exchange.truncated == "time":
            self._cut_stream = entry.url.partition("?")[0][:300]
        self.settled[entry.url] = Settled(
            entry, "failed" if response.failed else "captured", problem, served=response.served
        )
        self._note(response, listed=listed)
        if request.method == "GET":
            if not (self.streams and self.streams.has(request.url)):
                self._network.shared.offer(key, response)
            if self.streams:
                return await self.streams.as_shown(request, response)
        return response

    def _note(self, response: Response, *, listed: bool = True) -> None:
        if listed:
            self.seen[response.url] = (response.status, response.mime)
            self._served.add(response)
            # A whole page that a script loads is captured as a page anyway.
            is_page = response.mime == "text/html" and _WHOLE_PAGE.match(response.content(200))
            if response.status == 200 and not is_page:
                self._contents.add(response.digest)
        if response.status == 200:
            self.stylesheet_loads += stylesheet_loads(response, "utf-8") or ()
