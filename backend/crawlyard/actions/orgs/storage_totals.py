from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.transactions import Transactions
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.intakes import IntakeStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.seed_files import SeedFileStore


@dataclass
class StorageTotals:
    _transactions: Transactions
    _collections: CollectionStore
    _files: FileStore
    _intakes: IntakeStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _seed_files: SeedFileStore

    async def recalculate_storage(self, org_id: UUID) -> None:
        async def write() -> None:
            await self._orgs.lock(org_id)
            charges = await self._files.charges(org_id)
            arriving = await self._intakes.total_charged(org_id)
            sizes = {
                "bytes_stored_crawls": charges.get("crawls", 0),
                "bytes_stored_uploads": charges.get("uploads", 0) + arriving,
                "bytes_stored_seed_files": await self._seed_files.total_size(org_id),
                "bytes_stored_profiles": await self._profiles.total_size(org_id),
                "bytes_stored_thumbnails": await self._collections.thumbnail_bytes(org_id),
            }
            await self._orgs.update(org_id, bytes_stored=sum(sizes.values()), **sizes)

        await self._transactions.run(write)
