"""Carries aiohttp's HTTP/1.1 over an HTTP/2 connection, one request at a time.

So a server that speaks nothing else is reached through the same guard, proxies and pool.
"""

import asyncio
from collections.abc import Iterable
from http.client import responses
from typing import Any

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import H2Error
from h2.settings import SettingCodes

WINDOW_BYTES = 2**24
MAX_HEADER_BYTES = 2**18
_ONLY_IN_HTTP1 = frozenset(
    b"host connection proxy-connection keep-alive te transfer-encoding upgrade".split()
)


class _Client(H2Connection):
    def _receive_goaway_frame(self, frame: Any) -> tuple[list[Any], list[events.Event]]:
        # h2 would refuse all that follows, but a server may finish the requests that it has begun.
        event = events.ConnectionTerminated()
        event.last_stream_id = frame.last_stream_id
        return [], [event]

    def _begin_new_stream(self, *args: Any, **options: Any) -> Any:
        # h2 would drop a response whose Content-Length is wrong, but browsers ignore that header.
        stream: Any = super()._begin_new_stream(*args, **options)
        stream._initialize_content_length = lambda headers: None
        return stream


class Http2Transport:
    """Takes the place of a TLS transport. Requests and responses are HTTP/1.1 on aiohttp's side."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self.has_ended = False
        """Whether all of the latest response has come."""
        self.has_failed = False
        self.is_going_away = False
        self._transport = transport
        self._stream = 0
        self._unsent = b""
        self._body_left = 0
        self._client = _Client(
            H2Configuration(validate_inbound_headers=False, normalize_inbound_headers=False)
        )
        self._client.initiate_connection()
        self._client.update_settings(
            {
                SettingCodes.ENABLE_PUSH: 0,
                SettingCodes.INITIAL_WINDOW_SIZE: WINDOW_BYTES,
                SettingCodes.MAX_HEADER_LIST_SIZE: MAX_HEADER_BYTES,
            }
        )
        self._client.increment_flow_control_window(WINDOW_BYTES)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def writelines(self, pieces: Iterable[bytes]) -> None:
        self.write(b"".join(pieces))

    def write(self, data: bytes) -> None:
        """Takes a request's whole head, or more of its body."""
        try:
            if not self._body_left:
                head, _, data = bytes(data).partition(b"\r\n\r\n")
                self._begin(head)
            self._unsent += data
            self._send()
        except H2Error:
            self._transport.abort()

    def received(self, data: bytes) -> bytes:
        """Reads frames, and returns what they hold of the response."""
        try:
            content = b"".join(map(self._content_of, self._client.receive_data(data)))
            self._send()
        except H2Error:
            self.has_failed = True
            return b""
        return content

    def _begin(self, head: bytes) -> None:
        first, *lines = head.split(b"\r\n")
        method, path, _ = first.split(b" ")
        split = (line.partition(b": ") for line in lines)
        fields = {name.lower(): value for name, _, value in split}
        self._stream, self.has_ended = self._client.get_next_available_stream_id(), False
        self._body_left = int(fields.get(b"content-length", 0))
        headers = [
            (b":method", method),
            (b":authority", fields[b"host"]),
            (b":scheme", b"https"),
            (b":path", path),
            *(it for it in fields.items() if it[0] not in _ONLY_IN_HTTP1),
        ]
        self._client.send_headers(self._stream, headers, end_stream=not self._body_left)

    def _send(self) -> None:
        """Sends what is due, with as much of a request's body as the server has room for."""
        client = self._client
        while self._unsent and not (self.has_ended or self.has_failed):
            window = client.local_flow_control_window(self._stream)
            if (room := min(window, client.max_outbound_frame_size)) <= 0:
                break
            piece, self._unsent = self._unsent[:room], self._unsent[room:]
            self._body_left -= len(piece)
            client.send_data(self._stream, piece, end_stream=not self._body_left)
        if (frames := client.data_to_send()) and not self._transport.is_closing():
            self._transport.write(frames)

    def _content_of(self, event: events.Event) -> bytes:
        match event:
            case events.ConnectionTerminated():
                self.is_going_away = True
                self.has_failed |= (event.last_stream_id or 0) < self._stream
            case events.ResponseReceived(stream_id=self._stream):
                self.is_going_away |= self._body_left > 0  # It has not waited for the request.
                return _as_http1(event.headers)
            case events.DataReceived():
                self._client.acknowledge_received_data(
                    event.flow_controlled_length, event.stream_id
                )
                return event.data if event.stream_id == self._stream else b""
            case events.StreamEnded(stream_id=self._stream):
                self.has_ended = True
            case events.StreamReset(stream_id=self._stream):
                self.has_failed |= not self.has_ended
        return b""


def _as_http1(headers: Iterable[Any]) -> bytes:
    status, lines = b"", []
    for name, value in headers:
        if name == b":status":
            status = value
        elif name not in _ONLY_IN_HTTP1:
            lines.append(name + b": " + value)
    if not (status.isdigit() and len(status) == 3):
        raise H2Error("a response has no status")
    lines.insert(0, b"HTTP/1.1 %s %s" % (status, responses.get(int(status), "").encode()))
    return b"".join(it.replace(b"\r", b" ").replace(b"\n", b" ") + b"\r\n" for it in [*lines, b""])
