from collections.abc import Sequence
from uuid import UUID

from crawlyard.domain.pages.page import Page
from crawlyard.errors import NotFound
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Window, list_records

_SORTS = {"url": "url", "title": "title"}


class PageStore:
    def __init__(self, database: Database) -> None:
        self._pages = database["pages"]

    async def add(
        self, org_id: UUID, item_id: str, sequence: int, first_order: int, pages: Sequence[Row]
    ) -> None:
        owner = {"org_id": org_id, "item_id": item_id, "sequence": sequence}
        await self._pages.insert_many(
            [{**page, **owner, "order": order} for order, page in enumerate(pages, first_order)]
        )

    async def get(self, org_id: UUID, item_id: str, page_id: UUID) -> Page:
        row = await self._pages.find_one({"_id": page_id, "org_id": org_id, "item_id": item_id})
        if row is None:
            raise NotFound("page_not_found", "There is no such page.")
        return Page.from_row(row)

    async def page(self, org_id: UUID, item_id: str, window: Window) -> Listing[Page]:
        where = {"org_id": org_id, "item_id": item_id}
        sort = window.sort(_SORTS, [("order", 1)])
        return await list_records(Page, self._pages, where, sort, window)

    async def delete_of_item(self, org_id: UUID, item_id: str) -> None:
        await self._pages.delete({"org_id": org_id, "item_id": item_id})
