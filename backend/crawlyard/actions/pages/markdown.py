"""Gives members archived pages as markdown, one at a time or a whole item's."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.page_documents import AT_ONCE, PageDocuments, a_few_at_once, one_window
from crawlyard.actions.pages.service import PageService
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.documents.choice import parsers_of
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import TimedOut, Unprocessable
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.protocol.scraping import Document


@dataclass
class ArchivedMarkdown:
    _items: ItemStore
    _pages: PageStore
    _documents: PageDocuments
    _page_service: PageService
    _readers: CaptureReaders

    async def of_page(self, actor: Actor, item_id: str, page_id: UUID, *, main_only: bool) -> str:
        page = await self._page_service.get(actor, item_id, page_id)
        if (document := await self._documents.kept(page)) is None:
            item = await self._items.find(page.org_id, page.item_id) if page.is_file else None
            options = _options(item, main_only)
            with self._readers.open() as reader:
                document = await self._documents.convert(reader, page, options, is_batch=False)
            if document["metadata"].get("deadline"):
                raise TimedOut("SCRAPE_TIMEOUT", "The file takes too long to be read on demand.")
        is_unread = document["metadata"].get("pagesUnread") and not document.get("markdown")
        if "markdown" not in document or is_unread:
            raise Unprocessable("no_markdown", document.get("warning"))
        return str(document["markdown"])

    async def of_item(
        self, actor: Actor, item_id: str, types: ItemTypes, *, main_only: bool
    ) -> AsyncIterator[list[Document]]:
        """Yields a document for each page, in the order of capture, a few at a time."""
        item = await self._items.get(actor.org_id, item_id, types=types)
        if item.discarded:
            return
        options, first = _options(item, main_only), 0
        with self._readers.open() as reader:

            async def document(page: Page) -> Document:
                kept = await self._documents.kept(page)
                return kept or await self._documents.convert_or_explain(reader, page, options)

            while pages := one_window(
                await self._pages.in_order(item.org_id, item.id, first, AT_ONCE * 4)
            ):
                yield await a_few_at_once(document, pages)
                first = pages[-1].order + 1


def _options(item: Item | None, main_only: bool) -> ScrapeOptions:
    parsers = parsers_of(item.config if item else None)
    return ScrapeOptions(only_main_content=main_only, parsers=parsers)
