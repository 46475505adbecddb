"""Reads what was recorded about one page: from its WACZ, or from a segment until that is sealed."""

import asyncio
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import UUID

import orjson

from crawlyard.actions.pack_segments import read_segment
from crawlyard.actions.platform import Platform
from crawlyard.actions.stored_captures import open_captures
from crawlyard.archive.lookup import MAX_PAYLOAD_BYTES
from crawlyard.archive.records import read_records
from crawlyard.archive.segment import read_lines
from crawlyard.archive.untrusted import BadArchive, inflated
from crawlyard.capture.browser.lane import record_name
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.pages.page import Page
from crawlyard.domain.runs.segments import Segment
from crawlyard.storage.objects import ObjectMissing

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


async def page_record(platform: Platform, place: Place, kind: str, url: str) -> bytes | None:
    # Other crawlers put the URL into the name as it is.
    names = list(dict.fromkeys([record_name(kind, url), f"urn:{kind}:{url}"]))
    files = await _files(platform, place)
    if place.sequence is not None and not place.file_id:
        sealed = max((it.last_sequence for it in files), default=0)
        if sealed < place.sequence:
            first = max(sealed + 1, place.sequence - LOOK_BACK)
            segments = await platform.segments.back_from(
                place.org_id, place.run_id, place.sequence, first
            )
            found = await asyncio.to_thread(_in_segments, platform, segments, names)
            if found is not None:
                return found
            files = await _files(platform, place)  # They may have been sealed meanwhile.
    return await asyncio.to_thread(_in_files, platform, files, names, place.near)


async def _files(platform: Platform, place: Place) -> list[WaczFile]:
    """The newest first."""
    files = await platform.files.of_item(place.org_id, place.item_id)
    return [it for it in reversed(files) if place.may_be_in(it)]


def _in_files(
    platform: Platform, files: Sequence[WaczFile], names: Sequence[str], near: datetime | None
) -> bytes | None:
    for file in files:
        with suppress(ObjectMissing, BadArchive), open_captures(platform, file) as captures:
            for name in names:
                if (capture := captures.find(name, near)) and capture.is_whole:
                    return capture.payload
    return None


def _in_segments(
    platform: Platform, segments: Sequence[Segment], names: Sequence[str]
) -> bytes | None:
    for segment in segments:
        with suppress(ObjectMissing, BadArchive):
            if (found := _in_segment(platform, segment, names)) is not None:
                return found
    return None


def _in_segment(platform: Platform, segment: Segment, names: Sequence[str]) -> bytes | None:
    """Two ranged reads: the segment's index, then the record."""
    if not (layout := segment.layout):
        return None
    read = partial(read_segment, platform.objects, segment.part_keys())
    index = read_lines(read(layout.warc_bytes, layout.warc_bytes + layout.index_bytes))
    entry = next((it for it in map(orjson.loads, index) if it["url"] in names), None)
    if entry is None or entry["length"] > MAX_PAYLOAD_BYTES:
        return None
    stored = b"".join(read(entry["offset"], entry["offset"] + entry["length"]))
    record = next(read_records(inflated(io.BytesIO(stored))), None)
    return record.read(record.length) if record and record.length <= MAX_PAYLOAD_BYTES else None
