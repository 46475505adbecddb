"""Packs committed segments into a WACZ, streaming from the bucket to the bucket."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from typing import Any
from uuid import UUID

from crawlyard.actions.files.thinning import Thinning
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.thread_bridge import ThreadBridge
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
from crawlyard.storage.objects import Fixity, FixityMeter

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
        thinning: Thinning | None = None,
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
        fixity, stored, shifts = await self._write(
            run, segments, log_sequences, description, location, extras, thinning
        )
        file = WaczFile(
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
        if thinning:
            thinning.describe(file, stored)
        return file

    async def _write(
        self,
        run: Run,
        segments: Sequence[Segment],
        log_sequences: tuple[int, int],
        description: Description,
        location: Location,
        extras: Mapping[str, Iterable[bytes]] | None,
        thinning: Thinning | None,
    ) -> tuple[Fixity, Fixity, dict[str, int]]:
        """Writes the WACZ. Returns its fixity, that of its object, and each segment's shift."""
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
        with TemporaryFile(dir=scratch) as log:
            async for lines in self._log.read(run.org_id, run.item_id, sequences=log_sequences):
                log.write(lines)
            log.seek(0)
            offers = thinning.offers if thinning else None
            packed = pack(stored, log, description, scratch, extras, index_filter, offers)
            shifts = dict(zip((it.id for it in segments if it.layout), packed.shifts, strict=True))
            size = sum(it.layout.total_bytes for it in stored)
            bridge, meter = ThreadBridge(), FixityMeter()
            chunks = _while_wanted(bridge, packed)
            if thinning:
                chunks = thinning.thin(meter.measure(chunks), bridge)
            write = partial(self._storages.of(location).write, location.key, chunks, size)
            written = await bridge.run(write)
            return meter.fixity if thinning else written, written, shifts


def manifest_of(item: Item) -> dict[str, Any]:
    """Gives the title and the description that a WACZ of this item carries."""
    described = {"title": item.name or item.first_seed, "description": item.description}
    return {name: value for name, value in described.items() if value}


def partial_manifest(state: State) -> dict[str, Any]:
    """Gives the marks that a WACZ carries when its crawl has not succeeded, or not yet."""
    return {} if state in SUCCESSFUL else {"partial": True, "partialReason": state.value}


def _while_wanted(bridge: ThreadBridge, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        bridge.check()
        yield chunk
