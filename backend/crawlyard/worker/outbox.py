"""Collects captures into segments, and commits each while capture goes on.

Segments are committed strictly in order, so whatever was recorded before a page is safe
whenever that page is.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from time import monotonic
from typing import Any

from crawlyard.archive.segment import SegmentWriter
from crawlyard.capture.response import Response
from crawlyard.clock import iso_millis
from crawlyard.protocol.entries import PageRecord, Settled, Sighting
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.messages import Commit
from crawlyard.worker.api_client import ApiClient
from crawlyard.worker.encoding import Encoder
from crawlyard.worker.originals import Originals
from crawlyard.worker.parcel import Parcel
from crawlyard.worker.visits import Visit

MAX_BYTES = 64 * 2**20
MAX_ROWS = 10_000
"""Keeps each commit's transaction short."""
EARLY_SECONDS, LATER_SECONDS, EARLY_PERIOD = 2, 15, 60
MAX_WAITING = 2


@dataclass
class _Segment:
    """A segment's bytes, and the rows that its commit will carry."""

    writer: SegmentWriter
    settled: list[Settled] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    log: list[LogLine] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.settled) + len(self.sightings) + len(self.log)


class Outbox:
    """Holds the open segment, and the closed ones that wait to be stored."""

    def __init__(
        self,
        scratch: Path,
        api: ApiClient,
        on_committed: Callable[[Sequence[Settled], int], Awaitable[None]],
        originals: Originals | None = None,
    ) -> None:
        self.originals = originals
        self.recorded_bytes = 0
        self.committed_bytes = 0
        self.scratch = scratch
        self._api = api
        self._encoder = Encoder(scratch, originals)
        self._on_committed = on_committed
        self._open = _Segment(SegmentWriter(scratch))
        self._closed: asyncio.Queue[_Segment] = asyncio.Queue()
        self._waiting = 0
        self._started = self._last_cut = monotonic()

    @property
    def backed_up(self) -> bool:
        """Tells whether storing lags so far behind that no more pages should be begun."""
        return self._waiting > MAX_WAITING or self._api.storage.must_wait

    @property
    def sending(self) -> bool:
        return self._waiting > 0

    def new_parcel(self) -> Parcel:
        return Parcel(self._encoder, self._count_bytes)

    async def record(self, response: Response) -> None:
        """Archives a response that waits for no outcome, and sets its digest and address."""
        await (parcel := self.new_parcel()).record(response)
        parcel.put_into(self._open.writer)

    def record_copy(self, url: str, date: datetime, content_type: str, content: bytes) -> None:
        """Archives what a player is to show for a resource, in place of its response."""
        (parcel := self.new_parcel()).record_copy(url, date, content_type, content)
        parcel.put_into(self._open.writer)

    def add_resource(self, settled: Settled) -> None:
        """Adds the outcome of a resource that loads nothing in turn, and so waits for no page."""
        self._open.settled.append(settled)

    def add_visit(self, visit: Visit) -> None:
        """Puts a finished visit's records and outcomes into one segment."""
        addresses = visit.own.put_into(self._open.writer)
        # Also of a page that will be tried again, which will not fetch them a second time.
        self._open.settled += visit.side_results
        if (settled := visit.settled) is None:
            return
        self._open.settled.append(settled)
        if (page := settled.page) and page.is_archived:
            # A page that reloaded itself in the browser already names its last response.
            page.addresses = addresses | (page.addresses or {})
            self._open.writer.add_page(_page_row(settled, page, visit.text))

    def log(self, line: LogLine) -> None:
        self._open.log.append(line)

    def add_sightings(self, sightings: Sequence[Sighting]) -> None:
        for sighting in sightings:
            self._open.sightings.append(sighting)
            if len(self._open.sightings) >= MAX_ROWS:
                self.cut()

    def cut_if_due(self) -> None:
        now = monotonic()
        interval = EARLY_SECONDS if now - self._started < EARLY_PERIOD else LATER_SECONDS
        full = self._open.writer.warc_bytes >= MAX_BYTES or self._open.rows >= MAX_ROWS
        if full or (now - self._last_cut >= interval and not self.sending):
            self.cut()

    def cut(self) -> None:
        """Closes the open segment for sending, unless it is empty."""
        if self._open.rows or self._open.writer.warc_bytes:
            self._last_cut = monotonic()
            self._waiting += 1
            self._closed.put_nowait(self._open)
            self._open = _Segment(SegmentWriter(self.scratch))

    async def flush(self) -> None:
        """Waits until everything recorded so far is committed."""
        self.cut()
        await self._closed.join()

    async def send_forever(self) -> None:
        while True:
            segment = await self._closed.get()
            writer = segment.writer
            layout = writer.close()
            has_page = any(it.page and it.page.is_archived for it in segment.settled)
            stored = layout if layout.warc_bytes or has_page else None
            commit = Commit(writer.id, stored, segment.settled, segment.sightings, segment.log)
            commit.carried_bytes = writer.carried_bytes
            receipt = await self._api.store(writer, commit)
            writer.delete()
            self.committed_bytes += layout.warc_bytes - writer.carried_bytes
            self._waiting -= 1
            await self._on_committed(segment.settled, receipt.freed)
            self._closed.task_done()

    def _count_bytes(self, count: int) -> None:
        self.recorded_bytes += count


def _page_row(settled: Settled, page: PageRecord, text: str) -> dict[str, Any]:
    """Describes a page as a WACZ's page lists do."""
    row = {
        "id": page.id,
        "url": page.url,
        "ts": iso_millis(page.ts),
        "title": page.title,
        "loadState": page.load_state,
        "mime": page.mime,
        "status": page.status,
        "depth": settled.entry.depth,
        "size": page.size,
        "lane": page.lane,
        "seed": settled.entry.is_seed or None,
        "failed": settled.outcome == "failed" or None,
        "text": text or None,
    }
    return {name: value for name, value in row.items() if value is not None}
