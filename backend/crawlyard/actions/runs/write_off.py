"""Gives up on segments that object storage has lost or damaged, so that the rest can be sealed."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.mend_item import crawl_run
from crawlyard.actions.runs.pack_segments import read_segment
from crawlyard.archive.segment import is_intact
from crawlyard.domain.runs.bookkeeping import LOST, LedgerRow
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.segments import Segment
from crawlyard.errors import FileDamaged
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.states import FAILED, State

RUN_DAMAGED = (
    "Object storage lost or damaged some captures before they were sealed. The others are kept, "
    "and the lost ones count as failed."
)


async def write_off_damage(platform: Platform, run: Run, segments: Sequence[Segment]) -> Run | None:
    """None if all are whole, or are gone only because another controller has sealed them."""
    written_off = None
    for segment in segments:
        if not await _is_whole(platform, segment):
            written_off = await platform.transaction(partial(_write_off, platform, run, segment))
    return written_off


async def check_segments(platform: Platform, segments: Sequence[Segment]) -> None:
    """For a reader that has failed. If one is damaged, it ends their run and raises FileDamaged.

    The controller then writes it off, so that nothing changes under its sealing.
    """
    for segment in segments:
        if await _is_whole(platform, segment):
            continue
        run = await platform.runs.find(segment.org_id, segment.run_id)
        if run and run.active and run.sealed_sequence < segment.sequence:
            await platform.runs.request_ending(run, Ending(state=State.FAILED, reason=RUN_DAMAGED))
            raise FileDamaged(
                f"The segment {segment.id} of {run.id} is lost or damaged in object storage. "
                "The run is ending, and keeps its other captures."
            )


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
    # The rows for the WACZ's page lists were in it. Other URLs are found once the run is closed.
    urls = await platform.captures.urls_of_commit(run.org_id, run.item_id, segment.sequence)
    await fail_as_lost(platform, run, urls)
    details = {"commit": segment.sequence, "pages": len(urls), "size": size}
    line = LogLine("error", "storage", "A segment is lost or damaged in object storage", details)
    await platform.log.add(run.org_id, run.item_id, run.sequence + 1, [line])
    ending = run.ending
    if ending is None or ending.state not in FAILED:
        ending = Ending(state=State.FAILED, reason=RUN_DAMAGED)
    return await platform.runs.update(run, ending=ending, has_unlisted_losses=True)


async def fail_as_lost(platform: Platform, run: Run, keys: Sequence[str]) -> None:
    """Fails rows of the ledger, so that the report names them and a patch can fetch them again.

    `run` must come from a write in the same transaction.
    """
    rows = await _fail_rows(platform, run, keys)
    page_ids = {row.entry.url: row.page_id for row in rows if row.page_id}
    await platform.runs.count(run, {"archived": -len(page_ids)})
    if run.subject_id:
        ids = [UUID(it) for it in page_ids.values()]
        await platform.scores.drop_of_pages(run.org_id, run.subject_id, run.id, ids)
        counts = dict.fromkeys(("stats.done", "page_count"), -len(ids))
        await platform.items.count(run.org_id, run.item_id, counts)
        return
    page_urls = await _fail_pages(platform, run, page_ids)
    if run.kind == "patch":
        others = [row.entry.key for row in rows if not row.page_id]
        crawl = await crawl_run(platform, run.org_id, run.item_id)
        await _fail_rows(platform, crawl, [*page_urls, *others])


async def _fail_rows(platform: Platform, run: Run, keys: Sequence[str]) -> list[LedgerRow]:
    """Returns those that it changed."""
    failed = {
        key: replace(row, outcome="failed", reason=LOST, served=None)
        for key, row in (await platform.ledger.find(run, keys)).items()
        if row.outcome == "captured" or row.served
    }
    await platform.ledger.write(run, {}, failed)
    return list(failed.values())


async def _fail_pages(platform: Platform, run: Run, page_ids: dict[str, str]) -> list[str]:
    """Takes the ids by URL. Returns the URLs of those for which the item had this run's capture."""
    lost = await platform.captures.lose(
        run.org_id, run.item_id, list(page_ids), run.first_sequence, LOST
    )
    by_commit = defaultdict(list)
    for page in lost:
        by_commit[page["sequence"]].append(page_ids[page["url"]])
    for sequence, ids in by_commit.items():
        await platform.segments.drop_pages(run, sequence, ids)
    counts = {"error_page_count": len(lost), "file_page_count": -sum(it["is_file"] for it in lost)}
    await platform.items.count(run.org_id, run.item_id, counts)
    return [page["url"] for page in lost]
