"""Keeps the text of the documents that crawls have captured, because it is costly to make."""

import asyncio
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

import orjson
from isal import isal_zlib

from crawlyard.domain.pages.page import Page
from crawlyard.protocol.scraping import Document
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import CollectionSchema, Owner, index

DOCUMENT_TEXTS = CollectionSchema(
    "document_texts",
    owner=Owner.item(),
    exported=True,
    indexes=[index("org_id item_id file_id order")],
)


@dataclass(frozen=True)
class DocumentText:
    """One document that was read, compressed, with the page that it came from."""

    url: str
    ts: datetime
    order: int
    packed: bytes

    @classmethod
    def of(cls, page: Page, document: Document) -> "DocumentText":
        return cls(page.url, page.ts, page.order, isal_zlib.compress(orjson.dumps(document)))

    def document(self) -> Document:
        document: Document = orjson.loads(isal_zlib.decompress(self.packed))
        return document


_FIELDS = ("url", "ts", "order", "packed")


class DocumentTextStore:
    """One row for each captured file that has been read."""

    def __init__(self, database: Database) -> None:
        self._texts = database[DOCUMENT_TEXTS]

    async def add(
        self, page: Page, file_id: UUID | None, text: DocumentText, *, is_scan: bool = False
    ) -> None:
        """`file_id` is None until the page is in a WACZ whose documents have been read."""
        owner = {"org_id": page.org_id, "item_id": page.item_id, "file_id": file_id}
        fields = {**owner, **vars(text), "is_scan": is_scan}
        # A patch keeps the id of a page that it captures again.
        await self._texts.update({"_id": page.id}, {"$set": fields}, upsert=True)

    async def of_page(self, page: Page) -> Document | None:
        """Finds the text of the page's present capture, and not of one that a patch replaced."""
        row = await self._texts.find_one({"_id": page.id, "org_id": page.org_id, "ts": page.ts})
        return row and await asyncio.to_thread(
            DocumentText(*map(row.__getitem__, _FIELDS)).document
        )

    async def of_file(
        self, org_id: UUID, item_id: str, file_id: UUID, first: int, count: int, *, scans: bool
    ) -> list[DocumentText]:
        """Lists the texts of one pass over a file: that over its `scans`, or the first."""
        where = {"org_id": org_id, "item_id": item_id, "file_id": file_id, "order": {"$gte": first}}
        where["is_scan"] = True if scans else {"$ne": True}
        rows = await self._texts.find(where, [("order", 1)], limit=count)
        return [DocumentText(*map(it.__getitem__, _FIELDS)) for it in rows]

    async def keep_only(self, org_id: UUID, item_id: str, file_ids: list[UUID]) -> None:
        """Deletes the texts of the files that an item no longer has."""
        where = {"org_id": org_id, "item_id": item_id, "file_id": {"$nin": file_ids}}
        await self._texts.delete(where)
