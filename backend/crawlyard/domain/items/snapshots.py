"""WACZ files of what a running crawl has not sealed yet. They are kept for some hours, unpaid."""

from uuid import UUID

from crawlyard.domain.items.files import WaczFile
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import CollectionSchema, Owner, index

SNAPSHOTS = CollectionSchema(
    "snapshots",
    owner=Owner.item(deleted_early=True),
    exported=False,
    indexes=[index("org_id item_id created")],
)


class SnapshotStore:
    def __init__(self, database: Database) -> None:
        self._snapshots = database[SNAPSHOTS]

    async def add(self, snapshot: WaczFile) -> None:
        await self._snapshots.insert(snapshot.to_row())

    async def find(self, org_id: UUID, snapshot_id: UUID) -> WaczFile | None:
        return WaczFile.maybe(
            await self._snapshots.find_one({"_id": snapshot_id, "org_id": org_id})
        )

    async def of_item(self, org_id: UUID, item_id: str) -> list[WaczFile]:
        """Lists an item's snapshots, the newest first."""
        rows = await self._snapshots.find({"org_id": org_id, "item_id": item_id}, [("created", -1)])
        return [WaczFile.from_row(row) for row in rows]

    async def delete(self, org_id: UUID, snapshot_id: UUID) -> None:
        await self._snapshots.delete({"_id": snapshot_id, "org_id": org_id})

    async def delete_of_item(self, org_id: UUID, item_id: str) -> None:
        await self._snapshots.delete({"org_id": org_id, "item_id": item_id})
