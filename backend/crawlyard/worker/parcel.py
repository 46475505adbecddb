"""Keeps together the records that must share a segment.

A page's own records wait in a parcel for its outcome. Committed without it, they would be archived
a second time by whichever worker took over after a crash or a pause.
"""

from collections.abc import Callable
from datetime import datetime

from crawlyard.archive.segment import Address, Encoded, SegmentWriter
from crawlyard.capture.response import Response
from crawlyard.protocol.entries import RESPONSE
from crawlyard.worker.encoding import Encoder


class Parcel:
    """Records that are ready to go into one segment together."""

    def __init__(self, encoder: Encoder, count_bytes: Callable[[int], None]) -> None:
        self._encoder = encoder
        self._count_bytes = count_bytes
        self._records: list[tuple[Encoded, Response | None]] = []
        self._made: list[tuple[Encoded, datetime]] = []

    async def record(self, response: Response) -> None:
        """Encodes a response with its request, and sets its digest."""
        self._add(await self._encoder.response(response), response)

    def record_resource(self, uri: str, date: datetime, mime: str, content: bytes) -> None:
        """Encodes something that a browser made of a page. `uri` is `urn:<kind>:<page>`."""
        self._add([made := self._encoder.made(uri, date, mime, content)])
        self._made.append((made, date))

    def record_copy(self, url: str, date: datetime, content_type: str, content: bytes) -> None:
        """Encodes what a player is to show for `url`, in place of a response of the same date."""
        self._add([self._encoder.copy(url, date, content_type, content)])

    async def refer_to_earlier(self) -> None:
        """Turns into revisits those things that the browser has made just as it did before."""
        for made, date in self._made:
            if len(records := await self._encoder.as_revisit(made, date)) > 1:
                self._records = [it for it in self._records if it[0] is not made]
                self._count_bytes(-made.size)
                self._add(records)

    def drop(self, response: Response | None = None) -> None:
        """Takes back a response that a later one has replaced, or with None all the records."""
        self._records = [it for it in self._records if response and it[1] is not response]
        self._made = self._made if response else []

    def put_into(self, segment: SegmentWriter) -> dict[str, Address]:
        """Moves the records into the segment, and returns their addresses by kind.

        Each response learns its own address. Redirects are archived, but left out of the result.
        """
        addresses = {}
        for encoded, response in self._records:
            address = segment.add(encoded)
            if "readable" in encoded.entry or "carried" in encoded.entry:
                continue
            if response is None:
                addresses[encoded.entry["url"].split(":", 2)[1]] = address
            else:
                response.address = address
                if response.location is None:
                    addresses[RESPONSE] = address
        self.drop()
        return addresses

    def _add(self, records: list[Encoded], response: Response | None = None) -> None:
        self._records += [(it, response) for it in records]
        self._count_bytes(sum(it.size for it in records if "carried" not in it.entry))
