"""Records that go into one segment together.

A page's own records wait here for its outcome. Committed without it, they would be archived a
second time by whichever worker took over after a crash or a pause.
"""

import asyncio
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from crawlyard.archive.segment import SegmentWriter, WarcPiece
from crawlyard.archive.warc import Exchange, Written, resource_record, write_exchange
from crawlyard.capture.response import Response

UNKNOWN_MIME = "application/octet-stream"


class Parcel:
    def __init__(self, scratch: Path, count_bytes: Callable[[int], None]) -> None:
        self._scratch = scratch
        self._count_bytes = count_bytes
        self._records: list[tuple[WarcPiece | list[bytes], Exchange, Written, str, int]] = []

    async def record(self, response: Response) -> None:
        exchange, body = response.exchange, response.body
        data: WarcPiece | list[bytes]
        if body.on_disk:
            data = WarcPiece(self._scratch)
            try:
                written = await asyncio.to_thread(write_exchange, data.write, exchange, body.chunks)
            finally:
                data.close()
        else:
            data = []
            written = write_exchange(data.append, exchange, body.chunks)
        response.digest = written.payload_digest
        mime = response.mime or UNKNOWN_MIME
        self._records.append((data, exchange, written, mime, response.status))
        self._count_bytes(written.total_length)

    def record_resource(self, uri: str, date: datetime, mime: str, content: bytes) -> None:
        record, digest = resource_record(uri, date, mime, content)
        written = Written(len(record), len(record), digest)
        self._records.append(([record], Exchange(uri, date, None, b"", b""), written, mime, 200))
        self._count_bytes(len(record))

    def put_into(self, segment: SegmentWriter) -> None:
        for record in self._records:
            segment.adopt(*record)
        self._records = []
