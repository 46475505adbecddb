"""Encodes a capture: whole, or as a revisit if its URL had the same payload in an earlier crawl."""

import asyncio
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TypeVar

from crawlyard.archive import revisits
from crawlyard.archive.cdxj import REVISIT, IndexEntry, OriginalNote, timestamp17
from crawlyard.archive.revisits import OriginalHead
from crawlyard.archive.segment import Encoded, WarcPiece, encode_exchange, encode_resource
from crawlyard.archive.validators import fields_of, head_to_keep, value_of
from crawlyard.archive.warc import Digests, as_field, hash_response
from crawlyard.capture.earlier import head_of
from crawlyard.capture.readable_copy import readable_copy
from crawlyard.capture.response import Earlier, Response, mime_of
from crawlyard.content.streams.manifest import MANIFEST_HEAD_BYTES, kind_of
from crawlyard.worker.originals import Originals

UNKNOWN_MIME = "application/octet-stream"
Result = TypeVar("Result")


class Encoder:
    """Without `originals`, the run is not deduplicated and every record is whole."""

    def __init__(self, scratch: Path, originals: Originals | None = None) -> None:
        self._scratch = scratch
        self._originals = originals

    async def response(self, response: Response) -> list[Encoded]:
        """Encodes a response with its request and any plain copy, and sets its digest."""
        earlier, digests = response.earlier, None
        earlier = earlier if earlier and _is_reusable(response) else None
        if earlier and response.was_not_modified:
            response.digest = earlier.known.digest
        else:
            digests = await _off_the_loop(response, partial(_hash, response))
            response.digest = digests.payload
        is_same = earlier is not None and await self._matches(earlier, response.digest)
        if earlier and is_same and _replays_alike(head_of(earlier), response):
            return await _off_the_loop(response, partial(self._revisit, response, earlier))
        return await _off_the_loop(response, partial(self._whole, response, digests))

    def made(self, uri: str, date: datetime, mime: str, content: bytes) -> Encoded:
        encoded = encode_resource(uri, date, mime, content, in_parts=bool(self._originals))
        if revisits.is_worth_recalling(uri) and content:
            self._offer(encoded)
        return encoded

    async def as_revisit(self, made: Encoded, date: datetime) -> list[Encoded]:
        """Gives the records that replace something made, which may be just itself."""
        entry, originals = made.entry, self._originals
        earlier = await originals.find(entry["url"]) if originals and "original" in entry else None
        if not (earlier and await self._matches(earlier, entry["digest"])):
            return [made]
        record = revisits.resource_revisit(date, head_of(earlier))
        return [self._carried(earlier), _revisit_of(earlier, date, [record])]

    def copy(
        self,
        url: str,
        date: datetime,
        content_type: str,
        content: bytes,
        metadata: dict[str, object] | None = None,
    ) -> Encoded:
        in_parts = bool(self._originals)
        copy = encode_resource(url, date, content_type, content, metadata, in_parts=in_parts)
        copy.entry["mime"], copy.entry["readable"] = mime_of(content_type), True
        return copy

    async def _matches(self, earlier: Earlier, digest: str) -> bool:
        if self._originals is None or earlier.known.digest != digest:
            return False
        return await self._originals.load(earlier) and head_of(earlier).digest == digest

    def _whole(self, response: Response, digests: Digests | None) -> list[Encoded]:
        exchange, body = response.exchange, response.body
        encoded = encode_exchange(
            exchange,
            # How the network cut it up must not change how it is compressed.
            body.read(0, body.size) if self._originals else body.chunks(),
            digests or _hash(response),
            response.mime or UNKNOWN_MIME,
            response.status,
            self._scratch if body.on_disk else None,
            in_parts=bool(self._originals),
        )
        if self._originals and _is_reusable(response):
            self._offer(encoded, response)
        if copy := readable_copy(response):
            return [encoded, self.copy(exchange.url, exchange.started, *copy, exchange.metadata)]
        return [encoded]

    def _revisit(self, response: Response, earlier: Earlier) -> list[Encoded]:
        exchange, original = response.exchange, head_of(earlier)
        own = revisits.revisit_records(
            exchange, original, was_not_modified=response.was_not_modified
        )
        records = [self._carried(earlier, response), _revisit_of(earlier, exchange.started, [*own])]
        if copy := readable_copy(response):
            # In a collection, the carried original would otherwise hide its own crawl's copy.
            for date in (exchange.started, original.time):
                records.append(self.copy(exchange.url, date, *copy, exchange.metadata))
            records[-1].entry["carried"] = True
        return records

    def _carried(self, earlier: Earlier, response: Response | None = None) -> Encoded:
        record, original = earlier.record, head_of(earlier)
        assert record is not None
        data: WarcPiece | list[bytes]
        if record.on_disk:
            with closing(data := WarcPiece(self._scratch)):
                for chunk in record.chunks():
                    data.write(chunk)
        else:
            data = list(record.chunks())
        entry = _entry(original, original.time, original.mime or UNKNOWN_MIME, record.size)
        entry["carried"] = True
        carried = Encoded(data, record.size, entry, earlier.known.key)
        note = self._offer(carried, response)
        assert note is not None
        has_news = note["head"] or earlier.known.head
        note["renews"] = bool(response and has_news and not response.was_not_modified)
        return carried

    def _offer(self, encoded: Encoded, response: Response | None = None) -> OriginalNote | None:
        if not (self._originals and encoded.key):
            return None
        head = ""
        if response and response.earlier and response.was_not_modified:
            head = response.earlier.known.head
        elif response:
            head = head_to_keep(response.exchange.response_head)
        encoded.entry["original"] = OriginalNote(
            key=encoded.key,
            identity=self._originals.identity,
            head=head,
            variant=response.variant if response else "",
            renews=True,
        )
        return encoded.entry["original"]


def _is_reusable(response: Response) -> bool:
    """Players resolve revisits reliably only for a whole answer to a GET.

    A stream's manifest gets a copy for replay later, which a carried original would hide.
    """
    exchange = response.exchange
    if response.status != 200 or exchange.truncated or exchange.method != "GET":
        return False
    is_media_or_page = response.mime.startswith(("image/", "text/html"))
    return response.body.size > 0 and (
        is_media_or_page or not kind_of(response.content(MANIFEST_HEAD_BYTES))
    )


def _replays_alike(original: OriginalHead, response: Response) -> bool:
    """A player takes a revisit's notes, and may take its type and encoding, from the original."""
    http, own = original.http, fields_of(response.exchange.response_head)
    if http is None or original.metadata != as_field(response.exchange.metadata):
        return False
    return all(
        http.get(it) == value_of(own, it.encode()).decode("latin-1")
        for it in ("content-type", "content-encoding")
    )


def _revisit_of(earlier: Earlier, date: datetime, records: list[bytes]) -> Encoded:
    entry = _entry(head_of(earlier), date, REVISIT, len(records[0]))
    return Encoded(records, sum(map(len, records)), entry)


def _entry(original: OriginalHead, date: datetime, mime: str, length: int) -> IndexEntry:
    url, ts, digest = original.url, timestamp17(date), original.digest
    return IndexEntry(url=url, ts=ts, digest=digest, mime=mime, status=200, offset=0, length=length)


def _hash(response: Response) -> Digests:
    return hash_response(response.exchange, response.body.chunks())


async def _off_the_loop(response: Response, work: Callable[[], Result]) -> Result:
    """Only a large body is worth a thread."""
    return await asyncio.to_thread(work) if response.body.on_disk else work()
