"""Stands between a socket and aiohttp, so that responses are read as leniently as in a browser."""

import asyncio
import re
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import HttpProcessingError

from crawlyard.capture.wire.framing import WITHOUT_BODY, Framing, framing_of
from crawlyard.capture.wire.heads import repair_head

if TYPE_CHECKING:
    from crawlyard.capture.wire.http2 import Http2Transport

MAX_HEAD_BYTES = 2**18 + 2**14
"""A little more than Chromium takes."""

_START = re.compile(rb"\s*.{0,4}?(?=http)", re.I | re.S)
_START_BYTES = 8
_END = re.compile(rb"\n\r?\n")
# Any other head that lacks its blank line would pass for a whole page with nothing on it.
_UNENDED_REDIRECT = re.compile(rb"HTTP/\S+ +3\d\d.*\n", re.S)


class StaleConnection(aiohttp.ClientConnectionError):
    """A connection that was kept alive had been closed, or had part of its last response left."""


@dataclass(slots=True)
class Delivery:
    """How one response came over its connection."""

    is_http2: bool
    is_short: bool = False
    """Whether the body ended before its framing said that it would."""
    was_reset: bool = False
    """Whether a body without framing was ended by an error, and so may be short."""


class Reply(aiohttp.ClientResponse):
    """A response that knows where it came from, and how."""

    ip_address: str | None = None
    delivery: Delivery

    async def start(self, connection: Any) -> aiohttp.ClientResponse:
        peer = connection.transport and connection.transport.get_extra_info("peername")
        self.ip_address = peer[0] if peer else None
        self.delivery = connection.protocol.delivery
        return await super().start(connection)


def read_like_a_browser(connector: aiohttp.TCPConnector) -> None:
    # aiohttp has no public hook between the socket and its parser.
    handler: type[ResponseHandler] = _Connection
    connector._factory = partial(handler, loop=connector._loop)


class _Connection(ResponseHandler):
    """Gives aiohttp's parser a repaired head, and passes the body by it."""

    delivery: Delivery
    _requests = 0
    _early = b""
    """What has come before the first request."""
    _head: bytes | None = None
    """What has come of a head, while one is awaited."""
    _framing: Framing | None = None
    """That of the body that is coming."""
    _http2: "Http2Transport | None" = None

    def set_response_params(self, **options: Any) -> None:
        super().set_response_params(**options)
        self._requests += 1
        self._head = b""
        if self._requests == 1:
            self._choose_protocol()
        self.delivery = Delivery(self._http2 is not None)
        if self._early:
            early, self._early = self._early, b""
            self.data_received(early)

    def _choose_protocol(self) -> None:
        tls = self.transport and self.transport.get_extra_info("ssl_object")
        if self.transport and tls and tls.selected_alpn_protocol() == "h2":
            from crawlyard.capture.wire.http2 import Http2Transport  # Few crawls need it.

            self._http2 = Http2Transport(self.transport)
            self.transport = cast(asyncio.Transport, self._http2)

    def data_received(self, data: bytes) -> None:
        if not self._requests:
            self._early = (self._early + data)[:MAX_HEAD_BYTES]
        elif not data or self.transport is None:
            return
        elif self._http2:
            self._read_http2(self._http2, data)
        else:
            self._read(data)

    def _read_http2(self, http2: "Http2Transport", data: bytes) -> None:
        content = http2.received(data)
        if http2.is_going_away:
            self.force_close()
        if content:
            self._read(content)
        if self._framing and http2.has_ended:
            self._end_body()
        is_idle = self._head is None and self._framing is None
        if http2.has_failed or (http2.is_going_away and is_idle):
            self._hang_up()

    def _read(self, data: bytes) -> None:
        while self._head is not None and data:
            data = self._read_head(self._head + data)
        if self._framing:
            self._read_body(self._framing, data)
        elif data:  # Nothing was asked for, and it must not pass for the next response.
            self._hang_up()

    def _read_head(self, data: bytes) -> bytes:
        """Reads a head if all of it is there, and returns what follows it."""
        start = _START.match(data)
        end = start and _END.search(data, start.end(), MAX_HEAD_BYTES)
        if start and end:
            self._head = b""
            self._begin(data[start.end() : end.start()].rstrip(b"\r"))
            return data[end.end() :]
        if len(data) > MAX_HEAD_BYTES:
            self._fail(HttpProcessingError(message="Its headers are too large"))
        elif start or len(data.lstrip()) < _START_BYTES:
            self._head = data
        elif self._requests > 1:
            self._fail(StaleConnection())
        else:
            self._fail(HttpProcessingError(message=f"It begins with {data[:40]!r}"))
        return b""

    def _begin(self, text: bytes) -> None:
        head = repair_head(text)
        if head.status < 200:
            return
        self._head, is_spent = None, self._should_close
        super().data_received(head.text + b"\r\n\r\n")
        if self._exception is None:
            self._framing = framing_of(head, is_head_request=self._skip_payload)
            if self._http2:  # A body ends with its stream, whatever length it declares.
                self._should_close = is_spent
                if head.length and not self._skip_payload and head.status not in WITHOUT_BODY:
                    self._framing = Framing()

    def _read_body(self, framing: Framing, data: bytes) -> None:
        if (content := framing.take(data)) and self._payload:
            self._payload.feed_data(content)
        if framing.has_leftovers and not self._http2:
            self.force_close()
        if framing.is_broken:
            self._hang_up()
        elif framing.is_whole:
            self._end_body()

    def _end_body(self) -> None:
        self._framing = self._parser = None
        if self._payload and not self._payload.is_eof():
            self._payload.feed_eof()

    def connection_lost(self, exc: BaseException | None) -> None:
        self.force_close()
        if self._head is not None and not self.is_eof():
            if self._requests > 1 and not _START.match(self._head):
                self.set_exception(StaleConnection())
            elif _UNENDED_REDIRECT.fullmatch(self._head):
                self._read(b"\n")
        if self._framing:
            # An error in the stream would hide what has come and has not been read yet.
            self.delivery.is_short = self._framing.ends_itself or self._http2 is not None
            self.delivery.was_reset = exc is not None
            self._end_body()
        super().connection_lost(exc)

    def _fail(self, error: Exception) -> None:
        self._head = None
        self.set_exception(error)
        self._hang_up()

    def _hang_up(self) -> None:
        self.force_close()
        if self.transport:
            self.transport.abort()
