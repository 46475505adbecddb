"""Packs committed segments into a WACZ, streaming from the bucket to the bucket."""

import asyncio
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from typing import Any
from uuid import UUID

from crawlyard.actions.runs.kind import RunKinds
from crawlyard.archive.outdone_lines import without_outdone
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.clock import now
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.settings import Settings
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import Fixity

MAX_SHIFTS = 5000
"""Keeps a file's row small. The records of a file with more segments are found by its index."""


@dataclass
class SegmentPacker:
    _settings: Settings
    _log: LogStore
    _storages: Storages
    _archives: StoredArchives
    _kinds: RunKinds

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
        """Writes the next unsealed segments, if any, to `key` as one WACZ.

        Returns its row, not yet stored.
        """
        first, created = run.sealed_sequence + 1, now()
        last = segments[-1].sequence if segments else run.sealed_sequence
        description = Description(
            name.removesuffix(".wacz"), created, {**manifest_of(item), **marks}
        )
        # The controller's own lines carry the sequence of the commit that would come next.
        log_sequences = (first, last + 1 if run.closed and last == run.sequence else last)
        location = Location(self._storages.for_writing(run.org_id), key)
        fixity, shifts = await self._write(
            run, segments, log_sequences, description, location, extras
        )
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
            shifts=shifts if len(shifts) <= MAX_SHIFTS else {},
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
    ) -> tuple[Fixity, dict[str, int]]:
        """Writes the WACZ, and returns what was written and each segment's shift in it."""
        stored = [
            StoredSegment(
                it.layout,
                partial(self._archives.read, it),
                set(it.dropped_pages),
            )
            for it in segments
            if it.layout
        ]
        scratch = self._settings.scratch_dir
        withheld = await self._kinds.of(run).withheld_urls(run)
        index_filter = partial(without_outdone, withheld=withheld)
        abandoned = threading.Event()
        with TemporaryFile(dir=scratch) as log:
            async for lines in self._log.read(run.org_id, run.item_id, sequences=log_sequences):
                log.write(lines)
            log.seek(0)
            packed = pack(stored, log, description, scratch, extras, index_filter)
            shifts = dict(zip((it.id for it in segments if it.layout), packed.shifts, strict=True))
            size = sum(it.layout.total_bytes for it in stored)
            chunks = _until(abandoned, packed)
            write = partial(self._storages.of(location).write, location.key, chunks, size)
            writing = asyncio.ensure_future(asyncio.to_thread(write))
            try:
                return await asyncio.shield(writing), shifts
            except asyncio.CancelledError:
                # Wait for the thread, so that no object appears after its owner has cleaned up.
                abandoned.set()
                await asyncio.gather(writing, return_exceptions=True)
                raise


def manifest_of(item: Item) -> dict[str, Any]:
    """Gives the title and the description that a WACZ of this item carries."""
    described = {"title": item.name or item.first_seed, "description": item.description}
    return {name: value for name, value in described.items() if value}


def partial_manifest(state: State) -> dict[str, Any]:
    """Gives the marks that a WACZ carries when its crawl has not succeeded, or not yet."""
    return {} if state in SUCCESSFUL else {"partial": True, "partialReason": state.value}


def _until(abandoned: threading.Event, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if abandoned.is_set():
            raise InterruptedError
        yield chunk
