"""Charges an upload as it arrives, and clears up after it however it ends.

The task that clears up is written first, and the api keeps putting it off. So a controller does
the job if the api dies.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import structlog

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.transactions import Transactions
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.intakes import Intake, IntakeStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.pages.texts import DocumentTextStore
from crawlyard.domain.tasks.payloads import ClearIntake, IntakeName, ReadDocuments
from crawlyard.domain.tasks.store import TASK_LEASE_SECONDS, Task, TaskStore
from crawlyard.errors import Unavailable
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Storages
from crawlyard.storage.mongo import DatabaseError
from crawlyard.storage.objects import ObjectStoreError

log = structlog.get_logger()


@dataclass
class IntakeService:
    _transactions: Transactions
    _document_texts: DocumentTextStore
    _files: FileStore
    _intakes: IntakeStore
    _items: ItemStore
    _storages: Storages
    _orgs: OrgStore
    _pages: PageStore
    _tasks: TaskStore
    _collection_membership: CollectionMembership
    _storage_quota: StorageQuota

    @asynccontextmanager
    async def taking_in(self, intake: Intake) -> AsyncIterator[None]:
        async def write() -> Task[ClearIntake]:
            await self._intakes.add(intake)
            name = IntakeName.model_validate(intake, from_attributes=True)
            return await self._tasks.add(
                intake.org_id, ClearIntake(intake=name), TASK_LEASE_SECONDS
            )

        task = await self._transactions.run(write)
        renewing = asyncio.create_task(self._put_off(task))
        try:
            yield
        finally:
            try:
                await self.clear_intake(intake)
                await self._tasks.finish(task)
            except (DatabaseError, Unavailable, *ObjectStoreError) as error:
                log.warning("a controller will clear up after an upload", error=repr(error))
            finally:
                renewing.cancel()

    async def charge(self, intake: Intake, total: int) -> None:
        """Brings what the intake is charged to `total`."""

        async def write() -> None:
            org = await self._orgs.lock(intake.org_id)
            before = await self._intakes.update_if_open(intake, charged=total)
            if before is None:
                raise Unavailable(
                    "upload_interrupted", "The upload was given up for lost; try again."
                )
            if total > before.charged:
                await self._storage_quota.check_room(org, total - before.charged)
            await self._orgs.charge_bytes(org.id, "uploads", total - before.charged)

        await self._transactions.run(write)

    async def clear_intake(self, intake: Intake) -> None:
        """Leaves only what the item now consists of. Safe to repeat."""
        intake = await self._intakes.close(intake) or intake
        org_id, item_id = intake.org_id, intake.item_id
        if intake.replaced_id:
            await self._pages.delete_of_run(org_id, item_id, intake.replaced_id)
            await self._pages.move(org_id, intake.page_owner, item_id)
            for objects_of in (object_keys.intake, object_keys.public_copies):
                await self._storages.delete_under(objects_of(org_id, item_id, intake.replaced_id))
        # Read after the move: by now the item may be deleted, or replaced once more.
        current = await self._files.of_item(org_id, item_id)
        files = [it for it in current if it.run_id == intake.id]
        kept = {it.location for it in files}
        if intake.replaced_id and files:
            await self._document_texts.keep_only(org_id, item_id, [it.id for it in files])
        prefix = object_keys.intake(org_id, item_id, intake.id)
        await self._storages.abort_uploads(prefix)
        await self._storages.delete_under(prefix, keep=kept)
        if not kept:
            for owner in {intake.page_owner, item_id}:
                await self._pages.delete_of_run(org_id, owner, intake.id)

        async def write() -> None:
            if await self._intakes.delete(intake):
                if intake.charged:
                    await self._orgs.charge_bytes(org_id, "uploads", -intake.charged)
                # Only now does the item have the pages of a replacement.
                for file in (it for it in files if it.texts == "pending"):
                    await self._tasks.add(org_id, ReadDocuments(id=file.id))
            if intake.replaced_id and (item := await self._items.find(org_id, item_id)):
                await self._collection_membership.refresh_collections_of(item)

        await self._transactions.run(write)

    async def _put_off(self, task: Task[ClearIntake]) -> None:
        while True:
            await asyncio.sleep(TASK_LEASE_SECONDS / 6)
            with suppress(DatabaseError):
                await self._tasks.postpone(task, TASK_LEASE_SECONDS)
