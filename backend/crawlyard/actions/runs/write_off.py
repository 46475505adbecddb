"""Gives up on segments that object storage has lost or damaged, so that the rest can be sealed."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.mend_item import crawl_run
from crawlyard.actions.runs.pack_segments import read_segment
from crawlyard.archive.segment import is_intact
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.states import FAILED, State

PAGE_LOST = "Lost in object storage"
RUN_DAMAGED = (
    "Object storage lost or damaged some captures before they were sealed. The others are kept, "
    "but may lack files that pages share."
)


async def write_off_damage(platform: Platform, run: Run, segments: Sequence[Segment]) -> Run | None:
    """None if all are whole, or are gone only because another controller has sealed them."""
    written_off = None
    for segment in segments:
        if not await _is_whole(platform, segment):
            written_off = await platform.transaction(partial(_write_off, platform, run, segment))
    return written_off


async def _is_whole(platform: Platform, segment: Segment) -> bool:
    if segment.layout is None:
        return True
    keys = segment.part_keys()
    if [await platform.objects.listed_size(key) for key in keys] != segment.layout.part_sizes():
        return False
    read = partial(read_segment, platform.objects, keys)
    return await asyncio.to_thread(is_intact, segment.layout, read)


async def _write_off(platform: Platform, seen: Run, segment: Segment) -> Run | None:
    assert segment.layout is not None
    run = await platform.runs.lock(seen.org_id, seen.id)
    if run is None or run.sealed_sequence >= segment.sequence:
        return None
    if not await platform.segments.empty(segment):
        return run
    size = segment.layout.warc_bytes
    await platform.runs.count(run, {"size": -size, "unsealed_size": -size})
    await platform.items.count(run.org_id, run.item_id, {"stats.size": -size})
    pages = 0 if run.subject_id else await _fail_pages(platform, run, segment)
    details = {"commit": segment.sequence, "pages": pages, "size": size}
    line = LogLine("error", "storage", "A segment is lost or damaged in object storage", details)
    await platform.log.add(run.org_id, run.item_id, run.sequence + 1, [line])
    if run.ending and run.ending.state in FAILED:
        return run
    return await platform.runs.update(run, ending=Ending(state=State.FAILED, reason=RUN_DAMAGED))


async def _fail_pages(platform: Platform, run: Run, segment: Segment) -> int:
    """So that the report names them, and a patch can fetch them again."""
    lost = await platform.captures.lose(run.org_id, run.item_id, segment.sequence, PAGE_LOST)
    files = sum(page["is_file"] for page in lost)
    counts = {"error_page_count": len(lost), "file_page_count": -files}
    await platform.items.count(run.org_id, run.item_id, counts)
    crawl = await crawl_run(platform, run.org_id, run.item_id)
    rows = await platform.ledger.find(crawl, (page["url"] for page in lost))
    failed = {
        key: replace(row, outcome="failed", reason=PAGE_LOST, served=None)
        for key, row in rows.items()
    }
    await platform.ledger.write(crawl, {}, failed)
    return len(lost)
