"""Asks a site only whether a URL has changed since it was archived, and puts that body in a 304."""

import asyncio
import hashlib
import io
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO, Protocol

from isal import isal_zlib

from crawlyard.archive import validators
from crawlyard.archive.records import MAX_HEAD_BYTES, read_records
from crawlyard.archive.revisits import OriginalHead
from crawlyard.archive.untrusted import RangeReader, inflated
from crawlyard.archive.warc import GZIP
from crawlyard.capture.fetcher import Request
from crawlyard.capture.response import Body, Earlier, Response, as_url_text, effective_content_type
from crawlyard.urls.parse import without_fragment

ON_THE_LOOP_BYTES = 2**16
"""A record can inflate to a thousand times its size."""
_ASKS_FOR_LESS = ("range", "if-")


class EarlierCaptures(Protocol):
    async def find(self, url: str) -> Earlier | None:
        """Finds the latest record of a URL that was fetched with the same login."""

    async def load(self, earlier: Earlier) -> bool:
        """Makes sure that it has its bytes. False if they are gone or damaged."""


@dataclass
class Revalidator:
    _earlier: EarlierCaptures
    _scratch: Path

    async def fetch(
        self, request: Request, fetch: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Gives the whole response, even if the site has sent none of its body."""
        if request.method != "GET":
            return await fetch(request)
        earlier = await self._earlier.find(without_fragment(request.url))
        stored = validators.fields_of(earlier.known.head.encode("latin-1")) if earlier else []
        sent: dict[str, str] = {}
        conditions: dict[str, str] = {}

        def add_conditions(headers: dict[str, str]) -> dict[str, str]:
            sent.update(headers)
            is_plain = not any(it.lower().startswith(_ASKS_FOR_LESS) for it in headers)
            variant = validators.variant_of(headers.items(), stored) if stored else None
            if is_plain and earlier and earlier.known.variant == variant:
                conditions.update(validators.conditions_for(stored))
            return headers | conditions

        response = await fetch(replace(request, amend_headers=add_conditions))
        if earlier and conditions and response.status == 304:
            response.body.close()
            if validators.confirms(stored, response.fields) and await self._earlier.load(earlier):
                return await self._stand_in(response, earlier, stored)
            stored, conditions = [], {}
            response = await fetch(replace(request, amend_headers=add_conditions))
        response.earlier = earlier
        response.variant = validators.variant_of(sent.items(), response.fields)
        return response

    async def _stand_in(
        self, answer: Response, earlier: Earlier, stored: validators.Fields
    ) -> Response:
        body = Body(self._scratch)
        if earlier.known.length > ON_THE_LOOP_BYTES:
            await asyncio.to_thread(_read_payload, earlier, body)
        else:
            _read_payload(earlier, body)
        status_line = earlier.known.head.partition("\r\n")[0].encode("latin-1")
        # The archived head has its secrets redacted, and a browser needs them as they came.
        archived = validators.updated(stored, validators.fields_of(answer.exchange.response_head))
        fields = validators.updated(stored, answer.fields)

        def text(name: bytes) -> str:
            return validators.value_of(fields, name).decode("ascii", "ignore")

        exchange = replace(answer.exchange, response_head=validators.head_of(status_line, archived))
        return Response(
            exchange,
            200,
            effective_content_type(text(b"content-type")),
            text(b"content-encoding"),
            None,
            None,
            body,
            refresh=as_url_text(validators.value_of(fields, b"refresh")),
            fields=fields,
            earlier=earlier,
            variant=earlier.known.variant,
            was_not_modified=True,
        )


def is_intact(record: Body, key: str) -> bool:
    digest = hashlib.sha256()
    for chunk in record.chunks():
        digest.update(chunk)
    return digest.hexdigest() == key


def head_of(earlier: Earlier) -> OriginalHead:
    """Reads what a record that has been loaded says about itself."""
    if earlier.head is None:
        record = next(read_records(_opened(earlier)))
        earlier.head = OriginalHead.of(record, record.read(MAX_HEAD_BYTES))
    return earlier.head


def _read_payload(earlier: Earlier, into: Body) -> None:
    record = next(read_records(_opened(earlier)))
    earlier.head = OriginalHead.of(record, start := record.read(MAX_HEAD_BYTES))
    for chunk in chain(
        [start[earlier.head.http.length if earlier.head.http else 0 :]], record.rest()
    ):
        into.add(chunk)


def _opened(earlier: Earlier) -> IO[bytes]:
    record = earlier.record
    assert record is not None
    if record.size <= ON_THE_LOOP_BYTES:
        return io.BytesIO(isal_zlib.decompress(b"".join(record.chunks()), GZIP))
    ranges = RangeReader(lambda at, size: b"".join(record.read(at, at + size)), record.size)
    return inflated(io.BufferedReader(ranges))
