"""Does the tasks that fill a collection's deduplication index, and that clear one away.

An index may be deleted, or made again, while a task works on it. So a task names the index by its
own id, and looks again after it has written.
"""

from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from uuid import UUID

from crawlyard.actions.collections.index_counting import IndexCounting
from crawlyard.actions.collections.index_status import IndexStatuses, uncounted
from crawlyard.actions.files.dedupe_index import DedupeIndex
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.collections.collection import IndexStatus, ItemCollection
from crawlyard.domain.collections.index_counts import CountedCrawl, IndexCountStore
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.dedupe_scopes import of_collection
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.tasks.payloads import BuildDedupeIndex, DropDedupeIndex
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import FileDamaged, NotFound

STEP_SECONDS = 5
"""After so long, the progress is shown and other collections have their turn."""


@dataclass
class IndexBuilding:
    _transactions: Transactions
    _collections: CollectionStore
    _counts: IndexCountStore
    _items: ItemStore
    _counting: IndexCounting
    _dedupe_index: DedupeIndex
    _statuses: IndexStatuses

    async def build_index(self, task: Task[BuildDedupeIndex]) -> float | None:
        org_id, collection_id, index_id = task.org, task.details.id, task.details.index_id

        async def show_progress() -> IndexStatus | None:
            collection = await self._collections.claim(org_id, collection_id)
            if collection and (index := _index_named(collection, index_id)):
                members = await self._items.in_collection(org_id, collection_id)
                await self._statuses.follow_members(collection, members, task.id)
                return index
            return None

        collection = await self._indexed(org_id, collection_id)
        if collection and (index := _index_named(collection, index_id)):
            if index.task_id != task.id:
                return None  # It was done, but its controller died before saying so.
            await self._add_members(collection, index_id)
            if index := await self._transactions.run(show_progress):
                return 0 if index.task_id == task.id else None
        # The task that drops it may have run before this one's last write.
        await self._clear(org_id, collection_id, index_id)
        return None

    async def drop_index(self, task: Task[DropDedupeIndex]) -> None:
        await self._clear(task.org, task.details.id, task.details.index_id)

    async def _add_members(self, collection: ItemCollection, index_id: UUID) -> None:
        org_id = collection.org_id
        # In this order, so that a crawl which ends just now is in one of the two.
        crawling = await self._statuses.crawls_using(collection)
        members = await self._items.in_collection(org_id, collection.id)
        counted = await self._counts.crawls(org_id, index_id)
        if not counted:  # A new index inherits no removed crawl from the one that it replaces.
            kept = [it.id for it in (*members, *crawling)]
            await self._dedupe_index.keep_only(org_id, of_collection(collection.id), kept)
        deadline = monotonic() + STEP_SECONDS
        for item in uncounted(members, counted):
            await self._add_item(collection, item.id)
            so_far = counted.get(item.id) or CountedCrawl.empty(org_id, index_id, item.id)
            await self._counting.count_crawl(item, so_far)
            if monotonic() > deadline:
                break

    async def _clear(self, org_id: UUID, collection_id: UUID, index_id: UUID) -> None:
        await self._counts.delete(org_id, index_id)
        if await self._indexed(org_id, collection_id):
            return  # The new index has taken over the payloads.
        await self._dedupe_index.drop(org_id, of_collection(collection_id))
        if collection := await self._indexed(org_id, collection_id):
            # It was made again meanwhile, and may have lost what it had added.
            for item in await self._items.in_collection(org_id, collection_id):
                await self._add_item(collection, item.id)

    async def _add_item(self, collection: ItemCollection, item_id: str) -> None:
        with suppress(FileDamaged, NotFound):
            scope = of_collection(collection.id)
            await self._dedupe_index.add_item(collection.org_id, item_id, scope)

    async def _indexed(self, org_id: UUID, collection_id: UUID) -> ItemCollection | None:
        """The collection, if it exists and has an index."""
        try:
            collection = await self._collections.get(org_id, collection_id)
        except NotFound:
            return None
        return collection if collection.dedupe_index else None


def _index_named(collection: ItemCollection, index_id: UUID) -> IndexStatus | None:
    index = collection.dedupe_index
    return index if index and index.id == index_id else None
