"""Shows members an item's pages, and keeps their verdicts and notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.pages.page import Note, Page
from crawlyard.domain.pages.scores import Scored
from crawlyard.domain.pages.store import PageFilter, PageStore, page_not_found
from crawlyard.retrieval.listings import PageInFile, PageListings
from crawlyard.storage.records import Listing, Window


@dataclass
class PageService:
    _audit: AuditLog
    _items: ItemStore
    _pages: PageStore
    _listings: PageListings

    async def matching(
        self,
        actor: Actor,
        item_id: str,
        wanted: PageFilter,
        window: Window,
        scored: Scored | None = None,
    ) -> Listing[PageInFile]:
        # First, so that a wrong sort is refused whether or not the item exists.
        found = await self._listings.matching(actor.org_id, [item_id], wanted, window, scored)
        return found if await self._has_pages(actor, item_id) else Listing([], 0)

    async def get(self, actor: Actor, item_id: str, page_id: UUID) -> Page:
        if not await self._has_pages(actor, item_id):
            raise page_not_found()
        return await self._pages.get(actor.org_id, item_id, page_id)

    async def get_in_file(self, actor: Actor, item_id: str, page_id: UUID) -> PageInFile:
        page = await self.get(actor, item_id, page_id)
        return (await self._listings.in_files(actor.org_id, [page]))[0]

    async def review(
        self, actor: Actor, item_id: str, page_id: UUID, approved: bool | None
    ) -> None:
        """Approves or rejects a page. None takes the verdict back."""
        actor.require(Role.CRAWLER)
        page = await self.get(actor, item_id, page_id)
        write = partial(self._pages.review, page, approved, actor.user_id)
        await self._audit.change(actor, "review_page", write, **_ids(page), approved=approved)

    async def add_note(self, actor: Actor, item_id: str, page_id: UUID, text: str) -> Note:
        actor.require(Role.CRAWLER)
        page = await self.get(actor, item_id, page_id)
        note = Note(text=text, user_id=actor.user_id, user_name=actor.name)
        write = partial(self._pages.add_note, page, note)
        await self._audit.change(actor, "add_note", write, **_ids(page))
        return note

    async def edit_note(
        self, actor: Actor, item_id: str, page_id: UUID, note_id: UUID, text: str
    ) -> Note:
        """Replaces a note's text, which makes the actor its author."""
        actor.require(Role.CRAWLER)
        page = await self.get(actor, item_id, page_id)
        note = Note(id=note_id, text=text, user_id=actor.user_id, user_name=actor.name)
        write = partial(self._pages.replace_note, page, note)
        await self._audit.change(actor, "edit_note", write, **_ids(page))
        return note

    async def delete_notes(
        self, actor: Actor, item_id: str, page_id: UUID, note_ids: Sequence[UUID]
    ) -> None:
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()
        page = await self.get(actor, item_id, page_id)
        write = partial(self._pages.delete_notes, page, note_ids)
        await self._audit.change(actor, "delete_notes", write, **_ids(page))

    async def _has_pages(self, actor: Actor, item_id: str) -> bool:
        """Hides the pages of a deleted or discarded crawl, which linger until they are purged."""
        item = await self._items.find(actor.org_id, item_id)
        return item is not None and not item.discarded


def _ids(page: Page) -> dict[str, object]:
    return {"crawl_id": page.item_id, "page_id": page.id}
