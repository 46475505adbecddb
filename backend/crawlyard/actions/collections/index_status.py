"""Keeps the state and the figures of a collection's deduplication index in step with its members.

What writes here is a step of the caller's transaction, which has claimed the collection. Reading
files is left to a task (`index_building.py`).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.collections.collection import IndexStats, IndexStatus, ItemCollection
from crawlyard.domain.collections.index_counts import CountedCrawl, IndexCountStore
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ItemFilter, ItemStore
from crawlyard.domain.tasks.payloads import BuildDedupeIndex, DropDedupeIndex
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.protocol.states import ACTIVE
from crawlyard.storage.records import Window

_UNPAGED = Window(size=0)


@dataclass
class IndexStatuses:
    _collections: CollectionStore
    _counts: IndexCountStore
    _items: ItemStore
    _tasks: TaskStore

    async def ensure_index(self, org_id: UUID, collection_id: UUID | None) -> None:
        """Claims the collection, if one is named, and gives it an index unless it has one."""
        collection = await self._collections.claim(org_id, collection_id) if collection_id else None
        if collection and collection.dedupe_index is None:
            await self.replace_index(collection, IndexStatus(state="initing"))

    async def replace_index(self, collection: ItemCollection, new: IndexStatus | None) -> None:
        """Has the new index built, and the present one cleared away."""
        if old := collection.dedupe_index:
            dropping = DropDedupeIndex(id=collection.id, index_id=old.id)
            await self._tasks.add(collection.org_id, dropping)
        if new:
            new.task_id = await self._queue_building(collection, new)
        await self._collections.update(collection, dedupe_index=new)

    async def follow_members(
        self, collection: ItemCollection, members: Sequence[Item], task_id: UUID | None = None
    ) -> None:
        """Works out the figures anew, and has the crawls that they lack counted.

        Only the index's own task, which passes its id, can declare it ready.
        """
        if (index := collection.dedupe_index) is None:
            return
        counted = await self._counts.crawls(collection.org_id, index.id)
        index.stats = _stats(members, counted)
        if task_id:
            index.last_saved_at = now()
        if uncounted(members, counted):
            index.task_id = index.task_id or await self._queue_building(collection, index)
            index.state = "purging" if index.state == "purging" else "importing"
        elif task_id == index.task_id:
            index.state, index.task_id = "ready", None
        await self._collections.update(collection, dedupe_index=index)

    async def crawls_using(self, collection: ItemCollection) -> list[Item]:
        """The unfinished crawls that are deduplicated against the collection."""
        return await self._unfinished(collection.org_id, collection.id)

    async def mark_crawling(self, collections: Sequence[ItemCollection]) -> None:
        """Shows which indexes are in use. That is not stored, so no way of ending can miss it."""
        ready = {
            it.id: it.dedupe_index
            for it in collections
            if it.dedupe_index and it.dedupe_index.state == "ready"
        }
        for crawl in await self._unfinished(collections[0].org_id) if ready else ():
            if crawl.dedupe_coll_id in ready:
                ready[crawl.dedupe_coll_id].state = "crawling"

    async def _unfinished(self, org_id: UUID, collection_id: UUID | None = None) -> list[Item]:
        wanted = ItemFilter(states=ACTIVE, dedupe_coll_id=collection_id)
        return (await self._items.crawls(org_id, wanted, _UNPAGED, 0)).entries

    async def _queue_building(self, collection: ItemCollection, index: IndexStatus) -> UUID:
        building = BuildDedupeIndex(id=collection.id, index_id=index.id)
        return (await self._tasks.add(collection.org_id, building)).id


def uncounted(members: Sequence[Item], counted: Mapping[str, CountedCrawl]) -> list[Item]:
    """The crawls that are new to an index, or have gained a file. It holds no uploads."""
    return [
        it
        for it in members
        if it.type == "crawl"
        and (it.id not in counted or counted[it.id].file_count != it.file_count)
    ]


def _stats(members: Sequence[Item], counted: Mapping[str, CountedCrawl]) -> IndexStats:
    present = {it.id for it in members if it.type == "crawl"}
    crawls = counted.values()
    removed = [it for it in crawls if it.item_id not in present]
    urls, hashes = sum(it.total_urls for it in crawls), sum(it.unique_hashes for it in crawls)
    return IndexStats(
        total_urls=urls,
        unique_hashes=hashes,
        dupe_urls=urls - hashes,
        conserved_size=sum(it.conserved_size for it in crawls),
        estimated_redundant_size=sum(it.redundant_size for it in crawls),
        total_crawls=len(crawls),
        total_crawl_size=sum(it.size for it in crawls),
        removed_crawls=len(removed),
        removed_crawl_size=sum(it.size for it in removed),
        update_progress=1 - len(uncounted(members, counted)) / max(len(present), 1),
    )
