"""Hashes and encodes responses, and keeps those together that must share a segment.

A page's own records wait in a parcel for its outcome. Committed without it, they would be archived
a second time by whichever worker took over after a crash or a pause.
"""

import asyncio
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from crawlyard.archive.segment import (
    Address,
    Encoded,
    SegmentWriter,
    encode_exchange,
    encode_resource,
)
from crawlyard.archive.warc import hash_response
from crawlyard.capture.readable_copy import readable_copy
from crawlyard.capture.response import Response, mime_of
from crawlyard.protocol.entries import RESPONSE

UNKNOWN_MIME = "application/octet-stream"


class Parcel:
    """Records that are ready to go into one segment together."""

    def __init__(self, scratch: Path, count_bytes: Callable[[int], None]) -> None:
        self._scratch = scratch
        self._count_bytes = count_bytes
        self._records: list[tuple[Encoded, Response | None]] = []

    async def record(self, response: Response) -> None:
        """Encodes a response with its request, and sets its digest."""
        if response.body.on_disk:
            encoded = await asyncio.to_thread(_encode, response, self._scratch)
        else:
            encoded = _encode(response, None)
        self._records += [(it, response) for it in encoded]
        self._count_bytes(sum(it.size for it in encoded))

    def record_resource(self, uri: str, date: datetime, mime: str, content: bytes) -> None:
        """Encodes something that a browser made of a page. `uri` is `urn:<kind>:<page>`."""
        encoded = encode_resource(uri, date, mime, content)
        self._records.append((encoded, None))
        self._count_bytes(encoded.size)

    def record_copy(self, url: str, date: datetime, content_type: str, content: bytes) -> None:
        """Encodes what a player is to show for `url`, in place of a response of the same date."""
        encoded = _encode_copy(url, date, content_type, content)
        self._records.append((encoded, None))
        self._count_bytes(encoded.size)

    def drop(self, response: Response | None = None) -> None:
        """Takes back a response that a later one has replaced, or with None all the records."""
        self._records = [it for it in self._records if response and it[1] is not response]

    def put_into(self, segment: SegmentWriter) -> dict[str, Address]:
        """Moves the records into the segment, and returns their addresses by kind.

        Each response learns its own address. Redirects are archived, but left out of the result.
        """
        addresses = {}
        for encoded, response in self._records:
            address = segment.add(encoded)
            if "readable" in encoded.entry:
                continue
            if response is None:
                addresses[encoded.entry["url"].split(":", 2)[1]] = address
            else:
                response.address = address
                if response.location is None:
                    addresses[RESPONSE] = address
        self._records = []
        return addresses


def _encode(response: Response, scratch: Path | None) -> list[Encoded]:
    exchange, body, mime = response.exchange, response.body, response.mime or UNKNOWN_MIME
    digests = hash_response(exchange, body.chunks())
    response.digest = digests.payload
    records = [encode_exchange(exchange, body.chunks(), digests, mime, response.status, scratch)]
    if copy := readable_copy(response):
        records.append(_encode_copy(exchange.url, exchange.started, *copy, exchange.metadata))
    return records


def _encode_copy(
    url: str,
    date: datetime,
    content_type: str,
    content: bytes,
    metadata: dict[str, object] | None = None,
) -> Encoded:
    copy = encode_resource(url, date, content_type, content, metadata)
    copy.entry["mime"], copy.entry["readable"] = mime_of(content_type), True
    return copy
