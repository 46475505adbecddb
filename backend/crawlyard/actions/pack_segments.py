"""Packs committed segments into a WACZ, streaming from the bucket to the bucket."""

import asyncio
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from tempfile import TemporaryFile

from crawlyard.actions.platform import Platform
from crawlyard.archive.segment import PART_BYTES
from crawlyard.archive.wacz import Description, StoredSegment, pack
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.storage.objects import Fixity, ObjectStore


async def pack_segments(
    platform: Platform,
    run: Run,
    segments: Sequence[Segment],
    log_sequences: tuple[int, int],
    description: Description,
    key: str,
) -> Fixity:
    stored = [
        StoredSegment(
            it.layout, partial(_read, platform.objects, it.part_keys()), set(it.dropped_pages)
        )
        for it in segments
        if it.layout
    ]
    scratch = platform.settings.scratch_dir
    abandoned = threading.Event()
    with TemporaryFile(dir=scratch) as log:
        async for lines in platform.log.read(run.org_id, run.item_id, sequences=log_sequences):
            log.write(lines)
        log.seek(0)
        chunks = _until(abandoned, pack(stored, log, description, scratch))
        writing = asyncio.ensure_future(asyncio.to_thread(platform.objects.write, key, chunks))
        try:
            return await asyncio.shield(writing)
        except asyncio.CancelledError:
            # Wait for the thread, so that no object appears after its owner has cleaned up.
            abandoned.set()
            await asyncio.gather(writing, return_exceptions=True)
            raise


def _read(objects: ObjectStore, keys: Sequence[str], start: int, stop: int) -> Iterator[bytes]:
    for number, key in enumerate(keys):
        offset = number * PART_BYTES
        yield from objects.read(key, max(start - offset, 0), min(stop - offset, PART_BYTES))


def _until(abandoned: threading.Event, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        if abandoned.is_set():
            raise InterruptedError
        yield chunk
