"""Shows members their organisation's collections."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.collections.contents import (
    CollectionContents,
    CollectionDownload,
    CollectionView,
    lay_out_download,
)
from crawlyard.actions.collections.index_status import IndexStatuses
from crawlyard.actions.files.links import FileOut, Holder
from crawlyard.domain.collections.collection import Access
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.store import PageFilter
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.retrieval.listings import PageInFile
from crawlyard.storage.records import Listing, Window


@dataclass
class CollectionCatalog:
    _collections: CollectionStore
    _items: ItemStore
    _page_summaries: PageSummaries
    _contents: CollectionContents
    _index_statuses: IndexStatuses

    async def get(self, actor: Actor, collection_id: UUID) -> CollectionView:
        collection = await self._collections.get(actor.org_id, collection_id)
        await self._index_statuses.mark_crawling([collection])
        return self._contents.view(collection, Holder.of(actor))

    async def get_for_replay(self, actor: Actor, collection_id: UUID) -> CollectionView:
        collection = await self._collections.get(actor.org_id, collection_id)
        await self._index_statuses.mark_crawling([collection])
        files = await self._contents.files_by_name(collection)
        return await self._contents.view_for_replay(collection, files, Holder.of(actor))

    async def matching(
        self,
        actor: Actor,
        window: Window,
        *,
        name: str | None = None,
        name_prefix: str | None = None,
        access: Access | None = None,
        has_dedupe_index: bool | None = None,
    ) -> Listing[CollectionView]:
        found = await self._collections.page(
            actor.org_id,
            window,
            name=name,
            name_prefix=name_prefix,
            access=access,
            has_dedupe_index=has_dedupe_index,
        )
        await self._index_statuses.mark_crawling(found.entries)
        holder = Holder.of(actor)
        return Listing([self._contents.view(it, holder) for it in found.entries], found.total)

    async def names(self, actor: Actor) -> list[str]:
        return await self._collections.all_names(actor.org_id)

    async def files_by_collection(self, actor: Actor) -> dict[str, list[FileOut]]:
        """Links to the files of the first 1,000 collections, by the collections' names."""
        found, holder = await self._collections.page(actor.org_id, Window()), Holder.of(actor)
        return {
            it.name: self._contents.links_to(await self._contents.files_by_name(it), holder)
            for it in found.entries
        }

    async def pages(
        self, actor: Actor, collection_id: UUID, wanted: PageFilter, window: Window
    ) -> Listing[PageInFile]:
        collection = await self._collections.get(actor.org_id, collection_id)
        return await self._contents.pages(collection, wanted, window)

    async def captures_by_url(
        self, actor: Actor, collection_id: UUID, url_prefix: str, count: int
    ) -> list[dict[str, Any]]:
        """Lists the URLs that were captured most often, each with its latest captures."""
        await self._collections.get(actor.org_id, collection_id)
        item_ids = [it.id for it in await self._items.in_collection(actor.org_id, collection_id)]
        return await self._page_summaries.captures_by_url(actor.org_id, item_ids, url_prefix, count)

    async def download(self, actor: Actor, collection_id: UUID) -> CollectionDownload:
        collection = await self._collections.get(actor.org_id, collection_id)
        files = await self._contents.files_by_name(collection)
        return lay_out_download(actor.org.slug, collection, files)
