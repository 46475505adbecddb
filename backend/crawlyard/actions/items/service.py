from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.webhooks import Webhooks
from crawlyard.domain.items.item import ItemTypes
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore

_RATINGS = ("Bad", "Poor", "Fair", "Good", "Excellent")


@dataclass
class ItemService:
    _transactions: Transactions
    _items: ItemStore
    _orgs: OrgStore
    _collection_membership: CollectionMembership
    _webhooks: Webhooks

    async def update_item(
        self,
        org_id: UUID,
        item_id: str,
        fields: dict[str, Any],
        types: ItemTypes,
    ) -> None:
        async def write() -> None:
            if "tags" in fields:  # Items share their tallies, so it waits before it does any work.
                await self._orgs.lock(org_id)
            before = await self._items.get(org_id, item_id, "crawl_not_found", types)
            own = {name: value for name, value in fields.items() if name != "collection_ids"}
            item = await self._items.update(org_id, item_id, **own) if own else None
            if item and item.tags != before.tags:
                await self._collection_membership.refresh_collections_of(item)
            if "collection_ids" in fields:
                await self._collection_membership.set_collections(before, fields["collection_ids"])
            if item and item.review_status and item.review_status != before.review_status:
                await self._webhooks.notify(
                    org_id,
                    "crawlReviewed",
                    itemId=item_id,
                    reviewStatus=item.review_status,
                    reviewStatusLabel=_RATINGS[item.review_status - 1],
                    description=item.description,
                )

        await self._transactions.run(write)
