from typing import Any
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.webhooks import notify

_RATINGS = ("Bad", "Poor", "Fair", "Good", "Excellent")


async def update_item(
    platform: Platform, org_id: UUID, item_id: str, fields: dict[str, Any]
) -> None:
    async def write() -> None:
        before = await platform.items.get(org_id, item_id, "crawl_not_found")
        item = await platform.items.update(org_id, item_id, **fields) if fields else None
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
