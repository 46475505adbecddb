"""Finds where a response's body ends.

aiohttp's parser would do that too, but it throws a whole response away for one byte after it.
"""

import re

from crawlyard.capture.wire.heads import Head

MAX_LINE_BYTES = 2**14
WITHOUT_BODY = frozenset({204, 205, 304})

_CHUNK_SIZE = re.compile(rb"[ \t]*([0-9a-f]{1,16})[ \t]*(?:;.*|\r)?", re.I | re.S)


class Framing:
    """Takes a body's content out of what arrives. This one goes on until the connection ends."""

    ends_itself = False
    is_whole = False
    is_broken = False
    """Whether the rest cannot be read."""
    has_leftovers = False
    """Whether more than the body has come or may come, so that the connection is of no use."""

    def take(self, data: bytes) -> bytes:
        return data


def framing_of(head: Head, *, is_head_request: bool) -> Framing:
    if is_head_request or head.status in WITHOUT_BODY:
        framing = _Counted(0)
        framing.has_leftovers = not is_head_request and (bool(head.length) or head.is_chunked)
        return framing
    if head.is_chunked:
        return _Chunked()
    return Framing() if head.length is None else _Counted(head.length)


class _Counted(Framing):
    ends_itself = True

    def __init__(self, length: int) -> None:
        self._left = length

    def take(self, data: bytes) -> bytes:
        if len(data) > self._left:
            data, self.has_leftovers = data[: self._left], True
        self._left -= len(data)
        self.is_whole = not self._left
        return data


class _Chunked(Framing):
    ends_itself = True

    def __init__(self) -> None:
        self._left = 0
        self._is_after_chunk = False
        self._line = b""

    def take(self, data: bytes) -> bytes:
        data, self._line = self._line + data, b""
        at, content = 0, []
        while at < len(data) and not (self.is_whole or self.is_broken):
            if self._left:
                content.append(data[at : at + self._left])
                at += len(content[-1])
                self._left -= len(content[-1])
            elif (end := data.find(b"\n", at)) >= 0:
                self._read_line(data[at:end])
                at = end + 1
            else:
                self._line, at = data[at:], len(data)
                self.is_broken = len(self._line) > MAX_LINE_BYTES
        # Trailers mean nothing to a browser, so they are not waited for.
        self.has_leftovers = self.is_whole and data[at:] != b"\r\n"
        return b"".join(content)

    def _read_line(self, line: bytes) -> None:
        if self._is_after_chunk:
            self._is_after_chunk, self.is_broken = False, line not in (b"", b"\r")
        elif size := _CHUNK_SIZE.fullmatch(line):
            self._left, self._is_after_chunk = int(size[1], 16), True
            self.is_whole = not self._left
        else:
            self.is_broken = True
