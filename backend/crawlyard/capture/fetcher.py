"""Makes one HTTP request, and keeps both messages as they crossed the wire."""

import asyncio
import base64
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Literal

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from crawlyard.archive.request_query import body_as_query
from crawlyard.archive.variants import ASKED_WITH, chosen_headers
from crawlyard.archive.warc import Exchange
from crawlyard.capture.failures import NotFetched, explain, parse_retry_after
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.redaction.redactor import REDACTED, redactor_for
from crawlyard.capture.response import (
    REDIRECT_STATUSES,
    Body,
    Response,
    as_url_text,
    effective_content_type,
    mime_of,
)
from crawlyard.capture.routes import Routes
from crawlyard.capture.sessions import Session, Sessions
from crawlyard.capture.transcript import request_head, response_head
from crawlyard.capture.wire.client import Outgoing
from crawlyard.capture.wire.connection import Reply
from crawlyard.clock import now
from crawlyard.content.html import HTML_TYPES
from crawlyard.egress.connector import EgressRefused
from crawlyard.egress.proxies import ProxyFailed
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.sessions import Login
from crawlyard.urls.parse import host_of, origin_of, without_fragment
from crawlyard.urls.scope import Skip

MAX_CONNECTIONS = 32
STREAM_SECONDS = 5
"""A browser's request that stays open for longer, such as a long poll, gives up its slot."""
# A body of no declared length may never end, so it gets tighter limits.
UNDECLARED_HTML_BYTES = 32 * 2**20
UNDECLARED_FILE_BYTES = 4 * 2**30
FILE_TIMEOUTS = 10
"""A file may take this many page timeouts, and longer if its length is known and it flows."""
SLOWEST_BYTES_PER_SECOND = 20_000
SILENT_SECONDS = 2.5
"""A body that is read only for its `body_seconds` ends sooner if it is silent for so long."""
_NETWORK_ERRORS = (aiohttp.ClientError, HttpProcessingError, TimeoutError)

Verdict = Literal["yes", "no", "stay"]
"""Whether a link may be clicked. With `stay`, its like are left alone once one has led away."""


@dataclass(frozen=True)
class FetchSettings:
    """What holds for all of a fetcher's requests: limits, identity and credentials."""

    scratch: Path
    timeout: float
    max_bytes: int
    user_agent: str
    language: str | None = None
    logins: Mapping[str, str] = field(default_factory=dict)
    profile: Login | None = None
    extra_headers: ExtraHeaders | None = None


@dataclass(slots=True)
class Request:
    """One URL to fetch, and how."""

    url: str
    referer: str | None = None
    is_resource: bool = False
    crawl_delay: float = 0
    on_turn: Callable[[], None] | None = None
    """Called after any wait for the host, so that it can still call the request off."""
    session: Session | None = None
    """None is that of the referring page's host."""
    method: str = "GET"
    headers: dict[str, str] | None = None
    """A browser's, which are sent as they are."""
    body: bytes = b""
    body_seconds: float | None = None
    as_indexed: Callable[[str], str] = str
    """Given the body as a query, it returns the query under which the response is found."""
    judge_click: Callable[[str], Verdict] | None = None
    timeout: float | None = None
    """In place of the fetcher's own."""
    is_paced: bool = True
    """Whether a page keeps to its host's rate, as well as to its slots."""
    is_too_large: Callable[[bytes, int], bool] | None = None
    """Given a body's first bytes and its declared length, so that the rest need not come."""
    amend_headers: Callable[[dict[str, str]], dict[str, str]] = dict
    """Has the last word on the headers that are sent."""


