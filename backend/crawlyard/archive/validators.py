"""Says when a stored response may be asked for conditionally, and what a 304 then stands for.

The rules are those of a cache (RFC 9111), and stricter where an archive has more to lose.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache

from crawlyard.archive.variants import chosen_headers

Fields = Sequence[tuple[bytes, bytes]]
MAX_HEAD_BYTES = 2**15
_CONDITIONS = {b"etag": "If-None-Match", b"last-modified": "If-Modified-Since"}
_ALWAYS_COMPARED = frozenset({"authorization", "accept-language"})
"""Servers choose by these, and often forget to say so in `Vary`."""
_OF_THE_BODY = (b"content-", b"transfer-encoding", b"x-orig-")
"""A 304 does not replace these. A policy's nonce, for one, fits only the body that it came with."""
_OF_ONE_ANSWER = re.compile(
    rb"set-cookie|date|age|expires|server-timing|cf-ray|.*-(request|trace|correlation|cf)-?id", re.I
)


def fields_of(head: bytes) -> list[tuple[bytes, bytes]]:
    """Splits an archived HTTP head into its fields, as bytes."""
    parts = (line.partition(b":") for line in head.split(b"\r\n")[1:] if line)
    return [(name, value.strip()) for name, _, value in parts]


def head_of(status_line: bytes, fields: Fields) -> bytes:
    return b"\r\n".join([status_line, *(name + b": " + value for name, value in fields), b"", b""])


def head_to_keep(head: bytes) -> str:
    """Gives what a later 304 needs of a response's head. Nothing, if there can be no 304."""
    fields = [it for it in fields_of(head) if it[0].lower() != b"set-cookie"]
    if len(head) > MAX_HEAD_BYTES or not conditions_for(fields):
        return ""
    return head_of(head.partition(b"\r\n")[0], fields).decode("latin-1")


def value_of(fields: Fields, name: bytes) -> bytes:
    return b", ".join(value for key, value in fields if key.lower() == name)


def conditions_for(stored: Fields) -> dict[str, str]:
    """Gives the headers that ask whether a stored response still holds. There may be none."""
    # No browser revalidates what it may not store, so nobody has tested the site's answer to that.
    if (
        b"*" in value_of(stored, b"vary")
        or b"no-store" in value_of(stored, b"cache-control").lower()
    ):
        return {}
    found = {it: value_of(stored, it) for it in _CONDITIONS}
    if not _is_before(found[b"last-modified"], value_of(stored, b"date")):
        del found[b"last-modified"]  # A second change within that second would go unnoticed.
    return {
        _CONDITIONS[name]: value.decode()
        for name, value in found.items()
        if value and value.isascii() and value.decode().isprintable()
    }


def variant_of(sent: Iterable[tuple[str, str]], response: Fields) -> str:
    """Digests the headers of a request that may have chosen its response."""
    headers = {name.lower(): value for name, value in sent}
    for name in _CONDITIONS.values():
        headers.pop(name.lower(), None)
    vary = value_of(response, b"vary").decode("latin-1").lower()
    names = {*map(str.strip, vary.split(",")), *chosen_headers(headers.items(), vary)}
    if b"private" in value_of(response, b"cache-control").lower():
        names.add("cookie")
    chosen = [(it, headers.get(it)) for it in sorted(names | _ALWAYS_COMPARED)]
    return hashlib.sha256(ascii(chosen).encode()).hexdigest()[:32]


def confirms(stored: Fields, not_modified: Fields) -> bool:
    """Whether a 304 is about the stored response.

    A file that was put back to an older version gets one too, with another date.
    """
    for name in _CONDITIONS:
        old, new = (_without_marks(value_of(it, name)) for it in (stored, not_modified))
        if old and new:
            return old == new
    return True


def updated(stored: Fields, not_modified: Fields) -> list[tuple[bytes, bytes]]:
    """Gives the fields of the response that a 304 stands for."""
    news = [it for it in not_modified if not it[0].lower().startswith(_OF_THE_BODY)]
    replaced = {name.lower() for name, _ in news}
    lasting = (it for it in stored if not _OF_ONE_ANSWER.fullmatch(it[0]))
    return [*(it for it in lasting if it[0].lower() not in replaced), *news]


def _without_marks(validator: bytes) -> bytes:
    """A server that compresses marks the ETag of a body, and not that of a 304."""
    bare = validator.removeprefix(b"W/").strip(b'"')
    return bare.removesuffix(b"-gzip").removesuffix(b"-br")


@lru_cache(1024)
def _is_before(modified: bytes, served: bytes) -> bool:
    with suppress(ValueError, TypeError, OverflowError):
        return parsedate_to_datetime(modified.decode()) < parsedate_to_datetime(served.decode())
    return False
