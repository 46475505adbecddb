"""Moves items into and out of collections, and keeps the collections' totals up to date.

All but `describe_pages` are steps of the caller's transaction.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.collections.index_status import IndexStatuses
from crawlyard.actions.webhooks import Webhooks
from crawlyard.clock import now
from crawlyard.domain.collections.collection import NO_HOME, ItemCollection
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.items.item import Item
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.domain.tasks.payloads import CopyForVisitors, DescribeCollection
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.webhooks.store import Event
from crawlyard.errors import Invalid, NotFound

MAX_ITEMS = 10_000
MAX_TAGS = 1000
PAGES_DESCRIBED_AT_ONCE = 5000
"""The pages of a larger collection are gone through by a task."""


@dataclass
class CollectionMembership:
    _collections: CollectionStore
    _items: ItemStore
    _orgs: OrgStore
    _page_summaries: PageSummaries
    _tasks: TaskStore
    _index_statuses: IndexStatuses
    _webhooks: Webhooks

    async def claim_collections(self, org_id: UUID, ids: Iterable[UUID]) -> None:
        """Checks that they exist, and keeps them from being deleted before the caller commits."""
        for collection_id in ids:
            if await self._collections.claim(org_id, collection_id) is None:
                raise Invalid("invalid_collection_id", f"There is no collection {collection_id}.")

    async def check_not_overfull(self, org_id: UUID, collection_id: UUID) -> None:
        if await self._items.count_in_collection(org_id, collection_id) > MAX_ITEMS:
            raise Invalid("collection_full", f"A collection may have at most {MAX_ITEMS} items.")

    async def move_items(
        self, org_id: UUID, collection_id: UUID, item_ids: Sequence[str], *, inside: bool
    ) -> None:
        """Moves items into the collection, or out of it, unless they are there already."""
        if await self._collections.claim(org_id, collection_id) is None:
            raise collection_not_found()
        items = await self._items.by_id(org_id, item_ids)
        for item_id in item_ids:
            if inside and (item_id not in items or items[item_id].type not in ARCHIVED):
                await self._items.get(org_id, item_id, types=ARCHIVED)
        moving = [it.id for it in items.values() if (collection_id in it.collection_ids) != inside]
        if not moving:
            return
        await self._items.put_in_collection(org_id, moving, collection_id, inside)
        if inside:
            await self.check_not_overfull(org_id, collection_id)
        await self._refresh(org_id, collection_id)
        event: Event = "addedToCollection" if inside else "removedFromCollection"
        await self._webhooks.notify(
            org_id, event, collectionId=str(collection_id), itemIds=sorted(moving)
        )

    async def set_collections(self, actor: Actor, item: Item, wanted: Sequence[UUID]) -> None:
        """Moves an item so that it is in just these collections."""
        await self.claim_collections(item.org_id, wanted)
        for changed in sorted(set(wanted) ^ set(item.collection_ids)):
            inside = changed in wanted
            check_may_move(actor, await self._collections.get(item.org_id, changed), inside=inside)
            await self.move_items(item.org_id, changed, [item.id], inside=inside)

    async def collect_finished(self, item: Item, joining: Iterable[UUID]) -> None:
        """Counts an item that has just succeeded in its collections, and adds it to `joining`.

        A full or deleted collection is passed over, so that it cannot fail the item.
        """
        org_id = item.org_id
        for collection_id in dict.fromkeys([*item.collection_ids, *joining]):
            if not (collection := await self._collections.claim(org_id, collection_id)):
                continue
            if collection.is_public and (await self._orgs.get(org_id)).read_only:
                # A read-only organisation publishes nothing, not even what was added while it ran.
                await self.move_items(org_id, collection_id, [item.id], inside=False)
                continue
            if collection_id not in item.collection_ids:
                if await self._items.count_in_collection(org_id, collection_id) >= MAX_ITEMS:
                    continue
                await self._items.put_in_collection(org_id, [item.id], collection_id, True)
            await self._refresh(org_id, collection_id)
            ids = {"collectionId": str(collection_id), "itemIds": [item.id]}
            await self._webhooks.notify(org_id, "addedToCollection", **ids)

    async def refresh_collections_of(self, *items: Item) -> None:
        """Updates totals after the items' pages, files or tags changed, or they were deleted."""
        for org_id, collection_id in {
            (it.org_id, one) for it in items for one in it.collection_ids
        }:
            await self._refresh(org_id, collection_id)

    async def describe_pages(self, org_id: UUID, collection_id: UUID, version: int) -> None:
        """Does the task that works out a large collection's dates, hosts and unique pages."""
        with suppress(NotFound):
            collection = await self._collections.get(org_id, collection_id)
            if collection.counted_version != version:
                return  # A later task has it.
            items = await self._items.in_collection(org_id, collection_id)
            described = await self._page_summaries.describe(org_id, [it.id for it in items])
            await self._collections.describe(collection, described)

    async def _refresh(self, org_id: UUID, collection_id: UUID) -> None:
        collection = await self._collections.claim(org_id, collection_id)
        if collection is None:
            return
        items = await self._items.in_collection(org_id, collection_id)
        tags = Counter(tag for item in items for tag in item.tags)
        pages = sum(item.page_count for item in items)
        fields: dict[str, Any] = {
            "modified": now(),
            "counted_version": collection.version,
            "crawl_count": len(items),
            "page_count": pages,
            "total_size": sum(item.whole_size for item in items),
            "tags": [tag for tag, _ in tags.most_common(MAX_TAGS)],
        }
        if collection.home_item_id not in {item.id for item in items}:
            fields |= NO_HOME
        if pages <= PAGES_DESCRIBED_AT_ONCE:
            fields |= await self._page_summaries.describe(org_id, [item.id for item in items])
        else:
            await self._tasks.add(
                org_id, DescribeCollection(id=collection_id, version=collection.version)
            )
        await self._collections.update(collection, **fields)
        await self._index_statuses.follow_members(collection, items)
        if collection.is_public and items:
            await self._tasks.add_once(org_id, CopyForVisitors(id=collection_id), collection_id)


def check_may_move(actor: Actor, collection: ItemCollection, *, inside: bool) -> None:
    """Refuses a read-only organisation the moves that publish an item or undo private work.

    Taking an item out of a published collection takes access away, and so is allowed.
    """
    if inside == collection.is_public:
        actor.refuse_if_read_only()
