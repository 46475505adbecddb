"""Deletes items at once as far as users can see, and leaves the bulk to a task."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.files.stored import StoredFiles
from crawlyard.actions.items.progress import ItemProgress, last_crawl_of
from crawlyard.actions.runs.kind import RunKinds
from crawlyard.actions.runs.states import RunStates
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.webhooks import Webhooks
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.lenders import LenderStore
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.jobs.store import JobStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.ownership import Ownership
from crawlyard.domain.runs.store import RunStore
from crawlyard.domain.tasks.payloads import PurgeItem
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.webhooks.store import Event
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Forbidden
from crawlyard.protocol.states import OVERLAPPED, State
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages


@dataclass
class ItemDeletion:
    _transactions: Transactions
    _items: ItemStore
    _jobs: JobStore
    _lenders: LenderStore
    _storages: Storages
    _orgs: OrgStore
    _ownership: Ownership
    _runs: RunStore
    _seed_lists: SeedListStore
    _tasks: TaskStore
    _workflows: WorkflowStore
    _collection_membership: CollectionMembership
    _run_states: RunStates
    _stored_files: StoredFiles
    _webhooks: Webhooks
    _item_progress: ItemProgress
    _run_kinds: RunKinds

    async def delete_items(
        self,
        org_id: UUID,
        item_ids: Sequence[str],
        only_those_of: UUID | None,
        types: ItemTypes,
    ) -> int:
        """Deletes the named items that have one of the types, all or none, and counts them."""

        async def write() -> int:
            await self._orgs.lock(org_id)
            named = [
                await self._items.get(org_id, it, types=ARCHIVED) for it in dict.fromkeys(item_ids)
            ]
            items = [item for item in named if item.type in types]
            # The newest first, or each would inherit the shared bytes of the one before.
            for item in sorted(items, key=lambda it: it.started, reverse=True):
                check_may_delete(item, only_those_of)
                await self._delete(item)
            await self._collection_membership.refresh_collections_of(*items)
            return len(items)

        return await self._transactions.run(write)

    async def delete_qa_item(self, item: Item) -> None:
        await self._cancel_runs(item)
        await self.release_files(item)
        await self._items.delete(item.org_id, item.id)

    async def release_files(self, item: Item) -> None:
        """Refunds an item's files and puts them out of reach. A task removes what is stored."""
        await self._stored_files.release(item)
        # The job's row is deleted next, so its documents are refunded only once.
        if item.job_kind and (job := await self._jobs.find(item.org_id, item.id)):
            await self._orgs.charge_bytes(item.org_id, "jobs", -job.charged_bytes)
        await self._ownership.of_item(item.org_id, item.id).delete_early_ones()
        await self._tasks.add(item.org_id, PurgeItem(item_id=item.id))

    async def purge_item(self, org_id: UUID, item_id: str) -> bool:
        """Removes a deleted item's objects and rows, or gives False while a run can still write."""
        runs = await self._runs.of_item(org_id, item_id)
        if any(run.needs_controller for run in runs):
            return False
        lent = [it.first_location for it in await self._lenders.written_by(org_id, item_id)]
        await self._storages.delete_under(object_keys.files(org_id, item_id), keep=lent)
        await self._storages.abort_uploads(object_keys.public_copies(org_id, item_id))
        await self._storages.delete_under(object_keys.public_copies(org_id, item_id))
        await self._storages.delete_under(object_keys.snapshots(org_id, item_id))
        await self._ownership.of_item(org_id, item_id).delete_all()
        for run in runs:
            await self._run_kinds.of(run).on_deleted(run)
            await self._ownership.of_run(org_id, run.id).delete_all()
        return True

    async def _delete(self, item: Item) -> None:
        org_id = item.org_id
        for qa_item in await self._items.qa_runs(org_id, item.id):
            await self.delete_qa_item(qa_item)
        await self._cancel_runs(item)
        await self._item_progress.count_finished(item, -1)
        await self.release_files(item)
        await self._items.delete(org_id, item.id)
        if item.job_kind and item.seed_list_id:
            await self._seed_lists.delete(org_id, item.seed_list_id)
        if item.type == "crawl":
            await self._orgs.count_crawls(org_id, -1)
        if item.workflow_id:
            latest = await self._items.latest_of_workflow(org_id, item.workflow_id, OVERLAPPED)
            last = last_crawl_of(latest) if latest else None
            await self._workflows.set_last_crawl(org_id, item.workflow_id, last)
        event: Event = "uploadDeleted" if item.type == "upload" else "crawlDeleted"
        await self._webhooks.notify(org_id, event, itemId=item.id)

    async def _cancel_runs(self, item: Item) -> None:
        for run in await self._runs.of_item(item.org_id, item.id):
            if run.active:
                await self._run_states.change_state(run, State.CANCELED)


def check_may_delete(item: Item, only_those_of: UUID | None) -> None:
    if only_those_of and item.user_id != only_those_of:
        raise Forbidden("not_allowed", "Only an owner may delete another member's item.")
