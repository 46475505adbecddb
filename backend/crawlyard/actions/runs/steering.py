"""Finds a run that can still be steered, and asks a run to end."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.runs.run import Ending, Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Invalid
from crawlyard.protocol.states import State


@dataclass
class RunSteering:
    _transactions: Transactions
    _items: ItemStore
    _runs: RunStore

    async def steerable_run(self, org_id: UUID, crawl_id: str) -> Run:
        """Finds the run of a crawl that can still be steered. In a transaction, it locks it."""
        await self._items.get(org_id, crawl_id)
        return await self.lock_if_steerable(org_id, crawl_id)

    async def lock_if_steerable(self, org_id: UUID, run_id: str) -> Run:
        """Locks a run by its own id, or refuses one that has ended or is ending."""
        run = await self._runs.lock(org_id, run_id)
        if run is None or not run.can_be_steered:
            raise not_running()
        return run

    async def end_crawl(self, org_id: UUID, crawl_id: str, state: State) -> None:
        """Asks a crawl to end, or its patch if it has one that is active."""

        async def write() -> None:
            item = await self._items.get(org_id, crawl_id)
            run = await self._runs.find(org_id, item.active_patch_id or crawl_id)
            accepted = run and await self._runs.request_ending(run, Ending(state=state))
            if accepted and state is State.STOPPED_BY_USER and not item.active_patch_id:
                await self._items.update(org_id, crawl_id, stopping=True)

        await self._transactions.run(write)


def not_running() -> Invalid:
    return Invalid("crawl_not_running", "This crawl has ended, or is ending.")
