"""Carries a cookie's bytes that are not UTF-8 from the site and back to it unchanged.

In between, each is a character of Unicode's private use area. Unlike a surrogate, that passes
through JSON, MongoDB, the browser's cookie store and aiohttp.
"""

import re
from typing import Any

from aiohttp import http_writer

_FIRST = 0x10FF00
_STAND_INS = {0xDC00 + byte: _FIRST + byte for byte in range(0x80, 0x100)}
_ENCODED_STAND_IN = re.compile(rb"\xf4\x8f[\xbe\xbf][\x80-\xbf]")
_serialize = http_writer._serialize_headers


def with_stand_ins(header: bytes) -> str:
    return header.decode(errors="surrogateescape").translate(_STAND_INS)


def without_stand_ins(head: bytes) -> bytes:
    if head.isascii():
        return head
    return _ENCODED_STAND_IN.sub(lambda it: bytes([ord(it[0].decode()) - _FIRST]), head)


def _serialize_exactly(status_line: str, headers: Any) -> bytes:
    return without_stand_ins(_serialize(status_line, headers))


# aiohttp has no public way to send a header that is not UTF-8.
http_writer._serialize_headers = _serialize_exactly
