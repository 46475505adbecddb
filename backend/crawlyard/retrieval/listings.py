"""Lists pages together with the name of the file that holds each, which a player needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from crawlyard.domain.items.files import FileStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.scores import Scored
from crawlyard.domain.pages.store import PageFilter, PageStore
from crawlyard.retrieval.references import file_listing
from crawlyard.storage.records import Listing, Window

FIRST_PAGES = 25


@dataclass(frozen=True)
class PageInFile:
    page: Page
    filename: str | None
    """None if the page failed, or is not sealed yet."""


@dataclass
class PageListings:
    """Lists the pages of items that the caller has already been allowed to see."""

    _files: FileStore
    _pages: PageStore

    async def matching(
        self,
        org_id: UUID,
        item_ids: Collection[str],
        wanted: PageFilter,
        window: Window,
        scored: Scored | None = None,
    ) -> Listing[PageInFile]:
        found = await self._pages.page(org_id, item_ids, wanted, window, scored)
        return Listing(await self.in_files(org_id, found.entries), found.total)

    async def first(self, org_id: UUID, item_ids: Collection[str]) -> list[PageInFile]:
        """Lists the earliest pages, with which a player opens."""
        return await self.in_files(org_id, await self._pages.first(org_id, item_ids, FIRST_PAGES))

    async def in_files(self, org_id: UUID, pages: Sequence[Page]) -> list[PageInFile]:
        files = await self._files.of_items(org_id, {it.item_id for it in pages}) if pages else []
        holders = (file_listing(it, files) for it in pages)
        return [
            PageInFile(page, file.name if file else None)
            for page, file in zip(pages, holders, strict=True)
        ]
