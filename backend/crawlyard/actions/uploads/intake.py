"""Charges an upload as it arrives, and clears up after it however it ends.

The task that clears up is written first, and the api keeps putting it off. So a controller does
the job if the api dies.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog

from crawlyard.actions.collections.membership import refresh_collections_of
from crawlyard.actions.platform import Platform
from crawlyard.actions.quotas import storage_left
from crawlyard.domain.items.intakes import Intake
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.tasks.store import TASK_LEASE_SECONDS, Task
from crawlyard.errors import Forbidden, Unavailable
from crawlyard.storage import object_keys
from crawlyard.storage.mongo import DatabaseError
from crawlyard.storage.objects import ObjectStoreError

log = structlog.get_logger()


@asynccontextmanager
async def taking_in(platform: Platform, intake: Intake) -> AsyncIterator[None]:
    async def write() -> Task:
        await platform.intakes.add(intake)
        details = intake.model_dump()
        return await platform.tasks.add(
            intake.org_id, "clear_intake", TASK_LEASE_SECONDS, intake=details
        )

    task = await platform.transaction(write)
    renewing = asyncio.create_task(_put_off(platform, task))
    try:
        yield
    finally:
        try:
            await clear_intake(platform, intake)
            await platform.tasks.finish(task)
        except (DatabaseError, Unavailable, *ObjectStoreError) as error:
            log.warning("a controller will clear up after an upload", error=repr(error))
        finally:
            renewing.cancel()


async def check_room(platform: Platform, org: Org, size: int) -> None:
    if org.read_only and (refusal := org.refusal_to_write()):
        raise refusal
    left = await storage_left(platform, org)
    if left is not None and size > left:
        raise Forbidden("storage_quota_reached", "The upload does not fit in the storage quota.")


async def charge(platform: Platform, intake: Intake, total: int) -> None:
    """Brings what the intake is charged to `total`."""

    async def write() -> None:
        org = await platform.orgs.lock(intake.org_id)
        before = await platform.intakes.update_if_open(intake, charged=total)
        if before is None:
            raise Unavailable("upload_interrupted", "The upload was given up for lost; try again.")
        if total > before.charged:
            await check_room(platform, org, total - before.charged)
        await platform.orgs.charge_bytes(org.id, "uploads", total - before.charged)

    await platform.transaction(write)


async def clear_intake(platform: Platform, intake: Intake) -> None:
    """Leaves only what the item now consists of. Safe to repeat."""
    intake = await platform.intakes.close(intake) or intake
    org_id, item_id = intake.org_id, intake.item_id
    if intake.replaced_id:
        await platform.pages.delete_of_run(org_id, item_id, intake.replaced_id)
        await platform.pages.move(org_id, intake.page_owner, item_id)
        for objects_of in (object_keys.intake, object_keys.public_copies):
            await platform.objects.delete_under(objects_of(org_id, item_id, intake.replaced_id))
    # Read after the move: by now the item may be deleted, or replaced once more.
    kept = {
        it.key for it in await platform.files.of_item(org_id, item_id) if it.run_id == intake.id
    }
    prefix = object_keys.intake(org_id, item_id, intake.id)
    await platform.objects.abort_uploads(prefix)
    await platform.objects.delete_under(prefix, keep=kept.__contains__)
    if not kept:
        for owner in {intake.page_owner, item_id}:
            await platform.pages.delete_of_run(org_id, owner, intake.id)

    async def write() -> None:
        if await platform.intakes.delete(intake) and intake.charged:
            await platform.orgs.charge_bytes(org_id, "uploads", -intake.charged)
        if intake.replaced_id and (item := await platform.items.find(org_id, item_id)):
            await refresh_collections_of(platform, item)

    await platform.transaction(write)


async def _put_off(platform: Platform, task: Task) -> None:
    while True:
        await asyncio.sleep(TASK_LEASE_SECONDS / 6)
        with suppress(DatabaseError):
            await platform.tasks.postpone(task, TASK_LEASE_SECONDS)
