"""Deletes items at once as far as users can see, and leaves the bulk to a task."""

from collections.abc import Sequence
from uuid import UUID

from crawlyard.actions.collections.membership import refresh_collections_of
from crawlyard.actions.platform import Platform
from crawlyard.actions.runs.change_state import change_state, count_finished, last_crawl_of
from crawlyard.actions.webhooks import notify
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.store import ARCHIVED
from crawlyard.domain.orgs.store import Stored
from crawlyard.domain.webhooks.store import Event
from crawlyard.errors import Forbidden
from crawlyard.protocol.states import State
from crawlyard.storage import object_keys


async def delete_items(
    platform: Platform,
    org_id: UUID,
    item_ids: Sequence[str],
    only_those_of: UUID | None,
    types: ItemTypes,
) -> int:
    """All of those that have one of the types, or none."""

    async def write() -> int:
        await platform.orgs.lock(org_id)
        named = [
            await platform.items.get(org_id, it, types=ARCHIVED) for it in dict.fromkeys(item_ids)
        ]
        items = [item for item in named if item.type in types]
        for item in items:
            check_may_delete(item, only_those_of)
            await _delete(platform, item)
        await refresh_collections_of(platform, *items)
        return len(items)

    return await platform.transaction(write)


def check_may_delete(item: Item, only_those_of: UUID | None) -> None:
    if only_those_of and item.user_id != only_those_of:
        raise Forbidden("not_allowed", "Only an owner may delete another member's item.")


async def _delete(platform: Platform, item: Item) -> None:
    org_id = item.org_id
    for qa_item in await platform.items.qa_runs(org_id, item.id):
        await delete_qa_item(platform, qa_item)
    await _cancel_runs(platform, item)
    await count_finished(platform, item, -1)
    await release_files(platform, item)
    await platform.items.delete(org_id, item.id)
    if item.job_kind and item.seed_list_id:
        await platform.seed_lists.delete(org_id, item.seed_list_id)
    if item.type == "crawl":
        await platform.orgs.count_crawls(org_id, -1)
    if item.workflow_id:
        latest = await platform.items.latest_of_workflow(org_id, item.workflow_id)
        last = last_crawl_of(latest) if latest else None
        await platform.workflows.set_last_crawl(org_id, item.workflow_id, last)
    event: Event = "uploadDeleted" if item.type == "upload" else "crawlDeleted"
    await notify(platform, org_id, event, itemId=item.id)


async def delete_qa_item(platform: Platform, item: Item) -> None:
    await _cancel_runs(platform, item)
    await release_files(platform, item)
    await platform.items.delete(item.org_id, item.id)


async def _cancel_runs(platform: Platform, item: Item) -> None:
    for run in await platform.runs.of_item(item.org_id, item.id):
        if run.active:
            await change_state(platform, run, State.CANCELED)


async def release_files(platform: Platform, item: Item) -> None:
    """Refunds an item's files and puts them out of reach. A task removes what is stored."""
    org_id = item.org_id
    for store in (platform.files, platform.snapshots, platform.downloads):
        await store.delete_of_item(org_id, item.id)
    await platform.jobs.delete(org_id, item.id)
    kind: Stored = "uploads" if item.type == "upload" else "crawls"
    if item.type != "qa":
        await platform.orgs.charge_bytes(org_id, kind, -item.file_size)
    if item.workflow_id:
        await platform.workflows.count(org_id, item.workflow_id, total_size=-item.file_size)
    await platform.tasks.add(org_id, "purge_item", item_id=item.id)


async def purge_item(platform: Platform, org_id: UUID, item_id: str) -> bool:
    """False if a run is still being taken down, and could yet write something."""
    runs = await platform.runs.of_item(org_id, item_id)
    if any(run.driven for run in runs):
        return False
    await platform.objects.delete_under(object_keys.files(org_id, item_id))
    await platform.objects.abort_uploads(object_keys.public_copies(org_id, item_id))
    await platform.objects.delete_under(object_keys.public_copies(org_id, item_id))
    await platform.objects.delete_under(object_keys.snapshots(org_id, item_id))
    await platform.pages.delete_of_item(org_id, item_id)
    await platform.document_texts.delete_of_item(org_id, item_id)
    await platform.job_results.delete(org_id, item_id)
    await platform.log.delete_of_item(org_id, item_id)
    for run in runs:
        if run.subject_id:
            await platform.scores.drop(org_id, run.subject_id, run.id)
        await platform.ledger.delete(run)
        await platform.runs.delete(run)
    return True
