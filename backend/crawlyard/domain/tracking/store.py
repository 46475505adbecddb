"""Stores each tracked page's last text, and the verdicts that a job's repeated step needs."""

import hashlib
from datetime import datetime
from uuid import UUID, uuid4

import orjson
from pydantic import Field

from crawlyard.clock import after, now
from crawlyard.storage.mongo import Database
from crawlyard.storage.records import Record
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

LIFETIME_SECONDS = 90 * 86400
VERDICT_SECONDS = 7 * 86400
"""Longer than a job waits to repeat a step."""

TRACKED_PAGES = CollectionSchema(
    "tracked_pages", owner=Owner.org(), exported=True, indexes=[index("org_id"), EXPIRING]
)
TRACKING_VERDICTS = CollectionSchema(
    "tracking_verdicts", owner=Owner.org(), exported=False, indexes=[index("org_id"), EXPIRING]
)


def tracking_key(org_id: UUID, url: str, tag: str | None) -> str:
    return f"{org_id}/{hashlib.sha256(orjson.dumps([url, tag or ''])).hexdigest()}"


class TrackedPage(Record):
    id: str
    org_id: UUID
    packed_text: bytes
    digest: str | None
    """Of the whole text, of which less may be kept. None if the page was gone."""
    version: UUID = Field(default_factory=uuid4)
    scraped: datetime = Field(default_factory=now)
    expires: datetime = Field(default_factory=lambda: after(LIFETIME_SECONDS))


class TrackingStore:
    def __init__(self, database: Database) -> None:
        self._pages = database[TRACKED_PAGES]
        self._verdicts = database[TRACKING_VERDICTS]

    async def find(self, org_id: UUID, key: str) -> TrackedPage | None:
        where = {"_id": key, "org_id": org_id, "expires": {"$gt": now()}}
        return TrackedPage.maybe(await self._pages.find_one(where))

    async def replace(self, previous: TrackedPage | None, page: TrackedPage) -> bool:
        """Stores `page`, unless another scrape has replaced `previous`. Needs a transaction."""
        current = await self.find(page.org_id, page.id)
        if current and (previous is None or current.version != previous.version):
            return False
        return await self._pages.update({"_id": page.id}, {"$set": page.to_row()}, upsert=True)

    async def verdict(self, org_id: UUID, key: str, scrape_id: str) -> bytes | None:
        row = await self._verdicts.find_one({"_id": f"{key}/{scrape_id}", "org_id": org_id})
        return row["packed"] if row else None

    async def keep_verdict(self, org_id: UUID, key: str, scrape_id: str, packed: bytes) -> None:
        row = {"org_id": org_id, "packed": packed, "expires": after(VERDICT_SECONDS)}
        await self._verdicts.update({"_id": f"{key}/{scrape_id}"}, {"$set": row}, upsert=True)
