"""Writes the HTTP heads of an exchange as they are archived, with their secrets redacted."""

import aiohttp

from crawlyard.capture.header_bytes import without_stand_ins
from crawlyard.capture.redaction.redactor import REDACTED, Redactor

_NEVER_SHOWN = frozenset({b"proxy-authorization"})


def request_head(reply: aiohttp.ClientResponse, redactor: Redactor, body: bytes) -> bytes:
    """The request's head, with the length of the archived `body`, which may be shorter than was
    sent.
    """
    sent = reply.request_info
    shown = (
        (name, str(len(body)) if name.lower() == "content-length" else value)
        for name, value in sent.headers.items()
    )
    fields = [(name.encode(), _raw(redactor.request_header(name, it))) for name, it in shown]
    return _head(f"{sent.method} {sent.real_url.raw_path_qs} HTTP/1.1", fields)


def response_head(reply: aiohttp.ClientResponse, redactor: Redactor, truncated: bool) -> bytes:
    major, minor = reply.version or (1, 1)
    # The stored body has no chunk framing, and headers must describe what is stored.
    outdated = [b"transfer-encoding"]
    if truncated or (reply.method != "HEAD" and reply.content_length != reply.content.total_bytes):
        outdated.append(b"content-length")
    fields = [
        (
            b"x-orig-" + name if name.lower() in outdated else name,
            REDACTED.encode() if redactor.hides_response_header(name.decode("latin-1")) else value,
        )
        for name, value in reply.raw_headers
    ]
    return _head(f"HTTP/{major}.{minor} {reply.status} {reply.reason or ''}", fields)


def _head(first_line: str, fields: list[tuple[bytes, bytes]]) -> bytes:
    lines = [name + b": " + value for name, value in fields if name.lower() not in _NEVER_SHOWN]
    return b"\r\n".join([_raw(first_line), *lines, b"", b""])


def _raw(text: str) -> bytes:
    return without_stand_ins(text.encode(errors="surrogateescape"))
