"""Turns a run's segments into WACZ files: pack, record and charge, and only then delete."""

from typing import Any
from uuid import uuid4

from crawlyard.actions.pack_segments import pack_segments
from crawlyard.actions.platform import Platform
from crawlyard.archive.wacz import Description
from crawlyard.clock import now
from crawlyard.domain.items.files import WaczFile, file_name
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.storage import object_keys


async def seal_one(platform: Platform, run: Run) -> Run | None:
    """Seals the oldest unsealed segments. None if there were none, or the run has moved on."""
    segments, size = await _next_batch(platform, run)
    item = await platform.items.find(run.org_id, run.item_id)
    if item is None or not any(segment.layout for segment in segments):
        return None
    first, last = segments[0].sequence, segments[-1].sequence
    file_id, created = uuid4(), now()
    taken = {file.name for file in await platform.files.of_item(run.org_id, run.item_id)}
    name = file_name(run.filename_template, run.id, created, taken)
    key = object_keys.file(run.org_id, run.item_id, file_id, name)
    description = Description(name.removesuffix(".wacz"), created, manifest_of(item))
    # The controller's own lines carry the sequence of the commit that would come next.
    log_sequences = (first, last + 1 if run.closed and last == run.sequence else last)
    fixity = await pack_segments(platform, run, segments, log_sequences, description, key)
    file = WaczFile(
        id=file_id,
        org_id=run.org_id,
        item_id=run.item_id,
        run_id=run.id,
        name=name,
        key=key,
        size=fixity.size,
        sha256=fixity.sha256,
        crc=fixity.crc,
        created=created,
        first_sequence=first,
        last_sequence=last,
    )
    sealed = await platform.transaction(lambda: _record(platform, run, file, size))
    spent = [key for segment in segments for key in segment.part_keys()] if sealed else [key]
    await platform.objects.delete(spent)
    return sealed


def manifest_of(item: Item) -> dict[str, Any]:
    described = {"title": item.name or item.first_seed, "description": item.description}
    return {name: value for name, value in described.items() if value}


async def _next_batch(platform: Platform, run: Run) -> tuple[list[Segment], int]:
    segments: list[Segment] = []
    size = 0
    async for segment in platform.segments.unsealed(run):
        if size >= platform.settings.wacz_bytes and segment.layout:
            break
        segments.append(segment)
        size += segment.layout.warc_bytes if segment.layout else 0
    return segments, size


async def _record(platform: Platform, run: Run, file: WaczFile, size: int) -> Run | None:
    sealed = await platform.runs.advance_seal(run, file.first_sequence, file.last_sequence, size)
    if sealed:
        await platform.files.add(file)
        await platform.items.count(
            run.org_id, run.item_id, {"file_size": file.size, "file_count": 1}
        )
        await platform.orgs.charge_crawl_bytes(run.org_id, file.size)
        if run.workflow_id:
            await platform.workflows.count(run.org_id, run.workflow_id, total_size=file.size)
    return sealed
