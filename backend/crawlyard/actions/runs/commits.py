"""Records a commit: the moment at which captured pages become safe, and count."""

import re
from dataclasses import dataclass
from itertools import chain, repeat

from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.runs.worker_access import WorkerAccess, run_is_closed
from crawlyard.actions.transactions import Transactions
from crawlyard.archive.segment import SegmentLayout
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.credentials import RunClaim
from crawlyard.domain.runs.run import Ending
from crawlyard.domain.runs.segments import Segment, SegmentStore, part_locations
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.protocol.messages import Commit, Receipt, UploadRequest
from crawlyard.protocol.states import State
from crawlyard.storage.locations import Location, Storages

MAX_SEGMENT_BYTES = 2**40


@dataclass
class Commits:
    _transactions: Transactions
    _log: LogStore
    _storages: Storages
    _runs: RunStore
    _segments: SegmentStore
    _ledger_updates: LedgerUpdates
    _worker_access: WorkerAccess

    async def upload_urls(self, claim: RunClaim, request: UploadRequest) -> list[str]:
        """Signs a URL for each part of a segment that is not committed yet."""
        run = await self._worker_access.open_run(claim)
        _check_segment(request)
        if await self._segments.find(run.org_id, run.id, request.segment_id):
            raise Invalid("segment_committed", "A committed segment cannot be written again.")
        parts, md5s = self._parts(claim, request.segment_id, request.layout), request.md5s
        return [
            await self._storages.of(part).upload_url(part.key, md5)
            for part, md5 in zip(parts, chain(md5s, repeat(None)), strict=False)
        ]

    async def commit_segment(self, claim: RunClaim, commit: Commit) -> Receipt:
        """Records an uploaded segment with its pages, outcomes and log. A repeat is a no-op."""
        _check_segment(commit)

        async def earlier() -> Segment | None:
            return await self._segments.find(claim.org_id, claim.run_id, commit.segment_id)

        async def write() -> Segment:
            if repeated := await earlier():
                return repeated
            run = await self._runs.next_sequence(claim.org_id, claim.run_id, claim.epoch)
            if run is None:
                raise run_is_closed()
            size = commit.layout.warc_bytes - commit.carried_bytes if commit.layout else 0
            if commit.carried_bytes:
                await self._runs.count(run, {"unsealed_carried": commit.carried_bytes})
            ledger_update = await self._ledger_updates.write(
                run, commit.settled, commit.sightings, size
            )
            await self._log.add(run.org_id, run.item_id, run.sequence, commit.log)
            segment = Segment(
                id=commit.segment_id,
                org_id=run.org_id,
                run_id=run.id,
                sequence=run.sequence,
                storage=self._storages.for_writing(run.org_id),
                layout=commit.layout,
                dropped_pages=ledger_update.dropped_pages,
                freed=ledger_update.freed,
                carried_bytes=commit.carried_bytes,
            )
            await self._segments.add(segment)
            if run.config.fail_on_failed_seed and (reason := _seed_failure(commit)):
                await self._runs.request_ending(run, Ending(state=State.FAILED, reason=reason))
            return segment

        # A repeat may come after sealing has removed the objects, so it is looked for first.
        segment = await earlier()
        if segment is None:
            await self._check_uploaded(claim, commit)
            segment = await self._transactions.run(write)
        return Receipt(segment.sequence, segment.freed)

    def _parts(self, claim: RunClaim, segment_id: str, layout: SegmentLayout) -> list[Location]:
        storage = self._storages.for_writing(claim.org_id)
        return part_locations(storage, claim.org_id, claim.run_id, segment_id, layout)

    async def _check_uploaded(self, claim: RunClaim, commit: Commit) -> None:
        if commit.layout is None:
            if any(result.page and result.page.is_archived for result in commit.settled):
                raise Invalid("segment_missing", "A captured page needs a segment.")
            return
        parts = self._parts(claim, commit.segment_id, commit.layout)
        for part, size in zip(parts, commit.layout.part_sizes(), strict=True):
            if await self._storages.of(part).size(part.key) != size:
                run = await self._runs.find(claim.org_id, claim.run_id)
                if run is None or run.closed:
                    raise run_is_closed()
                raise Invalid("segment_missing", "The segment is not in object storage, whole.")


def _check_segment(message: UploadRequest | Commit) -> None:
    size = message.layout.total_bytes if message.layout else 0
    if not re.fullmatch("[0-9a-f]{32}", message.segment_id) or size > MAX_SEGMENT_BYTES:
        raise Invalid("invalid_segment", "A segment has an id of 32 hex digits, and at most 1 TiB.")


def _seed_failure(commit: Commit) -> str | None:
    for result in commit.settled:
        if result.entry.is_seed and result.outcome == "failed":
            return f"The seed {result.entry.url} failed: {result.reason}"
    return None
