"""Gives members archived pages as markdown, one at a time."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.pages.markdown_hashes import has_markdown, options_for
from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.pages.service import PageService
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.domain.items.store import ItemStore
from crawlyard.errors import TimedOut, Unprocessable


@dataclass
class ArchivedMarkdown:
    _items: ItemStore
    _documents: PageDocuments
    _page_service: PageService
    _readers: CaptureReaders

    async def of_page(self, actor: Actor, item_id: str, page_id: UUID, *, main_only: bool) -> str:
        page = await self._page_service.get(actor, item_id, page_id)
        if (document := await self._documents.kept(page)) is None:
            item = await self._items.find(page.org_id, page.item_id) if page.is_file else None
            options = options_for(item, "main" if main_only else "whole")
            with self._readers.open() as reader:
                document = await self._documents.convert(reader, page, options, is_batch=False)
            if document["metadata"].get("deadline"):
                raise TimedOut("SCRAPE_TIMEOUT", "The file takes too long to be read on demand.")
        if not has_markdown(document):
            raise Unprocessable("no_markdown", document.get("warning"))
        return str(document["markdown"])
