"""Records a commit: the moment at which captured pages become safe, and count."""

from dataclasses import dataclass

from crawlyard.actions.runs.ledger_updates import LedgerUpdates
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.runs.credentials import RunClaim
from crawlyard.domain.runs.run import Ending
from crawlyard.domain.runs.segments import Segment, SegmentStore
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Conflict, Invalid
from crawlyard.protocol.messages import Commit, Receipt
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys
from crawlyard.storage.objects import ObjectStore


@dataclass
class Commits:
    _transactions: Transactions
    _log: LogStore
    _objects: ObjectStore
    _runs: RunStore
    _segments: SegmentStore
    _ledger_updates: LedgerUpdates

    async def commit_segment(self, claim: RunClaim, commit: Commit) -> Receipt:
        async def earlier() -> Segment | None:
            return await self._segments.find(claim.org_id, claim.run_id, commit.segment_id)

        async def write() -> Segment:
            if repeated := await earlier():
                return repeated
            run = await self._runs.next_sequence(claim.org_id, claim.run_id, claim.epoch)
            if run is None:
                raise run_is_closed()
            size = commit.layout.warc_bytes if commit.layout else 0
            ledger_update = await self._ledger_updates.write(
                run, commit.settled, commit.sightings, size
            )
            await self._log.add(run.org_id, run.item_id, run.sequence, commit.log)
            segment = Segment(
                id=commit.segment_id,
                org_id=run.org_id,
                run_id=run.id,
                sequence=run.sequence,
                layout=commit.layout,
                dropped_pages=ledger_update.dropped_pages,
                freed=ledger_update.freed,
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

    async def _check_uploaded(self, claim: RunClaim, commit: Commit) -> None:
        if commit.layout is None:
            if any(result.page and result.page.load_state for result in commit.settled):
                raise Invalid("segment_missing", "A captured page needs a segment.")
            return
        for number, size in enumerate(commit.layout.part_sizes()):
            key = object_keys.segment_part(claim.org_id, claim.run_id, commit.segment_id, number)
            if await self._objects.size(key) != size:
                run = await self._runs.find(claim.org_id, claim.run_id)
                if run is None or run.closed:
                    raise run_is_closed()
                raise Invalid("segment_missing", "The segment is not in object storage, whole.")


def run_is_closed() -> Conflict:
    return Conflict("run_closed", "The run has ended, or has a newer epoch.")


def _seed_failure(commit: Commit) -> str | None:
    for result in commit.settled:
        if result.entry.is_seed and result.outcome == "failed":
            return f"The seed {result.entry.url} failed: {result.reason}"
    return None
