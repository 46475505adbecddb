"""Repairs response heads that browsers accept and aiohttp's parser refuses."""

import re
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

MAX_HEAD_BYTES = 2**20

_NAME = rb"[\w!#$%&'*+.^`|~-]+"
_IS_NAME = re.compile(_NAME)
_WELL_FORMED = re.compile(rb"[^\r\n]*(?:\r\n" + _NAME + rb":[\t\x20-\x7e\x80-\xff]*)*")
_FRAMING = re.compile(rb"\n(content-length|transfer-encoding)[ \t]*:[ \t]*([^\r\n]*)", re.I)
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_END = re.compile(rb"\r?\n\r?\n")
_INTERIM = re.compile(rb"\S+ +1\d\d")


def repair_head(head: bytes) -> bytes:
    """Rewrites a head, given without its blank line, so that aiohttp can parse it.

    What cannot stay as it is moves under an x-orig- name.
    """
    framing = _FRAMING.findall(head)
    plain = len(framing) <= 1 and all(it.isdigit() or it == b"chunked" for _, it in framing)
    if plain and _WELL_FORMED.fullmatch(head):
        return head
    status, *lines = re.split(rb"\r?\n", _FOLD.sub(b" ", head))
    chunked = any(value.strip().lower().endswith(b"chunked") for _, value in framing)
    lengths: set[int] = set()
    repaired = [status]
    for line in (_CONTROL.sub(b" ", it) for it in lines):
        name, colon, value = (part.strip() for part in line.partition(b":"))
        if not colon or not _IS_NAME.fullmatch(name):
            name, value = b"x-orig-malformed", line
        elif name.lower() == b"transfer-encoding" and not chunked:
            name = b"x-orig-" + name
        elif name.lower() == b"content-length":
            first = value.partition(b",")[0].strip()
            if chunked or not first.isdigit() or len(first) > 18 or int(first) in lengths:
                name = b"x-orig-" + name
            else:  # Two different lengths both stay, and are refused here as in a browser.
                value = first
                lengths.add(int(first))
        repaired.append(name + b": " + value)
    return b"\r\n".join(repaired)


def accept_odd_heads(connector: aiohttp.TCPConnector) -> None:
    """Makes the connector repair each response's head before it is parsed."""
    # aiohttp has no public hook between the socket and its parser.
    handler: type[ResponseHandler] = _RepairingHandler
    connector._factory = partial(handler, loop=connector._loop)


class _RepairingHandler(ResponseHandler):
    _head: bytes | None = None
    """What has arrived of a head; None during a body."""

    def set_response_params(self, **options: Any) -> None:
        self._head = b""
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        while self._head is not None and data:
            data = (self._head + data).lstrip()
            self._head = None
            if len(data) > MAX_HEAD_BYTES or not b"HTTP/".startswith(data[:5]):
                break
            end = _END.search(data)
            if end is None:
                self._head = data
                return
            head, data = repair_head(data[: end.start()]) + b"\r\n\r\n", data[end.end() :]
            if not _INTERIM.match(head):
                data = head + data
                break
            self._head = b""
        if self._head is None:
            super().data_received(data)
