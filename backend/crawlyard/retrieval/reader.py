"""Turns a reference into a record, wherever that lies at the moment.

An address leads straight to its bytes: in the segment, or after sealing in the file whose row
has the segment's shift. Uploads, and captures by the first release, have no addresses. They are
looked up in the index that each file and each segment carries.
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing, closing
from itertools import filterfalse
from typing import TypeVar
from uuid import UUID

from crawlyard.archive.lookup import MAX_PAYLOAD_BYTES, Capture, Sink
from crawlyard.archive.untrusted import BadArchive
from crawlyard.content.frames import MAX_FRAME_BYTES
from crawlyard.content.html import Source
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.pages.page import Page
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.retrieval.archives import Archive, ArchiveRow, StoredArchives
from crawlyard.retrieval.frames import MAX_REDIRECTS, redirect_of, shown_by
from crawlyard.retrieval.references import Reference, file_listing, framed
from crawlyard.retrieval.texts import PageText, page_texts
from crawlyard.storage.objects import ObjectMissing

OPEN_ARCHIVES = 4
Found = TypeVar("Found")
OnUnreadable = Callable[[ArchiveRow, Exception], Awaitable[None]]
"""Is told of an archive that may hold a record that was not found. It raises if that is damage."""


class CaptureReader:
    """Keeps what it has opened until it is closed, so that pages in order are cheap to read."""

    def __init__(
        self,
        files: FileStore,
        segments: SegmentStore,
        archives: StoredArchives,
        on_unreadable: OnUnreadable,
    ) -> None:
        self._files = files
        self._segments = segments
        self._archives = archives
        self._on_unreadable = on_unreadable
        self._turn = asyncio.Lock()
        self._known_files: dict[tuple[UUID, str], list[WaczFile]] = {}
        self._last_segment: Segment | None = None
        self._open: dict[UUID | str, Archive] = {}
        self._unreadable: list[tuple[ArchiveRow, Exception]] = []

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    async def read(
        self, reference: Reference | None, max_bytes: int, sink: Sink | None = None
    ) -> Capture | None:
        """Reads a record, and follows a revisit into any archive of the same item."""
        if reference is None:
            return None
        wanted = reference

        async def attempt(files: list[WaczFile]) -> Capture | None:
            capture = await self._record(wanted, files, max_bytes, sink)
            if capture is None or capture.revisit is None:
                return capture
            async with aclosing(self._holders(wanted, files, in_any_file=True)) as rows:
                async for row in rows:
                    if whole := await self._try(
                        row, lambda it: it.complete(capture, max_bytes, sink)
                    ):
                        return whole
            return None

        return await self._despite_sealing(wanted.org_id, wanted.item_id, attempt)

    async def content(self, reference: Reference | None) -> bytes | None:
        """Reads a payload that is of no use unless it is whole, such as a screenshot."""
        capture = await self.read(reference, MAX_PAYLOAD_BYTES)
        return capture.payload if capture and capture.is_whole else None

    async def frames(self, page: Page, urls: Sequence[str]) -> list[Source | None]:
        """Reads what these frames of a page showed, through their redirects."""
        found = []
        for first in urls:
            url: str | None = first
            for _ in range(MAX_REDIRECTS + 1):
                if url:
                    reference = framed(page, url, is_known=first in page.frames)
                    url = redirect_of(capture := await self.read(reference, MAX_FRAME_BYTES))
            found.append(shown_by(capture))
        return found

    async def text(self, page: Page) -> PageText | None:
        """Reads a page's title and text from the page list that names it."""

        async def attempt(files: list[WaczFile]) -> PageText | None:
            row = file_listing(page, files) or await self._segments.of_commit(
                page.org_id, page.run_id or page.item_id, page.sequence
            )
            if row is None:
                return None

            def look(_: Archive) -> PageText | None:
                with closing(page_texts(self._archives, row, files, page.url)) as texts:
                    return next(texts, None)

            return await self._try(row, look)

        if page.is_error:
            return None
        return await self._despite_sealing(page.org_id, page.item_id, attempt)

    async def _despite_sealing(
        self,
        org_id: UUID,
        item_id: str,
        attempt: Callable[[list[WaczFile]], Awaitable[Found | None]],
    ) -> Found | None:
        """Repeats a fruitless attempt for as long as the item has gained files meanwhile.

        A seal records its file before it deletes its segments, so one of them has the record.
        """
        async with self._turn:
            item = org_id, item_id
            if item not in self._known_files:
                self._known_files[item] = await self._files.of_item(*item)
            while True:
                self._unreadable, files = [], self._known_files[item]
                if (found := await attempt(files)) is not None:
                    return found
                self._known_files[item] = await self._files.of_item(*item)
                if {it.id for it in self._known_files[item]} <= {it.id for it in files}:
                    break
            for row, error in self._unreadable:
                await self._on_unreadable(row, error)
            return None

    async def _record(
        self, reference: Reference, files: list[WaczFile], max_bytes: int, sink: Sink | None
    ) -> Capture | None:
        urls, address = reference.urls, reference.address
        if address and (row := await self._holder_of(reference.org_id, address.segment, files)):
            return await self._try(row, lambda it: it.at(address, urls[0], max_bytes, sink))
        near, source = reference.near, reference.made_from
        digest = address.digest if address else reference.digest
        async with aclosing(self._holders(reference, files)) as rows:
            async for row in rows:
                found = await self._try(
                    row, lambda it: it.find(urls, near, max_bytes, sink, digest)
                )
                if found:
                    return found
                has_source = await self._try(
                    row, lambda it: bool(source and it.lists(source, near))
                )
                if has_source:
                    break
        return None

    async def _holder_of(
        self, org_id: UUID, segment_id: str, files: list[WaczFile]
    ) -> ArchiveRow | None:
        """Finds the archive in which a segment's addresses are valid."""
        if file := next((it for it in files if segment_id in it.shifts), None):
            return file
        segment = self._last_segment
        if segment is None or (segment.org_id, segment.id) != (org_id, segment_id):
            segment = self._last_segment = await self._segments.stored(org_id, segment_id)
        if segment and any(it.has_commit(segment.run_id, segment.sequence) for it in files):
            return None  # It is sealed, in a file with too many segments to keep their shifts.
        return segment

    async def _holders(
        self, reference: Reference, files: list[WaczFile], *, in_any_file: bool = False
    ) -> AsyncGenerator[ArchiveRow]:
        """Yields the archives whose indexes may list a record, the newest first."""
        address = reference.address
        # Our own revisits lie right after their originals.
        if address and (row := await self._holder_of(reference.org_id, address.segment, files)):
            yield row
        if (run_id := reference.run_id) and (sequence := reference.sequence):
            sealed = max((it.last_sequence for it in files if it.run_id == run_id), default=0)
            async for segment in self._segments.newest_first(
                reference.org_id, run_id, after=sealed, up_to=sequence
            ):
                yield segment
        for file in filter(reference.may_be_in, reversed(files)):
            yield file
        for file in filterfalse(reference.may_be_in, reversed(files)) if in_any_file else ():
            yield file

    async def _try(self, row: ArchiveRow, look: Callable[[Archive], Found | None]) -> Found | None:
        """Looks into one archive. A failure is only noted, since another may have the record."""
        archive = self._open.pop(row.id) if row.id in self._open else self._archives.open(row)
        self._open[row.id] = archive  # The most recently used comes last.
        if len(self._open) > OPEN_ARCHIVES:
            self._open.pop(next(iter(self._open))).close()
        try:
            return await asyncio.to_thread(look, archive)
        except (ObjectMissing, BadArchive) as error:
            self._unreadable.append((row, error))
            return None
