"""What each recent download was made of, so that it can resume after the crawl has moved on."""

from datetime import datetime
from uuid import UUID

from crawlyard.archive.multi_wacz import Span
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

DOWNLOADS = CollectionSchema(
    "downloads",
    owner=Owner.item(deleted_early=True),
    exported=False,
    indexes=[index("org_id item_id user_id asked"), EXPIRING],
)


class Download(Record):
    id: str
    org_id: UUID
    item_id: str
    user_id: UUID
    etag: str
    prefer_single: bool
    pieces: list[bytes | Span]
    partial: bool
    snapshot_id: UUID | None
    asked: datetime
    expires: datetime


class DownloadStore:
    def __init__(self, database: Database) -> None:
        self._downloads = database[DOWNLOADS]

    async def keep(self, download: Download) -> None:
        row = download.to_row()
        await self._downloads.update({"_id": row.pop("_id")}, {"$set": row}, upsert=True)

    async def by_etag(self, org_id: UUID, item_id: str, etag: str) -> Download | None:
        where = {"org_id": org_id, "item_id": item_id, "etag": etag}
        return Download.maybe(await self._downloads.find_one(where))

    async def latest(
        self, org_id: UUID, item_id: str, user_id: UUID, prefer_single: bool
    ) -> Download | None:
        where = {
            "org_id": org_id,
            "item_id": item_id,
            "user_id": user_id,
            "prefer_single": prefer_single,
        }
        return Download.maybe(await self._downloads.find_one(where, [("asked", -1)]))

    async def delete_of_item(self, org_id: UUID, item_id: str) -> None:
        await self._downloads.delete({"org_id": org_id, "item_id": item_id})
