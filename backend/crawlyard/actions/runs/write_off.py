"""Gives up on segments that object storage has lost or damaged, so that the rest can be sealed."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.transactions import Transactions
from crawlyard.archive.segment import is_intact
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import FileDamaged
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.states import FAILED, State
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.storage.locations import Storages

RUN_DAMAGED = (
    "Object storage lost or damaged some captures before they were packed. The others are kept, "
    "and the lost ones count as failed."
)


@dataclass
class WriteOffs:
    _transactions: Transactions
    _captures: CaptureStore
    _items: ItemStore
    _ledger: Ledger
    _log: LogStore
    _storages: Storages
    _runs: RunStore
    _segments: SegmentStore
    _archives: StoredArchives
    _kinds: RunKinds

    async def write_off_damage(self, run: Run, segments: Sequence[Segment]) -> Run | None:
        """Writes off those of the segments that are damaged, and returns the run as it then is.

        None if all are whole, or are gone only because another controller has sealed them.
        """
        written_off = None
        for segment in segments:
            if not await self._is_whole(segment):
                written_off = await self._transactions.run(partial(self._write_off, run, segment))
        return written_off

    async def check_segments(self, segments: Sequence[Segment]) -> None:
        """Checks segments that a reader failed on. Damage ends their run, and raises FileDamaged.

        The controller then writes them off, so that nothing changes under its sealing.
        """
        for segment in segments:
            if await self._is_whole(segment):
                continue
            run = await self._runs.find(segment.org_id, segment.run_id)
            if run and run.active and run.sealed_sequence < segment.sequence:
                await self._runs.request_ending(run, Ending(state=State.FAILED, reason=RUN_DAMAGED))
                raise FileDamaged(
                    f"Some captures of {run.id} are lost or damaged in object storage. "
                    "The crawl is ending, and keeps its other captures."
                )

    async def fail_as_lost(self, run: Run, keys: Sequence[str]) -> None:
        """Fails rows of the ledger, so that the report names them and a patch can fetch them again.

        `run` must come from a write in the same transaction.
        """
        rows = await self._ledger.fail_as_lost(run, keys)
        pages = [row for row in rows if row.page_id]
        failed = sum(row.outcome == "captured" for row in pages)
        await self._runs.count(run, {"archived": -len(pages), "failed": failed})
        await self._kinds.of(run).on_captures_lost(run, rows)

    async def _is_whole(self, segment: Segment) -> bool:
        if segment.layout is None:
            return True
        sizes = [await self._storages.of(it).listed_size(it.key) for it in segment.parts()]
        if sizes != segment.layout.part_sizes():
            return False
        read = partial(self._archives.read, segment)
        return await asyncio.to_thread(is_intact, segment.layout, read)

    async def _write_off(self, seen: Run, segment: Segment) -> Run | None:
        assert segment.layout is not None
        run = await self._runs.lock(seen.org_id, seen.id)
        if run is None or run.sealed_sequence >= segment.sequence:
            return None
        if not await self._segments.empty(segment):
            return run
        size = segment.own_bytes
        await self._runs.count(
            run, {"size": -size, "unsealed_size": -size, "unsealed_carried": -segment.carried_bytes}
        )
        await self._items.count(run.org_id, run.item_id, {"stats.size": -size})
        # These pages' list rows were in it. Other URLs are found once the run is closed.
        urls = await self._captures.urls_of_commit(run.org_id, run.item_id, segment.sequence)
        await self.fail_as_lost(run, urls)
        details = {"pages": len(urls), "size": size}
        line = LogLine(
            "error", "storage", "Some captures are lost or damaged in object storage", details
        )
        await self._log.add(run.org_id, run.item_id, run.sequence + 1, [line])
        ending = run.ending
        if ending is None or ending.state not in FAILED:
            ending = Ending(state=State.FAILED, reason=RUN_DAMAGED)
        return await self._runs.update(run, ending=ending, has_unlisted_losses=True)
