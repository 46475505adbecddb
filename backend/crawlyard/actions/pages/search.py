"""Searches the text of an organisation's pages, or of some of its items."""

from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.clients.search import ask_search
from crawlyard.domain.items.store import ARCHIVED
from crawlyard.protocol.search import Answer, Question
from crawlyard.storage.records import Window


async def search_pages(
    platform: Platform,
    org_id: UUID,
    text: str,
    item_id: str | None,
    collection_id: UUID | None,
    window: Window,
) -> Answer:
    item_ids = [(await platform.items.get(org_id, item_id, types=ARCHIVED)).id] if item_id else None
    if collection_id:
        await platform.collections.get(org_id, collection_id)
        members = await platform.items.in_collection(org_id, collection_id)
        item_ids = [it.id for it in members if not item_id or it.id == item_id]
    question = Question(
        org_id=org_id, text=text, item_ids=item_ids, page=window.page, page_size=window.size
    )
    settings = platform.settings
    return await ask_search(settings.search_url, platform.keys, question, settings.ca_bundle)
