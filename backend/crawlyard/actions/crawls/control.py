"""Cancels, pauses, resumes and scales a crawl. Asking again changes nothing."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.items.deletion import ItemDeletion, check_may_delete
from crawlyard.actions.revisions import WorkflowRevisions
from crawlyard.actions.runs.states import RunStates
from crawlyard.actions.runs.steering import RunSteering
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.item import Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.runs.run import Ending
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.protocol.states import FAILED, PAUSED, State


@dataclass
class CrawlControl:
    _transactions: Transactions
    _items: ItemStore
    _orgs: OrgStore
    _runs: RunStore
    _workflows: WorkflowStore
    _item_deletion: ItemDeletion
    _run_states: RunStates
    _run_steering: RunSteering
    _workflow_revisions: WorkflowRevisions

    async def cancel_and_discard(
        self, org_id: UUID, crawl_id: str, only_those_of: UUID | None
    ) -> None:
        """A crawl that succeeded, or is about to, keeps its data: only deleting it takes that."""

        async def write() -> None:
            check_may_delete(await self._items.get(org_id, crawl_id), only_those_of)
            await self._run_steering.end_crawl(org_id, crawl_id, State.CANCELED)
            run = await self._runs.find(org_id, crawl_id)
            if run and run.active and run.ending and run.ending.state is State.CANCELED:
                await self._run_states.change_state(run, State.CANCELED)
            item = await self._items.get(org_id, crawl_id)
            if item.state in FAILED and not item.discarded:
                if item.active_patch_id and (
                    patch := await self._runs.find(org_id, item.active_patch_id)
                ):
                    await self._run_states.change_state(patch, State.CANCELED)
                await self._item_deletion.release_files(item)
                counts = (
                    "page_count",
                    "error_page_count",
                    "file_page_count",
                    "file_size",
                    "file_count",
                )
                await self._items.update(
                    org_id, crawl_id, discarded=True, stats=Stats(), **dict.fromkeys(counts, 0)
                )

        await self._transactions.run(write)

    async def pause_crawl(self, org_id: UUID, crawl_id: str) -> None:
        async def write() -> None:
            run = await self._run_steering.steerable_run(org_id, crawl_id)
            await self._runs.request_ending(run, Ending(state=State.PAUSED))
            await self._items.update(org_id, crawl_id, should_pause=True)

        await self._transactions.run(write)

    async def resume_crawl(self, org_id: UUID, crawl_id: str) -> None:
        async def write() -> None:
            run = await self._run_steering.steerable_run(org_id, crawl_id)
            if run.ending is None:
                return
            if refusal := (await self._orgs.get(org_id)).refusal_to_write():
                raise refusal
            resumed = await self._runs.withdraw_pause(run)
            await self._items.update(org_id, crawl_id, should_pause=False)
            if resumed and resumed.state in PAUSED:
                await self._run_states.change_state(resumed, State.STARTING)

        await self._transactions.run(write)

    async def scale_crawl(self, org_id: UUID, crawl_id: str, scale: int, by: UUID) -> None:
        async def write() -> None:
            run = await self._run_steering.steerable_run(org_id, crawl_id)
            await self._runs.update(run, scale=scale)
            item = await self._items.update(org_id, crawl_id, scale=scale)
            if item and item.workflow_id:
                workflow = await self._workflows.get(org_id, item.workflow_id)
                await self._workflow_revisions.revise(workflow, by, {"scale": scale})

        await self._transactions.run(write)
