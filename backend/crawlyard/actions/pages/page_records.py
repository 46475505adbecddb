"""Reads what was recorded about pages: from their WACZ, or from a segment until that is sealed."""

import asyncio
import io
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from typing import IO
from uuid import UUID

import orjson

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.pages.stored_captures import READ_AHEAD_BYTES, StoredCaptures
from crawlyard.actions.runs.pack_segments import read_segment
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.archive.cdxj import IndexEntry, timestamp17
from crawlyard.archive.lookup import MAX_PAYLOAD_BYTES, Capture, Captures, Sink, read_capture
from crawlyard.archive.segment import SegmentLayout, read_lines
from crawlyard.archive.untrusted import BadArchive, RangeReader, reading, window
from crawlyard.capture.browser.lane import record_name
from crawlyard.content.compression import decompress
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.pages.page import Page
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.errors import FileDamaged, NotFound
from crawlyard.storage.objects import ObjectMissing, ObjectStore
from crawlyard.urls.parse import without_fragment

OPEN_SEGMENTS = 4
LOOK_BACK = 16
"""In commits. A worker may cut a segment between a page's records and its row."""


@dataclass(frozen=True)
class Place:
    """Where a page's records lie: in one file, near one commit, or else anywhere in the run."""

    org_id: UUID
    item_id: str
    run_id: str
    sequence: int | None
    file_id: UUID | None = None
    near: datetime | None = None

    @classmethod
    def of_capture(cls, page: Page) -> "Place":
        run_id = page.run_id or page.item_id
        return cls(page.org_id, page.item_id, run_id, page.sequence, page.file_id, page.ts)

    @classmethod
    def of_replay(cls, page: Page, qa_run_id: str) -> "Place":
        return cls(page.org_id, qa_run_id, qa_run_id, page.qa[qa_run_id].sequence)

    def may_be_in(self, file: WaczFile) -> bool:
        if self.file_id:
            return file.id == self.file_id
        return file.run_id == self.run_id and (
            self.sequence is None
            or file.first_sequence <= self.sequence <= file.last_sequence + LOOK_BACK
        )


@dataclass(frozen=True)
class _Sought:
    names: Sequence[str]
    most: int
    sink: Sink | None = None


