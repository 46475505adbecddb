"""One page's text in two crawls, side by side."""

import asyncio

from crawlyard.actions.items.damage import naming_damage
from crawlyard.actions.items.snapshot import holdings
from crawlyard.actions.pages.page_documents import kept_document
from crawlyard.actions.pages.page_files import file_holding
from crawlyard.actions.pages.page_texts import page_texts
from crawlyard.actions.platform import Platform
from crawlyard.content.text_diff import Piece, text_diff
from crawlyard.domain.items.item import Item
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import page_not_found


async def page_diff(platform: Platform, old: Item | None, new: Item, url: str) -> list[Piece]:
    before = await platform.captures.at(old.org_id, old.id, url) if old else None
    now = await platform.captures.at(new.org_id, new.id, url)
    if before is None and now is None:
        raise page_not_found()
    texts = await asyncio.gather(_text(platform, before), _text(platform, now))
    return await asyncio.to_thread(text_diff, *texts)


async def _text(platform: Platform, page: Page | None) -> str:
    """A page's has the title as its first line. An error page's text is not the page's."""
    if page is None or page.status >= 400:
        return ""
    if document := await kept_document(platform, page):
        return str(document.get("markdown") or "")
    file = file_holding(page, (await holdings(platform, page.org_id, page.item_id)).files)
    if file is None:
        return ""
    texts = (f"{it.title}\n{it.text}" for it in page_texts(platform, file) if it.url == page.url)
    async with naming_damage(platform, file):
        return await asyncio.to_thread(lambda: next(texts, ""))
