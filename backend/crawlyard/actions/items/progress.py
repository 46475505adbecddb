"""Keeps an item, and the totals that count it, in step with the run that fills it.

Every method belongs in the transaction of the change that it reflects.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from crawlyard.actions.runs.kind import StateChange
from crawlyard.clock import now
from crawlyard.domain.items.item import Item, Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.quotas import month_of
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.domain.workflows.workflow import LastCrawl
from crawlyard.protocol.states import FINAL, PAUSED, SUCCESSFUL
from crawlyard.storage.mongo import Row


@dataclass
class ItemProgress:
    _items: ItemStore
    _orgs: OrgStore
    _workflows: WorkflowStore

    async def mirror_state(self, change: StateChange) -> Item:
        """Gives the item its run's new state, and returns it."""
        run = change.run
        item = await self._items.update(
            run.org_id,
            run.item_id,
            state=run.state,
            state_reason=change.reason,
            finished=now() if run.state in FINAL else None,
            paused_at=now() if run.state in PAUSED else None,
            should_pause=run.active and run.ending is not None and run.ending.state in PAUSED,
        )
        assert item is not None, "an item is deleted only after its runs have ended"
        return item

    async def count_pages(
        self, run: Run, pages: Sequence[Row], found: int, size: int, replaced: Sequence[Row] = ()
    ) -> int:
        """Counts a commit's pages and bytes, less the earlier pages that they replace.

        Returns how many more pages are in the archive.
        """

        def gained(flag: str) -> int:
            return int(sum(it[flag] for it in pages) - sum(it.get(flag, 0) for it in replaced))

        done = len(pages) - len(replaced) - gained("is_failed")
        counts = {
            "stats.found": found,
            "stats.done": done,
            "stats.failed": gained("is_failed"),
            "stats.size": size,
            "page_count": done,
            "error_page_count": gained("is_error"),
            "file_page_count": gained("is_file"),
        }
        await self._items.count(run.org_id, run.item_id, counts)
        return done

    async def count_finished(self, item: Item, sign: int) -> None:
        """Adds a finished item to the totals, or with -1 takes it out again."""
        successful = sign * (item.state in SUCCESSFUL)
        if successful:
            totals = {f"successful_{item.type}s": sign, "successful_pages": sign * item.stats.done}
            await self._orgs.count(item.org_id, totals)
        if item.workflow_id:
            await self._workflows.count(
                item.org_id, item.workflow_id, crawl_count=sign, crawl_successful_count=successful
            )

    async def count_duration(
        self, org_id: UUID, account: Literal["usage", "qa_usage"], started: datetime
    ) -> None:
        """Adds the time from a run's start until now to the organisation's figure for the month."""
        seconds = max(1, int((now() - started).total_seconds()))
        await self._orgs.count(org_id, {f"time.{account}.{month_of(now())}": seconds})


def stats_of(run: Run) -> Stats:
    """Gives one run's own figures, as against those of the item that it adds to."""
    counts = run.counts
    done = counts.done - counts.failed
    return Stats(found=counts.found, done=done, failed=counts.failed, size=counts.size)


def last_crawl_of(item: Item) -> LastCrawl:
    """Makes the summary of a crawl that its workflow keeps."""
    return LastCrawl(
        id=item.id,
        state=item.state,
        started=item.started,
        finished=item.finished,
        run=item.finished or item.started,
    )
