"""Makes one HTTP request, and keeps both messages as they crossed the wire."""

import asyncio
import base64
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from crawlyard import __version__
from crawlyard.archive.warc import Exchange
from crawlyard.capture.failures import NotFetched, explain, parse_retry_after
from crawlyard.capture.heads import accept_odd_heads
from crawlyard.capture.politeness import Politeness
from crawlyard.capture.response import (
    REDIRECT_STATUSES,
    Body,
    Response,
    effective_content_type,
    mime_of,
)
from crawlyard.clock import now
from crawlyard.content.html import HTML_TYPES
from crawlyard.urls.parse import host_of, origin_of, without_fragment
from crawlyard.urls.scope import Skip

USER_AGENT = f"Mozilla/5.0 (compatible; Crawlyard/{__version__})"
MAX_CONNECTIONS = 32
CONNECT_SECONDS = 30
# A body of no declared length may never end, so it gets tighter limits.
UNDECLARED_HTML_BYTES = 32 * 2**20
UNDECLARED_FILE_BYTES = 4 * 2**30
FILE_TIMEOUTS = 10
"""A file may take this many page timeouts, and longer if its length is known and it flows."""
SLOWEST_BYTES_PER_SECOND = 20_000
_NETWORK_ERRORS = (aiohttp.ClientError, HttpProcessingError, TimeoutError)


