import asyncio
import hashlib
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.quotas import StorageQuota
from crawlyard.actions.transactions import Transactions
from crawlyard.content.seed_file import read_seed_file
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.workflows.seed_files import SeedFileStore, StoredSeedFile
from crawlyard.domain.workflows.seed_lists import NewSeeds, SeedListStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid


@dataclass
class SeedFileService:
    _transactions: Transactions
    _orgs: OrgStore
    _seed_files: SeedFileStore
    _seed_lists: SeedListStore
    _workflows: WorkflowStore
    _storage_quota: StorageQuota

    async def add_seed_file(
        self, org_id: UUID, user_id: UUID, name: str, data: bytes
    ) -> StoredSeedFile:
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
            user_id=user_id,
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
            await self._transactions.run(write)
        except Exception:
            await self.drop_seed_list_if_unused(org_id, seed_list.id)
            raise
        return file

    async def delete_seed_file(self, org_id: UUID, file_id: UUID) -> None:
        async def write() -> StoredSeedFile:
            file = await self._seed_files.claim(org_id, file_id)
            if await self._workflows.uses_seed_file(org_id, file_id):
                raise Invalid("seed_file_in_use", "A workflow uses this seed file.")
            await self._seed_files.delete(org_id, file_id)
            await self._orgs.charge_bytes(org_id, "seed_files", -file.size)
            return file

        file = await self._transactions.run(write)
        await self.drop_seed_list_if_unused(org_id, file.seed_list_id)

    async def drop_seed_list_if_unused(self, org_id: UUID, list_id: UUID) -> None:
        for store in (self._workflows, self._seed_files):
            if await store.refers_to_seed_list(org_id, list_id):
                return
        await self._seed_lists.delete(org_id, list_id)