class RecordFinder:
    """For one item. It keeps what it has opened, so that pages in order are cheap to read."""

    def __init__(
        self,
        files: FileStore,
        objects: ObjectStore,
        segments: SegmentStore,
        file_damage: FileDamage,
        stored_captures: StoredCaptures,
        write_offs: WriteOffs,
    ) -> None:
        self._file_store = files
        self._objects = objects
        self._segment_store = segments
        self._file_damage = file_damage
        self._stored_captures = stored_captures
        self._write_offs = write_offs
        self._turn = asyncio.Lock()
        self._files: list[WaczFile] | None = None
        self._segments: tuple[tuple[str, int], list[Segment]] | None = None
        self._open_segment = lru_cache(OPEN_SEGMENTS)(self._read_index)
        self._open_file: tuple[UUID, Captures] | None = None
        self._closing = ExitStack()

    def close(self) -> None:
        self._closing.close()
        self._open_segment.cache_clear()

    async def made(self, place: Place, kind: str, url: str) -> bytes | None:
        """What a browser made of the page."""
        # Other crawlers put the URL into the name as it is.
        names = list(dict.fromkeys([record_name(kind, url), f"urn:{kind}:{url}"]))
        found = await self._find(place, _Sought(names, MAX_PAYLOAD_BYTES))
        return found.payload if found and found.is_whole else None

    async def served(
        self, place: Place, url: str, max_bytes: int, sink: Sink | None = None
    ) -> Capture | None:
        return await self._find(place, _Sought([without_fragment(url)], max_bytes, sink))

    async def _find(self, place: Place, sought: _Sought) -> Capture | None:
        async with self._turn:
            if self._files is None:
                self._files = await self._file_store.of_item(place.org_id, place.item_id)
            unread: list[Segment] = []
            if (segments := await self._unsealed(place, self._files)) is not None:
                search = partial(self._in_segments, segments, place, sought, unread)
                if found := await asyncio.to_thread(search):
                    return found
                # They may have been sealed meanwhile.
                self._files = await self._file_store.of_item(place.org_id, place.item_id)
            files = [it for it in reversed(self._files) if place.may_be_in(it)]
            if found := await self._in_files(files, place, sought):
                return found
            await self._write_offs.check_segments(unread)
            return None

    async def _unsealed(self, place: Place, files: Sequence[WaczFile]) -> list[Segment] | None:
        sealed = max((it.last_sequence for it in files if place.may_be_in(it)), default=0)
        if place.sequence is None or place.file_id or place.sequence <= sealed:
            return None
        commit = (place.run_id, place.sequence)
        if self._segments is None or self._segments[0] != commit:
            first = max(sealed + 1, place.sequence - LOOK_BACK)
            self._segments = (
                commit,
                await self._segment_store.back_from(place.org_id, *commit, first),
            )
        return self._segments[1]

    async def _in_files(
        self, files: Sequence[WaczFile], place: Place, sought: _Sought
    ) -> Capture | None:
        """Raises FileDamaged only if no other file has the record."""
        damage = None
        for file in files:
            try:
                async with self._file_damage.naming_damage(file):
                    if found := await asyncio.to_thread(self._in_file, file, place, sought):
                        return found
            except FileDamaged as error:
                damage = damage or error
            except (NotFound, BadArchive):
                pass  # It was deleted meanwhile, or uploaded with a bad record.
        if damage:
            raise damage
        return None

    def _in_file(self, file: WaczFile, place: Place, sought: _Sought) -> Capture | None:
        if self._open_file is None or self._open_file[0] != file.id:
            self._closing.close()
            self._open_file = None
            captures = self._closing.enter_context(self._stored_captures.open_captures(file))
            self._open_file = file.id, captures
        for name in sought.names:
            if found := self._open_file[1].find(name, place.near, sought.most, sought.sink):
                return found
        return None

    def _in_segments(
        self, segments: Sequence[Segment], place: Place, sought: _Sought, unread: list[Segment]
    ) -> Capture | None:
        """Adds to `unread` those that are gone or damaged."""
        wanted = place.near and timestamp17(place.near)
        for segment in segments:
            if segment.layout is None:
                continue
            try:
                with reading():
                    warc, index = self._open_segment(tuple(segment.part_keys()), segment.layout)
                    if entries := [it for name in sought.names for it in index.get(name, ())]:
                        entry = next((it for it in entries if it["ts"] == wanted), entries[-1])
                        stored = window(warc, entry["offset"], entry["length"])
                        url = entry["url"]
                        return read_capture(stored, url, decompress, sought.most, sought.sink)[0]
            except (ObjectMissing, BadArchive, ValueError):
                unread.append(segment)
        return None

    def _read_index(
        self, keys: Sequence[str], layout: SegmentLayout
    ) -> tuple[IO[bytes], dict[str, list[IndexEntry]]]:
        read = partial(read_segment, self._objects, keys)
        index = defaultdict(list)
        for line in read_lines(read(layout.warc_bytes, layout.warc_bytes + layout.index_bytes)):
            if "method" not in (entry := orjson.loads(line)):
                index[entry["url"]].append(entry)
        warc = RangeReader(lambda at, count: b"".join(read(at, at + count)), layout.warc_bytes)
        return io.BufferedReader(warc, READ_AHEAD_BYTES), index


@dataclass
class PageRecords:
    _files: FileStore
    _objects: ObjectStore
    _segments: SegmentStore
    _file_damage: FileDamage
    _stored_captures: StoredCaptures
    _write_offs: WriteOffs

    async def page_record(self, place: Place, kind: str, url: str) -> bytes | None:
        with closing(
            RecordFinder(
                self._files,
                self._objects,
                self._segments,
                self._file_damage,
                self._stored_captures,
                self._write_offs,
            )
        ) as finder:
            return await finder.made(place, kind, url)
