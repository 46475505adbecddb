"""Gives all that an item holds now as WACZ files: those sealed, and a snapshot of the rest."""

import asyncio
from dataclasses import dataclass
from uuid import UUID, uuid4

from crawlyard.actions.runs.pack_segments import SegmentPacker, partial_manifest
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import after
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import ExpireSnapshot
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.errors import Unavailable
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages
from crawlyard.storage.objects import ObjectMissing

KEEP_SECONDS = 12 * 3600
REUSE_SECONDS = KEEP_SECONDS // 2
MAX_PER_ITEM = 10


@dataclass(frozen=True)
class Holdings:
    item: Item
    files: list[WaczFile]
    snapshot_id: UUID | None = None


@dataclass
class SnapshotService:
    _transactions: Transactions
    _files: FileStore
    _items: ItemStore
    _storages: Storages
    _runs: RunStore
    _segments: SegmentStore
    _snapshots: SnapshotStore
    _tasks: TaskStore
    _segment_packer: SegmentPacker
    _write_offs: WriteOffs

    def __post_init__(self) -> None:
        self._packing = asyncio.Semaphore(2)

    async def holdings(self, org_id: UUID, item_id: str) -> Holdings:
        for _ in range(5):
            try:
                return await self._holdings(org_id, item_id)
            except ObjectMissing:
                continue  # Sealing took the segments meanwhile, so they are in a file now.
        raise Unavailable("snapshot_unavailable", "The crawl's archive is being packed. Try again.")

    async def expire_snapshot(self, org_id: UUID, item_id: str, snapshot_id: UUID) -> None:
        await self._snapshots.delete(org_id, snapshot_id)
        await self._storages.delete_under(object_keys.snapshot(org_id, item_id, snapshot_id))

    async def _holdings(self, org_id: UUID, item_id: str) -> Holdings:
        async def read() -> tuple[Item, Run | None, list[WaczFile]]:
            found = await self._items.find(org_id, item_id)
            item = found or await self._items.get(org_id, item_id)
            return (
                item,
                await self._runs.find(org_id, item.active_patch_id or item_id),
                await self._files.of_item(org_id, item_id),
            )

        item, run, files = await self._transactions.run(read)
        if not (run and run.active and run.counts.archived and run.counts.unsealed_size):
            return Holdings(item, files)
        snapshot = await self._existing(run)
        if snapshot is None:
            async with self._packing:
                snapshot = await self._existing(run) or await self._take(item, run)
        return Holdings(item, [*files, snapshot], snapshot.id)

    async def _existing(self, run: Run) -> WaczFile | None:
        for snapshot in await self._snapshots.of_item(run.org_id, run.item_id):
            covers = (snapshot.first_sequence, snapshot.last_sequence) == (
                run.sealed_sequence + 1,
                run.sequence,
            )
            if covers and snapshot.created > after(-REUSE_SECONDS):
                return snapshot
        return None

    async def _take(self, item: Item, run: Run) -> WaczFile:
        segments = [segment async for segment in self._segments.unsealed(run)]
        if len(segments) != run.sequence - run.sealed_sequence:
            raise ObjectMissing(run.id)
        snapshot_id = uuid4()
        # Arranged first, so that a crash while packing leaves nothing for good.
        await self._tasks.add(
            run.org_id, ExpireSnapshot(item_id=item.id, id=snapshot_id), KEEP_SECONDS
        )
        try:
            snapshot = await self._segment_packer.pack_segments(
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
            await self._write_offs.check_segments(segments)
            raise
        await self._snapshots.add(snapshot)
        for old in (await self._snapshots.of_item(run.org_id, item.id))[MAX_PER_ITEM:]:
            await self.expire_snapshot(run.org_id, item.id, old.id)
        return snapshot
