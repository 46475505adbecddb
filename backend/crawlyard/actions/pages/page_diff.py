"""One page's text in two crawls, side by side."""

import asyncio
from dataclasses import dataclass

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.actions.pages.page_documents import PageDocuments
from crawlyard.actions.pages.page_files import file_holding
from crawlyard.actions.pages.page_texts import PageTexts
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.items.item import Item
from crawlyard.domain.pages.captures import CaptureStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import page_not_found


@dataclass
class PageDiffs:
    _captures: CaptureStore
    _file_damage: FileDamage
    _page_documents: PageDocuments
    _page_texts: PageTexts
    _snapshot_service: SnapshotService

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
        if document := await self._page_documents.kept_document(page):
            return str(document.get("markdown") or "")
        file = file_holding(
            page, (await self._snapshot_service.holdings(page.org_id, page.item_id)).files
        )
        if file is None:
            return ""
        texts = (
            f"{it.title}\n{it.text}"
            for it in self._page_texts.page_texts(file)
            if it.url == page.url
        )
        async with self._file_damage.naming_damage(file):
            return await asyncio.to_thread(lambda: next(texts, ""))
