"""Makes an upload whose files are stored, and whose pages are indexed, an archived item."""

from collections.abc import Sequence

from crawlyard.actions.collections.membership import (
    check_not_overfull,
    claim_collections,
    collect_finished,
)
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import count_finished
from crawlyard.actions.webhooks import notify
from crawlyard.domain.items.files import WaczFile
from crawlyard.domain.items.item import Item


async def record_upload(
    platform: Platform, item: Item, files: Sequence[WaczFile]
) -> list[WaczFile]:
    """In a transaction. Returns the files that it replaces, whose objects and pages are left."""
    org_id = item.org_id
    await platform.orgs.lock(org_id)
    await claim_collections(platform, org_id, item.collection_ids)
    replaced = await platform.files.of_item(org_id, item.id)
    old = await platform.items.find(org_id, item.id)
    if old:
        await count_finished(platform, old, -1)
        for store in (platform.files, platform.downloads):
            await store.delete_of_item(org_id, item.id)
        await platform.items.delete(org_id, item.id)
    kept = old.collection_ids if old else []
    item = item.model_copy(
        update={
            "file_size": sum(file.size for file in files),
            "file_count": len(files),
            "collection_ids": list(dict.fromkeys([*kept, *item.collection_ids])),
        }
    )
    await platform.items.add(item)
    for collection_id in item.collection_ids:
        await check_not_overfull(platform, org_id, collection_id)
    for file in files:
        await platform.files.add(file)
    refund = old.file_size if old else 0
    await platform.orgs.charge_bytes(org_id, "uploads", item.file_size - refund)
    await count_finished(platform, item, 1)
    await notify(platform, org_id, "uploadFinished", itemId=item.id, state=item.state.value)
    await collect_finished(platform, item, ())
    return replaced
