"""Everything that an item holds right now, as WACZ files: those sealed, and one for the rest."""

from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.pack_segments import pack_segments, partial_manifest
from crawlyard.actions.runs.write_off import check_segments
from crawlyard.clock import after
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.runs.run import Run
from crawlyard.errors import Unavailable
from crawlyard.storage import object_keys
from crawlyard.storage.objects import ObjectMissing

KEEP_SECONDS = 12 * 3600
REUSE_SECONDS = KEEP_SECONDS // 2
MAX_PER_ITEM = 10


@dataclass(frozen=True)
class Holdings:
    item: Item
    files: list[WaczFile]
    snapshot_id: UUID | None = None


async def holdings(platform: Platform, org_id: UUID, item_id: str) -> Holdings:
    for _ in range(5):
        try:
            return await _holdings(platform, org_id, item_id)
        except ObjectMissing:
            continue  # Sealing took the segments meanwhile, so they are in a file now.
    raise Unavailable("snapshot_unavailable", "The crawl is being sealed; try again.")


async def expire_snapshot(
    platform: Platform, org_id: UUID, item_id: str, snapshot_id: UUID
) -> None:
    await platform.snapshots.delete(org_id, snapshot_id)
    await platform.objects.delete([object_keys.snapshot(org_id, item_id, snapshot_id)])


async def _holdings(platform: Platform, org_id: UUID, item_id: str) -> Holdings:
    async def read() -> tuple[Item, Run | None, list[WaczFile]]:
        found = await platform.items.find(org_id, item_id)
        item = found or await platform.items.get(org_id, item_id)
        return (
            item,
            await platform.runs.find(org_id, item.active_patch_id or item_id),
            await platform.files.of_item(org_id, item_id),
        )

    item, run, files = await platform.transaction(read)
    if not (run and run.active and run.counts.archived and run.counts.unsealed_size):
        return Holdings(item, files)
    snapshot = await _existing(platform, run)
    if snapshot is None:
        async with platform.packing:
            snapshot = await _existing(platform, run) or await _take(platform, item, run)
    return Holdings(item, [*files, snapshot], snapshot.id)


async def _existing(platform: Platform, run: Run) -> WaczFile | None:
    for snapshot in await platform.snapshots.of_item(run.org_id, run.item_id):
        covers = (snapshot.first_sequence, snapshot.last_sequence) == (
            run.sealed_sequence + 1,
            run.sequence,
        )
        if covers and snapshot.created > after(-REUSE_SECONDS):
            return snapshot
    return None


async def _take(platform: Platform, item: Item, run: Run) -> WaczFile:
    segments = [segment async for segment in platform.segments.unsealed(run)]
    if len(segments) != run.sequence - run.sealed_sequence:
        raise ObjectMissing(run.id)
    snapshot_id = uuid4()
    # Arranged first, so that a crash while packing leaves nothing for good.
    await platform.tasks.add(
        run.org_id, "expire_snapshot", KEEP_SECONDS, item_id=item.id, id=snapshot_id
    )
    try:
        snapshot = await pack_segments(
            platform,
            item,
            run,
            segments,
            file_id=snapshot_id,
            name=f"partial-{run.id}-{run.sequence}.wacz",
            key=object_keys.snapshot(run.org_id, item.id, snapshot_id),
            marks=partial_manifest(item.state),
        )
    except OSError:
        raise  # The scratch disk's, which says nothing about the segments.
    except Exception:
        await check_segments(platform, segments)
        raise
    await platform.snapshots.add(snapshot)
    for old in (await platform.snapshots.of_item(run.org_id, item.id))[MAX_PER_ITEM:]:
        await expire_snapshot(platform, run.org_id, item.id, old.id)
    return snapshot
