"""Turns a run's segments into WACZ files: pack, record and charge, and only then delete."""

from tempfile import TemporaryFile
from uuid import uuid4

from crawlyard.actions.documents.read_in_crawls import with_reading_queued
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.lost_urls import fail_lost_urls
from crawlyard.actions.runs.pack_segments import pack_segments, partial_manifest
from crawlyard.actions.runs.report import report_members
from crawlyard.actions.runs.write_off import write_off_damage
from crawlyard.clock import now
from crawlyard.domain.items.files import WaczFile, file_name
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.storage import object_keys
from crawlyard.storage.objects import ObjectStoreError


async def seal_one(platform: Platform, run: Run) -> Run | None:
    """Seals the oldest unsealed segments. None if there were none, or the run has moved on."""
    segments, may_be_last = await _next_batch(platform, run)
    try:
        # Before the next file, which may carry the report, and after the workers' last commit.
        if run.closed and run.has_unlisted_losses:
            segments = [it async for it in platform.segments.unsealed(run)]
            return await fail_lost_urls(platform, run)
        return await _seal(platform, run, segments, may_be_last)
    except (OSError, *ObjectStoreError):
        raise  # The scratch disk's or the whole bucket's, which says nothing about the segments.
    except Exception:
        if written_off := await write_off_damage(platform, run, segments):
            return written_off
        raise


async def _seal(
    platform: Platform, run: Run, segments: list[Segment], may_be_last: bool
) -> Run | None:
    size = sum(segment.layout.warc_bytes for segment in segments if segment.layout)
    item = await platform.items.find(run.org_id, run.item_id)
    if item is None or not any(segment.layout for segment in segments):
        return None
    taken = {file.name for file in await platform.files.of_item(run.org_id, run.item_id)}
    file_id, name = uuid4(), file_name(run.filename_template, run.id, now(), taken)
    key = object_keys.file(run.org_id, run.item_id, file_id, name)
    state = run.ending.state if run.ending and not item.finished else item.state
    marks = partial_manifest(state) if run.ending or item.finished else {}
    await platform.runs.begin_seal(run, key)
    with TemporaryFile(dir=platform.settings.scratch_dir) as spool:
        reported = may_be_last and item.type == "crawl"
        extras = await report_members(platform, item, state, spool) if reported else None
        file = await pack_segments(
            platform,
            item,
            run,
            segments,
            file_id=file_id,
            name=name,
            key=key,
            marks=marks,
            extras=extras,
        )
    sealed = await platform.transaction(lambda: _record(platform, item, run, file, size))
    spent = [key for segment in segments for key in segment.part_keys()] if sealed else [key]
    await platform.objects.delete(spent)
    return sealed


async def _next_batch(platform: Platform, run: Run) -> tuple[list[Segment], bool]:
    """And whether it may make the run's last file, which is the one that carries the report."""
    segments: list[Segment] = []
    size = 0
    async for segment in platform.segments.unsealed(run):
        if size >= platform.settings.wacz_bytes and segment.layout:
            return segments, False
        segments.append(segment)
        size += segment.layout.warc_bytes if segment.layout else 0
    # A run that goes on keeps a segment back, so that its end will have a file to write.
    filled = [at for at, segment in enumerate(segments) if segment.layout]
    if not run.closed and len(filled) > 1:
        return segments[: filled[-1]], False
    return segments, True


async def _record(
    platform: Platform, item: Item, run: Run, file: WaczFile, size: int
) -> Run | None:
    sealed = await platform.runs.advance_seal(
        run, file.key, file.first_sequence, file.last_sequence, size
    )
    if sealed:
        await platform.files.add(await with_reading_queued(platform, item, file))
        await platform.items.count(
            run.org_id, run.item_id, {"file_size": file.size, "file_count": 1}
        )
        if item.type != "qa":
            await platform.orgs.charge_bytes(run.org_id, "crawls", file.size)
        if item.workflow_id:
            await platform.workflows.count(run.org_id, item.workflow_id, total_size=file.size)
    return sealed