class Fetcher:
    """Makes requests within each host's budget, through the guard or the operator's proxies."""

    def __init__(
        self, routes: Routes, sessions: Sessions, politeness: Politeness, settings: FetchSettings
    ) -> None:
        self._routes = routes
        self._sessions = sessions
        self._politeness = politeness
        self._settings = settings
        self._connections = asyncio.Semaphore(MAX_CONNECTIONS)
        self._deadlines: set[asyncio.Timeout] = set()
        self._cut_off = False
        self.redactor = redactor_for(settings.profile, settings.logins, settings.extra_headers)

    async def fetch(self, request: Request) -> Response:
        """Makes one request, and follows no redirect. It raises FetchFailed or NotFetched."""
        host = host_of(request.url)
        slot = self._politeness.slot(
            host,
            paced=request.is_paced and not request.is_resource,
            crawl_delay=request.crawl_delay,
            at_most=STREAM_SECONDS if request.headers else None,
        )
        body = Body(self._settings.scratch)
        try:
            async with self._deadline() as waiting, slot, self._connections:
                self._deadlines.discard(waiting)
                if request.on_turn:
                    request.on_turn()
                response = await self._exchange(request, body)
                if response.status == 429 or (response.status == 503 and response.retry_after):
                    self._politeness.hold(host, response.retry_after or 1)
                return response
        except BaseException as error:
            body.close()
            if isinstance(error, TimeoutError) and self._cut_off:
                raise NotFetched(request.url, Skip.STOPPED) from None
            if isinstance(error, (*_NETWORK_ERRORS, EgressRefused, ValueError)):
                raise explain(error) from error
            raise

    async def wait(self, url: str, seconds: float) -> None:
        """Pauses before `url` is asked for again, or until the crawl ends."""
        try:
            async with self._deadline():
                await asyncio.sleep(seconds)
        except TimeoutError:
            raise NotFetched(url, Skip.STOPPED) from None

    def limit_files_to(self, max_bytes: int) -> None:
        self._settings = replace(self._settings, max_bytes=max_bytes)

    def cut_off(self) -> None:
        """Truncates the bodies in flight, and refuses further requests."""
        self._cut_off = True
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    def has_ended(self) -> bool:
        return self._cut_off

    @asynccontextmanager
    async def _deadline(self, seconds: float | None = None) -> AsyncIterator[asyncio.Timeout]:
        if self._cut_off:
            raise TimeoutError
        async with asyncio.timeout(seconds) as deadline:
            self._deadlines.add(deadline)
            try:
                yield deadline
            finally:
                self._deadlines.discard(deadline)

    async def _exchange(self, request: Request, body: Body) -> Response:
        url, started = without_fragment(request.url), now()
        session = request.session or self._sessions.current(host_of(request.referer or url))
        async with self._deadline(request.timeout or self._settings.timeout):
            headers = request.amend_headers(self._headers(request, session))
            outgoing = Outgoing(url, headers, request.method, request.body)
            reply = await self._routes.send(outgoing, session.state.proxy)
        try:
            if self._routes.is_proxied and reply.status == 407:
                raise ProxyFailed("The proxy refused: status 407")
            truncated, cut_short = await self._read(reply, body, request)
        finally:
            # A connection with unread bytes is closed, not reused.
            reply.release()
        if request.headers is None:  # A browser keeps its own cookies.
            for cookie in reply.headers.getall("Set-Cookie", ()):
                session.jar.receive(url, cookie, reply.headers.get("Date", ""))
        return Response(
            self._as_archived(request, reply, started, truncated),
            reply.status,
            _content_type(reply),
            ", ".join(reply.headers.getall("Content-Encoding", ())),
            _location(reply),
            parse_retry_after(reply.headers.get("Retry-After")),
            body,
            cut_short,
            _as_url_text(reply.headers.get("Refresh", "")),
            reply.raw_headers,
        )

    def _as_archived(
        self,
        request: Request,
        reply: Reply,
        started: datetime,
        truncated: str | None,
    ) -> Exchange:
        """The exchange with its secrets redacted.

        Everything that is stored of a request comes from here.
        """
        redactor, sent = self.redactor, reply.request_info.headers
        redactor.learn(sent.items(), reply.headers.getall("Set-Cookie", ()))
        sent_type = sent.get("Content-Type", "")
        body = redactor.body(sent_type, request.body)
        heads = request_head(reply, redactor, body), response_head(reply, redactor, bool(truncated))
        address = None if self._routes.is_proxied else reply.ip_address
        url = without_fragment(request.url)
        exchange = Exchange(url, started, address, *heads, truncated, request.method, body)
        exchange.protocol = "h2" if reply.delivery.is_http2 else None
        if request.method != "GET":
            exchange.request_query = request.as_indexed(body_as_query(sent_type, body))
            exchange.is_redacted = exchange.request_query != body_as_query(sent_type, request.body)
        elif request.headers and _may_have_variants(request.headers, reply):
            shown = (
                (it, redactor.request_header(it, value)) for it, value in request.headers.items()
            )
            headers = ((name, "" if value == REDACTED else value) for name, value in shown)
            if chosen := chosen_headers(headers, ",".join(reply.headers.getall("Vary", ()))):
                exchange.metadata = {ASKED_WITH: chosen}
        return exchange

    def _headers(self, request: Request, session: Session) -> dict[str, str]:
        headers = request.headers or self._own_headers(request, session)
        if login := self._settings.logins.get(origin_of(request.url)):
            headers = {
                "Authorization": f"Basic {base64.b64encode(login.encode()).decode()}"
            } | headers
        if extra := self._settings.extra_headers:
            return extra.added_to(headers, request.url)
        return headers

    def _own_headers(self, request: Request, session: Session) -> dict[str, str]:
        headers = {
            "User-Agent": session.state.user_agent or self._settings.user_agent,
            "Accept": "*/*" if request.is_resource else "text/html,*/*;q=0.8",
            "Accept-Encoding": "gzip, deflate",
            "Accept-Language": self._settings.language,
            "Cookie": session.jar.header(request.url),
        }
        if request.referer:
            # Like a browser, tell another site only which site we came from.
            source = origin_of(request.referer)
            same = source == origin_of(request.url)
            headers["Referer"] = without_fragment(request.referer) if same else f"{source}/"
        return {name: value for name, value in headers.items() if value}

    async def _read(
        self, reply: Reply, body: Body, request: Request
    ) -> tuple[str, str] | tuple[None, None]:
        """Reads the body.

        If it is incomplete, this gives the WARC-Truncated value and its reason.
        """
        seconds, is_too_large = request.body_seconds, request.is_too_large
        clock = asyncio.get_running_loop().time
        timeout = seconds or request.timeout or self._settings.timeout
        limit, declared = self._settings.max_bytes, "Content-Length" in reply.headers
        is_page = (mime := mime_of(_content_type(reply))) in HTML_TYPES
        if not declared:
            limit = min(limit, UNDECLARED_HTML_BYTES if is_page else UNDECLARED_FILE_BYTES)
        holds_up_page = request.is_resource and not mime.startswith(("video/", "audio/"))
        end = clock() + timeout * (1 if is_page or seconds or holds_up_page else FILE_TIMEOUTS)
        timeout = SILENT_SECONDS if seconds else timeout
        try:
            async with self._deadline(timeout) as deadline:
                while chunk := await reply.content.readany():
                    if body.size + len(chunk) > limit:
                        body.add(chunk[: limit - body.size])
                        return "length", f"Truncated at the limit of {limit} bytes"
                    body.add(chunk)
                    if is_too_large and is_too_large(chunk, reply.content_length or 0):
                        return "length", "Truncated, because the file is too large"
                    is_too_large = None
                    earned = body.size / SLOWEST_BYTES_PER_SECOND if declared else 0
                    if not self._cut_off and not deadline.expired():
                        deadline.reschedule(min(clock() + timeout, end + earned))
        except TimeoutError:
            if self._cut_off:
                return "unspecified", f"Truncated after {body.size} bytes: the crawl ended"
            return "time", f"Truncated after {body.size} bytes: the body took too long"
        except _NETWORK_ERRORS:
            reply.delivery.is_short = True
        if reply.delivery.is_short:
            return "disconnect", f"Truncated after {body.size} bytes: the connection was dropped"
        if reply.delivery.was_reset:
            return "unspecified", f"Perhaps truncated: the connection broke after {body.size} bytes"
        return None, None


def _may_have_variants(headers: dict[str, str], reply: Reply) -> bool:
    """Whether a script has asked for what a reader could also open as a page."""
    is_text = mime_of(_content_type(reply)).endswith(("html", "json", "xml", "plain", "component"))
    return is_text and "Upgrade-Insecure-Requests" not in headers


def _content_type(reply: Reply) -> str:
    """The Content-Type in ASCII.

    aiohttp keeps other bytes as surrogates, which nothing else accepts.
    """
    headers = ", ".join(reply.headers.getall("Content-Type", ()))
    return effective_content_type(headers.encode("ascii", "ignore").decode())


def _location(reply: Reply) -> str | None:
    location = reply.headers.get("Location")
    if reply.status not in REDIRECT_STATUSES or not location:
        return None
    return _as_url_text(location)


def _as_url_text(header: str) -> str:
    return as_url_text(header.encode(errors="surrogateescape"))
