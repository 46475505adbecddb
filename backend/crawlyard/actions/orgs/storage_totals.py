from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.transactions import Transactions
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.intakes import IntakeStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.seed_files import SeedFileStore


@dataclass
class StorageTotals:
    _transactions: Transactions
    _collections: CollectionStore
    _files: FileStore
    _intakes: IntakeStore
    _items: ItemStore
    _orgs: OrgStore
    _profiles: ProfileStore
    _seed_files: SeedFileStore

    async def recalculate_storage(self, org_id: UUID) -> None:
        async def write() -> None:
            await self._orgs.lock(org_id)
            uploads = await self._items.bytes_of(org_id, "upload")
            of_qa = await self._items.bytes_of(org_id, "qa")
            arriving = await self._intakes.total_charged(org_id)
            sizes = {
                "bytes_stored_crawls": await self._files.total_size(org_id) - uploads - of_qa,
                "bytes_stored_uploads": uploads + arriving,
                "bytes_stored_seed_files": await self._seed_files.total_size(org_id),
                "bytes_stored_profiles": await self._profiles.total_size(org_id),
                "bytes_stored_thumbnails": await self._collections.thumbnail_bytes(org_id),
            }
            await self._orgs.update(org_id, bytes_stored=sum(sizes.values()), **sizes)

        await self._transactions.run(write)
