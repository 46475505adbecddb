"""Turns a run's segments into WACZ files: pack, record and charge, and only then delete."""

import hashlib
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile
from uuid import uuid4

from crawlyard.actions.files.dedupe_index import DedupeIndex
from crawlyard.actions.files.lending import LenderChanged, Lending
from crawlyard.actions.files.stored import StoredFiles
from crawlyard.actions.files.thinning import Thinning
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.lost_urls import LostUrls
from crawlyard.actions.runs.pack_segments import SegmentPacker, partial_manifest
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.actions.runs.write_off import WriteOffs
from crawlyard.actions.transactions import Transactions
from crawlyard.clock import now
from crawlyard.domain.items.files import Account, FileStore, WaczFile, file_name
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.states import PAUSED, State
from crawlyard.settings import Settings
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages
from crawlyard.storage.objects import ObjectStoreError
from crawlyard.wiring import Factory


@dataclass(frozen=True)
class _Batch:
    segments: list[Segment]
    is_last: bool
    """It makes the run's last file, which is the one that carries the report."""


@dataclass
class Sealing:
    _settings: Settings
    _transactions: Transactions
    _files: FileStore
    _items: ItemStore
    _storages: Storages
    _runs: RunStore
    _segments: SegmentStore
    _stored_files: StoredFiles
    _crawl_reports: CrawlReports
    _lost_urls: LostUrls
    _segment_packer: SegmentPacker
    _write_offs: WriteOffs
    _kinds: RunKinds
    _dedupe_index: DedupeIndex
    _lending: Lending
    _new_thinning: Factory[Thinning]

    async def seal_one(self, run: Run) -> Run | None:
        """Writes the run's next file. None if there is none to write, or the run has moved on."""
        batch = await self._next_batch(run)
        segments = batch.segments
        try:
            # Before the next file, which may carry the report, and after the workers' last commit.
            if run.closed and run.has_unlisted_losses:
                segments = [it async for it in self._segments.unsealed(run)]
                return await self._lost_urls.fail_lost_urls(run)
            return await self._seal(run, batch)
        except (OSError, *ObjectStoreError):
            # The scratch disk's or the whole bucket's, which says nothing about the segments.
            raise
        except Exception:
            if written_off := await self._write_offs.write_off_damage(run, segments):
                return written_off
            raise

    async def _seal(self, run: Run, batch: _Batch) -> Run | None:
        segments = batch.segments
        item = await self._items.find(run.org_id, run.item_id)
        if item is None:
            return None
        files = await self._files.of_item(run.org_id, run.item_id)
        state = self._final_state(run, item)
        summary = digest = None
        if (
            state
            and batch.is_last
            and self._kinds.of(run).reports_urls
            and not _has_report(run, files)
        ):
            summary = await self._crawl_reports.summary_member(item, state)
            digest = hashlib.sha256(summary).hexdigest()
        # With nothing captured since a pause, or by a patch, a file is needed only for the report.
        is_report_new = digest and files and digest != files[-1].report_digest
        if not (is_report_new or any(segment.layout for segment in segments)):
            return None
        taken = {file.name for file in files}
        file_id, name = uuid4(), file_name(run.filename_template, run.id, now(), taken)
        key = object_keys.file(run.org_id, run.item_id, file_id, name)
        await self._runs.begin_seal(run, key)
        scratch = self._settings.scratch_dir
        with TemporaryFile(dir=scratch) as spool, TemporaryFile(dir=scratch) as news:
            extras = (
                await self._crawl_reports.report_members(item, summary, spool) if summary else None
            )
            scope = run.dedupe_scope
            thinning = self._new_thinning(run.org_id, scope, file_id, news) if scope else None
            file = await self._segment_packer.pack_segments(
                item,
                run,
                segments,
                file_id=file_id,
                name=name,
                key=key,
                marks=partial_manifest(state) if state else {},
                extras=extras,
                thinning=thinning,
            )
            file.report_digest = digest
            record = partial(self._record, item, run, file, segments, thinning)
            try:
                sealed = await self._transactions.run(record)
            except LenderChanged:
                await self._storages.delete(file.location)
                return run
            if sealed and thinning:
                await self._dedupe_index.add_sealed(file, thinning.scope, thinning.news())
        spent = (
            [it for segment in segments for it in segment.parts()] if sealed else [file.location]
        )
        await self._storages.delete(*spent)
        return sealed

    def _final_state(self, run: Run, item: Item) -> State | None:
        """Says how the item ends, if that is known. A pause is no end, and a file outlasts it."""
        if item.finished:
            return item.state
        if run.ending is None or run.ending.state in PAUSED:
            return None
        if run.ending.state is State.COMPLETE and not self._kinds.of(run).has_result(run):
            return State.FAILED
        return run.ending.state

    async def _next_batch(self, run: Run) -> _Batch:
        """Picks the oldest unsealed segments that fit into one WACZ."""
        segments: list[Segment] = []
        size = 0
        async for segment in self._segments.unsealed(run):
            if size >= self._settings.wacz_bytes and segment.layout:
                return _Batch(segments, is_last=False)
            segments.append(segment)
            size += segment.layout.warc_bytes if segment.layout else 0
        # A run that goes on keeps a segment back, so that its end will have a file to write.
        filled = [at for at, segment in enumerate(segments) if segment.layout]
        if not run.closed and len(filled) > 1:
            return _Batch(segments[: filled[-1]], is_last=False)
        return _Batch(segments, is_last=run.closed)

    async def _record(
        self,
        item: Item,
        run: Run,
        file: WaczFile,
        segments: list[Segment],
        thinning: Thinning | None,
    ) -> Run | None:
        # A file with only the report moves no mark, so two controllers could both record one.
        if file.report_digest and _has_report(run, await self._files.of_item(item.org_id, item.id)):
            return None
        size = sum(it.own_bytes for it in segments)
        carried = sum(it.carried_bytes for it in segments if it.layout)
        sealed = await self._runs.advance_seal(
            run, file.key, file.first_sequence, file.last_sequence, size, carried
        )
        if sealed:
            file = await self._kinds.of(run).on_sealed(run, item, file)
            account: Account | None = "crawls" if run.charges_storage else None
            await self._stored_files.record(item, file, charged_to=account)
            if thinning:
                await self._lending.record(file, thinning.generations, thinning.stats)
        return sealed


def _has_report(run: Run, files: list[WaczFile]) -> bool:
    return any(it.run_id == run.id and it.report_digest for it in files)
