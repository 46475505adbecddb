from typing import Any
from uuid import UUID

from crawlyard.actions.collections.membership import refresh_collections_of, set_collections
from crawlyard.actions.platform import Platform
from crawlyard.actions.webhooks import notify
from crawlyard.domain.items.item import ItemTypes

_RATINGS = ("Bad", "Poor", "Fair", "Good", "Excellent")


async def update_item(
    platform: Platform,
    org_id: UUID,
    item_id: str,
    fields: dict[str, Any],
    types: ItemTypes,
) -> None:
    async def write() -> None:
        if "tags" in fields:  # Items share their tallies, so it waits before it does any work.
            await platform.orgs.lock(org_id)
        before = await platform.items.get(org_id, item_id, "crawl_not_found", types)
        own = {name: value for name, value in fields.items() if name != "collection_ids"}
        item = await platform.items.update(org_id, item_id, **own) if own else None
        if item and item.tags != before.tags:
            await refresh_collections_of(platform, item)
        if "collection_ids" in fields:
            await set_collections(platform, before, fields["collection_ids"])
        if item and item.review_status and item.review_status != before.review_status:
            await notify(
                platform,
                org_id,
                "crawlReviewed",
                itemId=item_id,
                reviewStatus=item.review_status,
                reviewStatusLabel=_RATINGS[item.review_status - 1],
                description=item.description,
            )

    await platform.transaction(write)
