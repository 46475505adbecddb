"""Packs committed segments into a WACZ, streaming from the bucket to the bucket."""

import asyncio
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from typing import Any
from uuid import UUID

from crawlyard.archive.segment import PART_BYTES
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.clock import now
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.settings import Settings
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import Fixity, ObjectStore


@dataclass
class SegmentPacker:
    _settings: Settings
    _log: LogStore
    _objects: ObjectStore
    _storages: Storages

    async def pack_segments(
        self,
        item: Item,
        run: Run,
        segments: Sequence[Segment],
        *,
        file_id: UUID,
        name: str,
        key: str,
        marks: dict[str, Any],
        extras: Mapping[str, Iterable[bytes]] | None = None,
    ) -> WaczFile:
        first, last, created = segments[0].sequence, segments[-1].sequence, now()
        description = Description(
            name.removesuffix(".wacz"), created, {**manifest_of(item), **marks}
        )
        # The controller's own lines carry the sequence of the commit that would come next.
        log_sequences = (first, last + 1 if run.closed and last == run.sequence else last)
        location = self._storages.for_writing(run.org_id, key)
        fixity = await self._write(run, segments, log_sequences, description, location, extras)
        return WaczFile(
            id=file_id,
            org_id=run.org_id,
            item_id=run.item_id,
            run_id=run.id,
            name=name,
            location=location,
            size=fixity.size,
            sha256=fixity.sha256,
            crc=fixity.crc,
            created=created,
            first_sequence=first,
            last_sequence=last,
            marked_partial=bool(marks),
        )

    async def _write(
        self,
        run: Run,
        segments: Sequence[Segment],
        log_sequences: tuple[int, int],
        description: Description,
        location: Location,
        extras: Mapping[str, Iterable[bytes]] | None,
    ) -> Fixity:
        stored = [
            StoredSegment(
                it.layout,
                partial(read_segment, self._objects, it.part_keys()),
                set(it.dropped_pages),
            )
            for it in segments
            if it.layout
        ]
        scratch = self._settings.scratch_dir
        abandoned = threading.Event()
        with TemporaryFile(dir=scratch) as log:
            async for lines in self._log.read(run.org_id, run.item_id, sequences=log_sequences):
                log.write(lines)
            log.seek(0)
            chunks = _until(abandoned, pack(stored, log, description, scratch, extras))
            size = sum(it.layout.total_bytes for it in stored)
            write = partial(self._storages.of(location).write, location.key, chunks, size)
            writing = asyncio.ensure_future(asyncio.to_thread(write))
            try:
                return await asyncio.shield(writing)
            except asyncio.CancelledError:
                # Wait for the thread, so that no object appears after its owner has cleaned up.
                abandoned.set()
                await asyncio.gather(writing, return_exceptions=True)
                raise


def manifest_of(item: Item) -> dict[str, Any]:
    described = {"title": item.name or item.first_seed, "description": item.description}
    return {name: value for name, value in described.items() if value}


def partial_manifest(state: State) -> dict[str, Any]:
    """What an archive says when its crawl has not succeeded, or not yet."""
    return {} if state in SUCCESSFUL else {"partial": True, "partialReason": state.value}


def read_segment(
    objects: ObjectStore, keys: Sequence[str], start: int, stop: int
) -> Iterator[bytes]:
    for number, key in enumerate(keys):
        offset = number * PART_BYTES
        yield from objects.read(key, max(start - offset, 0), min(stop - offset, PART_BYTES))


def _until(abandoned: threading.Event, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if abandoned.is_set():
            raise InterruptedError
        yield chunk
