"""Searches the text of an organisation's pages, or of some of its items."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.clients.search import ask_search
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.keys import Keys
from crawlyard.protocol.search import SearchQuery, SearchReply
from crawlyard.settings import Settings
from crawlyard.storage.records import Window


@dataclass
class PageSearch:
    _keys: Keys
    _settings: Settings
    _collections: CollectionStore
    _items: ItemStore

    async def search(
        self,
        actor: Actor,
        text: str,
        item_id: str | None,
        collection_id: UUID | None,
        window: Window,
    ) -> SearchReply:
        """Asks the search role, about the items that `item_id` and `collection_id` leave."""
        org_id = actor.org_id
        item_ids = (
            [(await self._items.get(org_id, item_id, types=ARCHIVED)).id] if item_id else None
        )
        if collection_id:
            await self._collections.get(org_id, collection_id)
            members = await self._items.in_collection(org_id, collection_id)
            item_ids = [it.id for it in members if not item_id or it.id == item_id]
        question = SearchQuery(
            org_id=org_id, text=text, item_ids=item_ids, page=window.page, page_size=window.size
        )
        settings = self._settings
        return await ask_search(settings.search_url, self._keys, question, settings.ca_bundle)
