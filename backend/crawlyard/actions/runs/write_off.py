"""Gives up on segments that object storage has lost or damaged, so that the rest can be sealed."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID

from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.transactions import Transactions
from crawlyard.archive.segment import is_intact
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.scores import ScoreStore
from crawlyard.domain.runs.bookkeeping import LOST, LedgerRow
from crawlyard.domain.runs.ledger import Ledger
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import FileDamaged
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.states import FAILED, State
from crawlyard.retrieval.archives import StoredArchives
from crawlyard.storage.objects import ObjectStore

RUN_DAMAGED = (
    "Object storage lost or damaged some captures before they were sealed. The others are kept, "
    "and the lost ones count as failed."
)


@dataclass
class WriteOffs:
    _transactions: Transactions
    _captures: CaptureStore
    _items: ItemStore
    _ledger: Ledger
    _log: LogStore
    _objects: ObjectStore
    _runs: RunStore
    _scores: ScoreStore
    _segments: SegmentStore
    _archives: StoredArchives
    _ledger_updates: LedgerUpdates

    async def write_off_damage(self, run: Run, segments: Sequence[Segment]) -> Run | None:
        """None if all are whole, or are gone only because another controller has sealed them."""
        written_off = None
        for segment in segments:
            if not await self._is_whole(segment):
                written_off = await self._transactions.run(partial(self._write_off, run, segment))
        return written_off

    async def check_segments(self, segments: Sequence[Segment]) -> None:
        """For a reader that has failed. If one is damaged, it ends their run and raises
        FileDamaged.

        The controller then writes it off, so that nothing changes under its sealing.
        """
        for segment in segments:
            if await self._is_whole(segment):
                continue
            run = await self._runs.find(segment.org_id, segment.run_id)
            if run and run.active and run.sealed_sequence < segment.sequence:
                await self._runs.request_ending(run, Ending(state=State.FAILED, reason=RUN_DAMAGED))
                raise FileDamaged(
                    f"The segment {segment.id} of {run.id} is lost or damaged in object storage. "
                    "The run is ending, and keeps its other captures."
                )

    async def fail_as_lost(self, run: Run, keys: Sequence[str]) -> None:
        """Fails rows of the ledger, so that the report names them and a patch can fetch them again.

        `run` must come from a write in the same transaction.
        """
        rows = await self._fail_rows(run, keys)
        page_ids = {row.entry.url: row.page_id for row in rows if row.page_id}
        await self._runs.count(run, {"archived": -len(page_ids)})
        if run.subject_id:
            ids = [UUID(it) for it in page_ids.values()]
            await self._scores.drop_of_pages(run.org_id, run.subject_id, run.id, ids)
            counts = dict.fromkeys(("stats.done", "page_count"), -len(ids))
            await self._items.count(run.org_id, run.item_id, counts)
            return
        page_urls = await self._fail_pages(run, page_ids)
        if run.kind == "patch":
            others = [row.entry.key for row in rows if not row.page_id]
            crawl = await self._ledger_updates.crawl_run(run.org_id, run.item_id)
            await self._fail_rows(crawl, [*page_urls, *others])

    async def _is_whole(self, segment: Segment) -> bool:
        if segment.layout is None:
            return True
        keys = segment.part_keys()
        if [await self._objects.listed_size(key) for key in keys] != segment.layout.part_sizes():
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
        size = segment.layout.warc_bytes
        await self._runs.count(run, {"size": -size, "unsealed_size": -size})
        await self._items.count(run.org_id, run.item_id, {"stats.size": -size})
        # The rows for the WACZ's page lists were in it. Other URLs are found once the run is
        # closed.
        urls = await self._captures.urls_of_commit(run.org_id, run.item_id, segment.sequence)
        await self.fail_as_lost(run, urls)
        details = {"commit": segment.sequence, "pages": len(urls), "size": size}
        line = LogLine(
            "error", "storage", "A segment is lost or damaged in object storage", details
        )
        await self._log.add(run.org_id, run.item_id, run.sequence + 1, [line])
        ending = run.ending
        if ending is None or ending.state not in FAILED:
            ending = Ending(state=State.FAILED, reason=RUN_DAMAGED)
        return await self._runs.update(run, ending=ending, has_unlisted_losses=True)

    async def _fail_rows(self, run: Run, keys: Sequence[str]) -> list[LedgerRow]:
        """Returns those that it changed."""
        failed = {
            key: replace(row, outcome="failed", reason=LOST, served=None)
            for key, row in (await self._ledger.find(run, keys)).items()
            if row.outcome == "captured" or row.served
        }
        await self._ledger.write(run, {}, failed)
        return list(failed.values())

    async def _fail_pages(self, run: Run, page_ids: dict[str, str]) -> list[str]:
        """Takes the ids by URL. Returns the URLs of those for which the item had this run's
        capture."""
        lost = await self._captures.lose(
            run.org_id, run.item_id, list(page_ids), run.first_sequence, LOST
        )
        by_commit = defaultdict(list)
        for page in lost:
            by_commit[page["sequence"]].append(page_ids[page["url"]])
        for sequence, ids in by_commit.items():
            await self._segments.drop_pages(run, sequence, ids)
        counts = {
            "error_page_count": len(lost),
            "file_page_count": -sum(it["is_file"] for it in lost),
        }
        await self._items.count(run.org_id, run.item_id, counts)
        return [page["url"] for page in lost]
