"""Defines how a worker is told of the earlier captures that it may refer to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import orjson

MAX_URLS = 200
INLINE_BYTES = 2**20
"""A larger record is sent only once the worker knows that it needs it."""


@dataclass
class OriginalsRequest:
    identity: str
    """As the worker's spec gives it."""
    urls: list[str]
    read_ahead: int = 0
    """Bytes of the records that were stored next to those, which a recrawl soon wants too."""


@dataclass(slots=True)
class Original:
    """The latest stored record of a URL."""

    url: str
    key: str
    """The SHA-256 of the record's gzip member."""
    length: int
    digest: str
    head: str
    """The latest HTTP head that came with its payload, as Latin-1. Empty without validators."""
    variant: str
    """Of the request that got that head."""

    @property
    def weight(self) -> int:
        """Roughly its bytes in memory, without its record."""
        return 1000 + len(self.url) + len(self.head)


def originals_reply(found: Sequence[tuple[Original, bytes]]) -> bytes:
    """Writes a line of JSON, and then the records that are sent along."""
    listed = orjson.dumps([(original, len(record)) for original, record in found])
    return b"".join([listed, b"\n", *(record for _, record in found)])


def read_originals(reply: bytes) -> Iterator[tuple[Original, bytes]]:
    at = reply.index(b"\n") + 1
    for fields, length in orjson.loads(reply[:at]):
        yield Original(**fields), reply[at : at + length]
        at += length
