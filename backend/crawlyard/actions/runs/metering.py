"""Charges a run's worker time, against a watermark so that no second is charged twice."""

import math
from dataclasses import dataclass

from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.runs.workers import TimeUsed


@dataclass
class Metering:
    _transactions: Transactions
    _items: ItemStore
    _orgs: OrgStore
    _runs: RunStore

    async def meter(self, run: Run, used: TimeUsed) -> None:
        # The last part of a second is charged at the end, so that no crawl is free.
        rounded = math.ceil(used.worker_seconds) if run.closed else int(used.worker_seconds)
        total = max(rounded, int(run.closed and run.has_committed))

        async def write() -> None:
            if await self._runs.advance_meter(run, total):
                seconds = total - run.exec_seconds
                await self._orgs.charge_exec_seconds(run.org_id, seconds, for_qa=run.kind == "qa")
                await self._items.count(run.org_id, run.item_id, {"exec_seconds": seconds})
                if run.subject_id:
                    await self._items.count(
                        run.org_id, run.subject_id, {"qa_crawl_exec_seconds": seconds}
                    )

        if total > run.exec_seconds:
            await self._transactions.run(write)
