"""Charges a run's worker time, against a watermark so that no second is charged twice."""

import math
from dataclasses import dataclass

from crawlyard.actions.runs.kind import RunKinds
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
    _kinds: RunKinds

    async def meter(self, run: Run, used: TimeUsed) -> None:
        """Charges the seconds that the workers have used since the last charge."""
        # The last part of a second is charged at the end, so that no crawl is free.
        rounded = math.ceil(used.worker_seconds) if run.closed else int(used.worker_seconds)
        total = max(rounded, int(run.closed and run.has_committed))

        async def write() -> None:
            if await self._runs.advance_meter(run, total):
                kind, seconds = self._kinds.of(run), total - run.exec_seconds
                if kind.uses_minutes:
                    await self._orgs.charge_exec_seconds(run.org_id, seconds, for_qa=False)
                await kind.on_metered(run, seconds)
                await self._items.count(run.org_id, run.item_id, {"exec_seconds": seconds})

        if total > run.exec_seconds:
            await self._transactions.run(write)
