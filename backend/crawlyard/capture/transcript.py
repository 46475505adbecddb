"""The heads of an exchange as they are archived."""

import aiohttp

_NEVER_SHOWN = frozenset({b"proxy-authorization"})
_SECRET_IN_LOGIN = frozenset({b"authorization", b"cookie", b"set-cookie"})


def request_head(reply: aiohttp.ClientResponse, secret: frozenset[bytes]) -> bytes:
    sent = reply.request_info
    fields = [(name.encode(), _raw(value)) for name, value in sent.headers.items()]
    return _head(f"{sent.method} {sent.real_url.raw_path_qs} HTTP/1.1", fields, secret)


def response_head(
    reply: aiohttp.ClientResponse, secret: frozenset[bytes], truncated: bool
) -> bytes:
    major, minor = reply.version or (1, 1)
    # The stored body has no chunk framing, and headers must describe what is stored.
    outdated = (b"transfer-encoding", b"content-length") if truncated else (b"transfer-encoding",)
    fields = [
        (b"x-orig-" + name if name.lower() in outdated else name, value)
        for name, value in reply.raw_headers
    ]
    return _head(f"HTTP/{major}.{minor} {reply.status} {reply.reason or ''}", fields, secret)


def secret_fields(*, logged_in: bool) -> frozenset[bytes]:
    return _SECRET_IN_LOGIN if logged_in else frozenset({b"authorization"})


def _head(first_line: str, fields: list[tuple[bytes, bytes]], secret: frozenset[bytes]) -> bytes:
    lines = [
        name + b": " + (b"[redacted]" if name.lower() in secret else value)
        for name, value in fields
        if name.lower() not in _NEVER_SHOWN
    ]
    return b"\r\n".join([_raw(first_line), *lines, b"", b""])


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
