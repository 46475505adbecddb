"""Takes in, lists and deletes the files of seeds that workflows can name."""

import asyncio
import hashlib
from collections.abc import AsyncIterable
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.quotas import StorageQuota
from crawlyard.content.seed_file import read_seed_file
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.workflows.seed_files import SeedFileStore, StoredSeedFile
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid, TooLarge
from crawlyard.settings import Settings
from crawlyard.storage.records import Listing, Window


@dataclass
class SeedFileService:
    _settings: Settings
    _orgs: OrgStore
    _seed_files: SeedFileStore
    _seed_lists: SeedListStore
    _workflows: WorkflowStore
    _audit: AuditLog
    _storage_quota: StorageQuota

    async def add(
        self, actor: Actor, name: str, chunks: AsyncIterable[bytes], declared_size: int = 0
    ) -> StoredSeedFile:
        """Reads a file's seeds and stores them. A refusal comes as early as it can."""
        actor.require(Role.CRAWLER)
        if refusal := actor.org.refusal_to_write(uses_time=False):
            raise refusal
        org_id = actor.org_id
        data = await _read_at_most(self._settings.max_seed_file_bytes, chunks, declared_size)
        read = await asyncio.to_thread(read_seed_file, data)
        digest = await asyncio.to_thread(hashlib.sha256, data)
        # Outside the transaction, which could not hold a list of this size.
        seed_list = await self._seed_lists.add(
            org_id, await asyncio.to_thread(NewSeeds.of, read.urls)
        )
        file = StoredSeedFile(
            org_id=org_id,
            name=name,
            size=len(data),
            sha256=digest.hexdigest(),
            user_id=actor.user_id,
            seed_list_id=seed_list.id,
            first_seed=seed_list.first,
            seed_count=seed_list.count,
            line_counts=read.counts,
            notes=read.notes,
        )

        async def write() -> None:
            await self._storage_quota.check_room(await self._orgs.lock(org_id), file.size)
            await self._seed_files.add(file)
            await self._orgs.charge_bytes(org_id, "seed_files", file.size)

        try:
            await self._audit.change(actor, "upload_seed_file", write, file_id=file.id, name=name)
        except Exception:
            await self.drop_list_if_unused(org_id, seed_list.id)
            raise
        return file

    async def page(self, actor: Actor, window: Window) -> Listing[StoredSeedFile]:
        return await self._seed_files.page(actor.org_id, window)

    async def get(self, actor: Actor, file_id: UUID) -> StoredSeedFile:
        return await self._seed_files.with_all_notes(actor.org_id, file_id)

    async def delete(self, actor: Actor, file_id: UUID) -> None:
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()
        org_id = actor.org_id

        async def write() -> StoredSeedFile:
            file = await self._seed_files.claim(org_id, file_id)
            if await self._workflows.uses_seed_file(org_id, file_id):
                raise Invalid("seed_file_in_use", "A workflow uses this seed file.")
            await self._seed_files.delete(org_id, file_id)
            await self._orgs.charge_bytes(org_id, "seed_files", -file.size)
            return file

        file = await self._audit.change(actor, "delete_seed_file", write, file_id=file_id)
        await self.drop_list_if_unused(org_id, file.seed_list_id)

    async def drop_list_if_unused(self, org_id: UUID, list_id: UUID) -> None:
        for store in (self._workflows, self._seed_files):
            if await store.refers_to_seed_list(org_id, list_id):
                return
        await self._seed_lists.delete(org_id, list_id)


async def _read_at_most(limit: int, chunks: AsyncIterable[bytes], declared_size: int) -> bytes:
    too_large = TooLarge("seed_file_too_large", f"A seed file may have at most {limit} bytes.")
    if declared_size > limit:
        raise too_large
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > limit:
            raise too_large
    return bytes(data)
