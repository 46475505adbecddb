"""Shows visitors an organisation's published collections, and lets an owner open the gallery.

Tags, verdicts, notes and how a page was crawled are the organisation's own, and are left out.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.collections.changes import PublicProfile
from crawlyard.actions.collections.contents import (
    CollectionContents,
    CollectionDownload,
    CollectionView,
    NamedFiles,
    lay_out_download,
)
from crawlyard.actions.collections.published import PublishedCollections, check_offers_download
from crawlyard.actions.files.links import Holder
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.page import Page
from crawlyard.domain.pages.store import PageFilter
from crawlyard.errors import Invalid, NotFound
from crawlyard.retrieval.listings import PageInFile
from crawlyard.storage.records import Listing, Window


class Published(NamedTuple):
    """A collection that `GalleryService` has just found to be open to anyone."""

    org: Org
    collection: ItemCollection


@dataclass
class GalleryService:
    _collections: CollectionStore
    _orgs: OrgStore
    _audit: AuditLog
    _contents: CollectionContents
    _published: PublishedCollections

    async def set_profile(self, actor: Actor, profile: PublicProfile) -> None:
        actor.require(Role.OWNER)
        if not (fields := profile.sent()):
            raise Invalid("no_update_data", "Give at least one field to change.")
        if profile.publishes_more(actor.org):
            actor.refuse_if_read_only()
        write = partial(self._orgs.update, actor.org_id, **fields)
        enabled = profile.enable_public_profile
        await self._audit.change(actor, "set_public_profile", write, enabled=enabled)

    async def front_page(
        self, org_slug: str, window: Window
    ) -> tuple[Org, Listing[CollectionView]]:
        """Lists the public collections of an organisation whose gallery is open."""
        org = await self._orgs.find_by_slug(org_slug)
        if org is None or not org.enable_public_profile:
            raise NotFound("public_profile_not_found", "There is no such gallery.")
        found = await self._collections.page(org.id, window, access="public")
        views = [self._contents.view(it, Holder(collection=it.id)) for it in found.entries]
        return org, Listing([_view_for_visitors(it) for it in views], found.total)

    async def by_id(self, org_id: UUID, collection_id: UUID) -> Published:
        org = await self._orgs.find(org_id)
        return _published(org, await self._collections.get(org_id, collection_id) if org else None)

    async def by_slug(self, org_slug: str, slug: str) -> Published:
        org = await self._orgs.find_by_slug(org_slug)
        return _published(org, await self._collections.by_slug(org.id, slug) if org else None)

    async def view(self, published: Published) -> CollectionView:
        """Shows the collection with whichever of its files are ready for visitors."""
        files, _ = await self._published.public_files(published.collection)
        return await self._view(published.collection, files)

    async def view_for_replay(self, published: Published) -> CollectionView:
        """Shows the collection to a player, which is refused while no file is ready."""
        files = await self._published.files_for_replay(published.collection)
        return await self._view(published.collection, files)

    async def pages(
        self, published: Published, wanted: PageFilter, window: Window
    ) -> Listing[PageInFile]:
        # No filter or order may tell of the review. Pages that failed are part of the report.
        wanted = replace(wanted, reviewed=None, approved=(), has_notes=None, is_error=False)
        if window.sort_by in ("notes", "approved"):
            raise Invalid("invalid_sort_by", "sortBy must be one of: url, title.")
        found = await self._contents.pages(published.collection, wanted, window)
        return Listing(_pages_for_visitors(found.entries), found.total)

    async def download(
        self, published: Published
    ) -> tuple[CollectionDownload, Callable[[], Awaitable[None]]]:
        """Lays out the download, with a check that raises once a part of it is withdrawn."""
        org, collection = published
        check_offers_download(collection)
        files = await self._published.files_for_download(collection)
        download = lay_out_download(org.slug, collection, files)
        return download, self._published.download_check(collection, files)

    async def thumbnail(self, published: Published) -> tuple[bytes, str]:
        """Returns the image and its media type."""
        return await self._published.thumbnail(published.collection)

    async def _view(self, collection: ItemCollection, files: NamedFiles) -> CollectionView:
        visitor = Holder(collection=collection.id)
        return _view_for_visitors(await self._contents.view_for_replay(collection, files, visitor))


def _published(org: Org | None, collection: ItemCollection | None) -> Published:
    """Refuses a private collection just as one that does not exist."""
    if org is None or collection is None or not collection.is_public:
        raise collection_not_found()
    return Published(org, collection)


def _view_for_visitors(view: CollectionView) -> CollectionView:
    collection = view.collection.model_copy(update={"tags": [], "dedupe_index": None})
    return replace(view, collection=collection, first_pages=_pages_for_visitors(view.first_pages))


def _pages_for_visitors(pages: list[PageInFile]) -> list[PageInFile]:
    return [replace(it, page=_without_private_fields(it.page)) for it in pages]


def _without_private_fields(page: Page) -> Page:
    unset = dict.fromkeys(("problem", "approved", "reviewer_id", "modified"))
    return page.model_copy(update={**unset, "lane": "", "notes": [], "qa": {}})
