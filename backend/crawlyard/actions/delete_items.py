"""Deletes items at once as far as users can see, and leaves the bulk to a task."""

from collections.abc import Sequence
from uuid import UUID

from crawlyard.actions.change_state import change_state, last_crawl_of
from crawlyard.actions.platform import Platform
from crawlyard.domain.items.item import Item
from crawlyard.errors import Forbidden
from crawlyard.protocol.states import SUCCESSFUL, State
from crawlyard.storage import object_keys


async def delete_items(
    platform: Platform, org_id: UUID, item_ids: Sequence[str], only_those_of: UUID | None
) -> int:
    """All of them or none."""

    async def write() -> int:
        items = [await platform.items.get(org_id, item_id) for item_id in dict.fromkeys(item_ids)]
        if only_those_of and any(item.user_id != only_those_of for item in items):
            raise Forbidden("not_allowed", "Only an owner may delete another member's crawl.")
        for item in items:
            await _delete(platform, item)
        return len(items)

    return await platform.transaction(write)


async def _delete(platform: Platform, item: Item) -> None:
    org_id = item.org_id
    for run in await platform.runs.of_item(org_id, item.id):
        if run.active:
            await change_state(platform, run, State.CANCELED)
    await platform.items.delete(org_id, item.id)
    await platform.files.delete_of_item(org_id, item.id)
    await platform.orgs.count_crawls(org_id, -1)
    await platform.orgs.charge_crawl_bytes(org_id, -item.file_size)
    if item.workflow_id:
        await platform.workflows.count(
            org_id,
            item.workflow_id,
            crawl_count=-1,
            crawl_successful_count=-(item.state in SUCCESSFUL),
            total_size=-item.file_size,
        )
        latest = await platform.items.latest_of_workflow(org_id, item.workflow_id)
        last = last_crawl_of(latest) if latest else None
        await platform.workflows.set_last_crawl(org_id, item.workflow_id, last)
    await platform.tasks.add(org_id, "purge_item", item_id=item.id)


async def purge_item(platform: Platform, org_id: UUID, item_id: str) -> bool:
    """False if a run is still being taken down, and could yet write something."""
    runs = await platform.runs.of_item(org_id, item_id)
    if any(run.driven for run in runs):
        return False
    await platform.objects.delete_under(object_keys.files(org_id, item_id))
    await platform.pages.delete_of_item(org_id, item_id)
    await platform.log.delete_of_item(org_id, item_id)
    for run in runs:
        await platform.ledger.delete(run)
        await platform.runs.delete(run)
    return True
