"""One page's text in two crawls, side by side."""

import asyncio
from dataclasses import dataclass

from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.runs.capture_readers import CaptureReaders
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.items.item import Item
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import page_not_found


@dataclass
class PageDiffs:
    _captures: CaptureStore
    _page_documents: PageDocuments
    _readers: CaptureReaders

    async def page_diff(self, old: Item | None, new: Item, url: str) -> list[Piece]:
        before = await self._captures.at(old.org_id, old.id, url) if old else None
        now = await self._captures.at(new.org_id, new.id, url)
        if before is None and now is None:
            raise page_not_found()
        texts = await asyncio.gather(self._text(before), self._text(now))
        return await asyncio.to_thread(text_diff, *texts)

    async def _text(self, page: Page | None) -> str:
        """A page's has the title as its first line. An error page's text is not the page's."""
        if page is None or page.status >= 400:
            return ""
        if document := await self._page_documents.kept(page):
            return str(document.get("markdown") or "")
        with self._readers.open() as reader:
            listed = await reader.text(page)
        return f"{listed.title}\n{listed.text}" if listed else ""
