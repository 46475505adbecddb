"""Reads what one item holds: its files and first pages, its seeds, and its log."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.files.links import FileLinks, FileOut, Holder
from crawlyard.actions.items.catalog import ItemCatalog, ItemSummary
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.actions.roles import require_superuser
from crawlyard.domain.accounts.users import User
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.item import Item, ItemTypes
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.protocol.config import Seed
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.states import PAUSED, SUCCESSFUL
from crawlyard.retrieval.listings import PageInFile, PageListings
from crawlyard.storage.records import Listing, Window


@dataclass(frozen=True)
class ItemDetails:
    summary: ItemSummary
    files: list[FileOut]
    collection_names: dict[UUID, str]
    first_pages: list[PageInFile] | None
    """None until the item has succeeded, because until then a page may be in no file."""


@dataclass
class ItemContents:
    _collections: CollectionStore
    _files: FileStore
    _items: ItemStore
    _log: LogStore
    _seed_lists: SeedListStore
    _catalog: ItemCatalog
    _file_links: FileLinks
    _page_listings: PageListings
    _snapshots: SnapshotService

    async def details(
        self, actor: Actor, item_id: str, types: ItemTypes, *, partial: bool
    ) -> ItemDetails:
        """Describes an item and links to its files. `partial` includes an unfinished crawl's."""
        item = await self._items.get(actor.org_id, item_id, types=types)
        return await self._details(item, Holder.of(actor), partial)

    async def details_for_editing(self, actor: Actor, item_id: str) -> ItemDetails:
        """Describes a crawl or an upload to a member who may change it."""
        actor.require(Role.CRAWLER)
        return await self.details(actor, item_id, ARCHIVED, partial=False)

    async def details_in_any_org(
        self, user: User, item_id: str, types: ItemTypes, *, partial: bool
    ) -> ItemDetails:
        require_superuser(user)
        item = await self._items.get_in_all_orgs(item_id, types=types)
        return await self._details(item, Holder(member=user.id), partial)

    async def seeds(self, actor: Actor, crawl_id: str, window: Window) -> Listing[Seed]:
        item = await self._items.get(actor.org_id, crawl_id)
        assert item.seed_list_id is not None
        return await self._seed_lists.page(actor.org_id, item.seed_list_id, item.seed_count, window)

    async def log_lines(
        self,
        actor: Actor,
        crawl_id: str,
        window: Window,
        *,
        levels: Collection[str] = (),
        contexts: Collection[str] = (),
    ) -> Listing[LogLine]:
        await self._items.get(actor.org_id, crawl_id)
        return await self._log.page(
            actor.org_id, crawl_id, window, levels=levels, contexts=contexts
        )

    async def open_log(
        self, actor: Actor, crawl_id: str, *, levels: Collection[str], contexts: Collection[str]
    ) -> AsyncIterator[bytes]:
        """Returns the whole log as a stream of JSON lines, once the crawl is known to exist."""
        await self._items.get(actor.org_id, crawl_id)
        return self._log.read(actor.org_id, crawl_id, levels=levels, contexts=contexts)

    async def _details(self, item: Item, holder: Holder, partial: bool) -> ItemDetails:
        files: list[WaczFile] = []
        if item.active_patch_id and not partial:  # Or each look would pack the patch anew.
            if item.state in SUCCESSFUL:
                files = await self._files.of_item(item.org_id, item.id)
        elif partial or item.state in SUCCESSFUL | PAUSED:
            held = await self._snapshots.holdings(item.org_id, item.id)
            item, files = held.item, held.files
        first_pages = None
        if item.state in SUCCESSFUL:
            first_pages = await self._page_listings.first(item.org_id, [item.id])
        return ItemDetails(
            summary=(await self._catalog.summarise([item]))[0],
            files=[self._file_links.file_out(file, holder) for file in files],
            collection_names=await self._collections.names(item.org_id, item.collection_ids),
            first_pages=first_pages,
        )