@dataclass(frozen=True)
class FetchSettings:
    scratch: Path
    timeout: float
    max_bytes: int
    user_agent: str | None = None
    language: str | None = None
    logins: Mapping[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Request:
    url: str
    referer: str | None = None
    is_resource: bool = False
    crawl_delay: float = 0
    on_turn: Callable[[], None] | None = None
    """Called after any wait for the host, so that it can still call the request off."""


class _AddressedResponse(aiohttp.ClientResponse):
    ip_address: str | None = None

    async def start(self, connection: Any) -> aiohttp.ClientResponse:
        peer = connection.transport and connection.transport.get_extra_info("peername")
        self.ip_address = peer[0] if peer else None
        return await super().start(connection)


class Fetcher:
    def __init__(
        self, connector: aiohttp.TCPConnector, politeness: Politeness, settings: FetchSettings
    ) -> None:
        headers = {
            "User-Agent": settings.user_agent or USER_AGENT,
            "Accept-Encoding": "gzip, deflate",
        }
        if settings.language:
            headers["Accept-Language"] = settings.language
        accept_odd_heads(connector)
        self._session = aiohttp.ClientSession(
            connector=connector,
            headers=headers,
            auto_decompress=False,
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),
            response_class=_AddressedResponse,
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            max_field_size=2**16,
            max_line_size=2**16,
            max_headers=500,
        )
        self._politeness = politeness
        self._settings = settings
        self._connections = asyncio.Semaphore(MAX_CONNECTIONS)
        self._deadlines: set[asyncio.Timeout] = set()
        self._cut_off = False

    async def fetch(self, request: Request) -> Response:
        host = host_of(request.url)
        slot = self._politeness.slot(
            host, paced=not request.is_resource, crawl_delay=request.crawl_delay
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
            if isinstance(error, (*_NETWORK_ERRORS, ValueError)):
                raise explain(error) from error
            raise

    async def wait(self, url: str, seconds: float) -> None:
        """A pause before asking for `url` again, which ends when the crawl does."""
        try:
            async with self._deadline():
                await asyncio.sleep(seconds)
        except TimeoutError:
            raise NotFetched(url, Skip.STOPPED) from None

    def cut_off(self) -> None:
        """Truncate the bodies in flight, and refuse further requests."""
        self._cut_off = True
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def close(self) -> None:
        await self._session.close()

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
        async with self._deadline(self._settings.timeout):
            reply = await self._session.get(
                _exactly(url), headers=self._headers(request), allow_redirects=False
            )
        try:
            truncated, cut_short = await self._read(reply, body)
        finally:
            # A connection with unread bytes is closed, not reused.
            reply.release()
        return Response(
            _exchange(url, started, reply, truncated),
            reply.status,
            _content_type(reply),
            reply.headers.get("Content-Encoding", ""),
            _location(reply),
            parse_retry_after(reply.headers.get("Retry-After")),
            body,
            cut_short,
            _as_url_text(reply.headers.get("Refresh", "")),
        )

    def _headers(self, request: Request) -> dict[str, str]:
        origin = origin_of(request.url)
        headers = {"Accept": "*/*" if request.is_resource else "text/html,*/*;q=0.8"}
        if request.referer:
            # Like a browser, tell another site only which site we came from.
            source = origin_of(request.referer)
            headers["Referer"] = (
                without_fragment(request.referer) if source == origin else f"{source}/"
            )
        if login := self._settings.logins.get(origin):
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        return headers

    async def _read(
        self, reply: aiohttp.ClientResponse, body: Body
    ) -> tuple[str, str] | tuple[None, None]:
        """Returns the WARC-Truncated value and its reason, if the body is incomplete."""
        clock, timeout = asyncio.get_running_loop().time, self._settings.timeout
        limit, declared = self._settings.max_bytes, "Content-Length" in reply.headers
        is_page = mime_of(_content_type(reply)) in HTML_TYPES
        if not declared:
            limit = min(limit, UNDECLARED_HTML_BYTES if is_page else UNDECLARED_FILE_BYTES)
        end = clock() + timeout * (1 if is_page else FILE_TIMEOUTS)
        try:
            async with self._deadline(timeout) as deadline:
                while chunk := await reply.content.readany():
                    if body.size + len(chunk) > limit:
                        body.add(chunk[: limit - body.size])
                        return "length", f"Truncated at the limit of {limit} bytes"
                    body.add(chunk)
                    earned = body.size / SLOWEST_BYTES_PER_SECOND if declared else 0
                    if not self._cut_off and not deadline.expired():
                        deadline.reschedule(min(clock() + timeout, end + earned))
        except TimeoutError:
            if self._cut_off:
                return "unspecified", f"Truncated after {body.size} bytes: the crawl ended"
            return "time", f"Truncated after {body.size} bytes: the body took too long"
        except _NETWORK_ERRORS:
            return "disconnect", f"Truncated after {body.size} bytes: the connection was dropped"
        return None, None


def _exactly(url: str) -> URL:
    exact = URL(url, encoded=True)
    if url.endswith("?") and not exact.raw_query_string:  # yarl would drop the question mark.
        path = f"{exact.raw_path}?"
        return URL.build(scheme=exact.scheme, authority=host_of(url), path=path, encoded=True)
    return exact


def _content_type(reply: aiohttp.ClientResponse) -> str:
    """aiohttp keeps bytes that are not UTF-8 as surrogates, which nothing else accepts."""
    headers = ", ".join(reply.headers.getall("Content-Type", ()))
    return effective_content_type(headers.encode("ascii", "ignore").decode())


def _location(reply: aiohttp.ClientResponse) -> str | None:
    location = reply.headers.get("Location")
    if reply.status not in REDIRECT_STATUSES or location is None:
        return None
    return _as_url_text(location)


def _as_url_text(header: str) -> str:
    raw = header.encode(errors="surrogateescape")
    return "".join(chr(byte) if byte < 128 else f"%{byte:02X}" for byte in raw)


def _exchange(
    url: str, started: datetime, reply: aiohttp.ClientResponse, truncated: str | None
) -> Exchange:
    sent = reply.request_info
    request_lines = [f"GET {sent.real_url.raw_path_qs} HTTP/1.1"]
    for name, value in sent.headers.items():
        request_lines.append(f"{name}: {'[redacted]' if name == 'Authorization' else value}")
    request_head = "\r\n".join([*request_lines, "", ""]).encode(errors="surrogateescape")

    major, minor = reply.version or (1, 1)
    status_line = f"HTTP/{major}.{minor} {reply.status} {reply.reason or ''}"
    # The stored body has no chunk framing, and headers must describe what is stored.
    outdated = (b"transfer-encoding", b"content-length") if truncated else (b"transfer-encoding",)
    lines = [status_line.encode(errors="surrogateescape")]
    for raw_name, raw_value in reply.raw_headers:
        prefix = b"x-orig-" if raw_name.lower() in outdated else b""
        lines.append(prefix + raw_name + b": " + raw_value)
    response_head = b"\r\n".join([*lines, b"", b""])
    address = getattr(reply, "ip_address", None)
    return Exchange(url, started, address, request_head, response_head, truncated)
