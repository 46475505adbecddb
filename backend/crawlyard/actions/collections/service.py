"""Lets members create, fill, publish and delete collections."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.collections.changes import CollectionChange, CollectionIn
from crawlyard.actions.collections.contents import CollectionContents, CollectionView
from crawlyard.actions.collections.index_status import IndexStatuses
from crawlyard.actions.collections.membership import CollectionMembership, check_may_move
from crawlyard.actions.files.links import Holder
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.webhooks import Webhooks
from crawlyard.clock import now
from crawlyard.content.images import image_type
from crawlyard.domain.collections.collection import NO_HOME, ItemCollection, Thumbnail
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.tasks.payloads import CopyForVisitors
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid, TooLarge
from crawlyard.protocol.naming import choose_slug, comparable

OLD_SLUGS_KEPT = 20
MAX_THUMBNAIL_BYTES = 2 * 2**20


@dataclass
class CollectionService:
    _transactions: Transactions
    _collections: CollectionStore
    _items: ItemStore
    _orgs: OrgStore
    _pages: PageStore
    _tasks: TaskStore
    _workflows: WorkflowStore
    _audit: AuditLog
    _contents: CollectionContents
    _index_statuses: IndexStatuses
    _membership: CollectionMembership
    _webhooks: Webhooks

    async def create(self, actor: Actor, new: CollectionIn) -> UUID:
        actor.require(Role.CRAWLER)
        org_id, fields = actor.org_id, new.sent()
        access = fields.get("access")
        if access not in (None, "private"):
            actor.refuse_if_read_only()

        async def write() -> UUID:
            await self._orgs.lock(org_id)
            slug = await self._slug(org_id, fields, None)
            collection = ItemCollection.model_validate({**fields, "org_id": org_id, "slug": slug})
            await self._collections.add(collection)
            if new.crawl_ids:
                await self._membership.move_items(org_id, collection.id, new.crawl_ids, inside=True)
            await self._audit.record(
                actor, "create_collection", coll_id=collection.id, name=new.name, access=access
            )
            return collection.id

        return await self._transactions.run(write)

    async def update(self, actor: Actor, collection_id: UUID, change: CollectionChange) -> None:
        actor.require(Role.CRAWLER)
        org_id = actor.org_id

        async def write() -> None:
            collection = await self._claim(org_id, collection_id)
            if change.publishes_more(collection):
                actor.refuse_if_read_only()
            if not (fields := change.sent(collection)):
                raise Invalid("no_update_data", "Give at least one field to change.")
            changes = {**fields, "modified": now()}
            if "slug" in fields or fields.get("name", collection.name) != collection.name:
                named = {"name": collection.name, **fields}
                changes["slug"] = await self._slug(org_id, named, collection_id)
                used = dict.fromkeys([*collection.old_slugs, comparable(collection.slug)])
                changes["old_slugs"] = list(used)[-OLD_SLUGS_KEPT:]
            await self._collections.update(collection, **changes)
            if (access := fields.get("access")) not in (None, "private"):
                await self._tasks.add_once(org_id, CopyForVisitors(id=collection_id), collection_id)
            details = {"coll_id": collection_id, "fields": sorted(fields), "access": access}
            await self._audit.record(actor, "update_collection", **details)

        await self._transactions.run(write)

    async def add_items(
        self, actor: Actor, collection_id: UUID, item_ids: Sequence[str]
    ) -> CollectionView:
        return await self._move(actor, "add_to_collection", collection_id, item_ids)

    async def remove_items(
        self, actor: Actor, collection_id: UUID, item_ids: Sequence[str]
    ) -> CollectionView:
        return await self._move(actor, "remove_from_collection", collection_id, item_ids)

    async def set_home_page(self, actor: Actor, collection_id: UUID, page_id: UUID | None) -> None:
        """Chooses the page at which replay opens. None goes back to the list of pages."""
        actor.require(Role.CRAWLER)
        org_id = actor.org_id

        async def write() -> None:
            collection = await self._claim(org_id, collection_id)
            if collection.is_public:
                actor.refuse_if_read_only()
            home: dict[str, Any] = NO_HOME
            if page_id:
                items = await self._items.in_collection(org_id, collection_id)
                page = await self._pages.find_among(org_id, [it.id for it in items], page_id)
                home = dict(zip(NO_HOME, (page.url, page.ts, page.id, page.item_id), strict=True))
            await self._collections.update(collection, modified=now(), **home)

        await self._audit.change(actor, "set_home_page", write, coll_id=collection_id)

    async def set_thumbnail(
        self, actor: Actor, collection_id: UUID, name: str, image: bytes
    ) -> None:
        actor.require(Role.CRAWLER)
        if refusal := actor.org.refusal_to_write(uses_time=False):
            raise refusal
        if len(image) > MAX_THUMBNAIL_BYTES:
            message = f"A thumbnail may have at most {MAX_THUMBNAIL_BYTES} bytes."
            raise TooLarge("thumbnail_too_large", message)
        await self._collections.get(actor.org_id, collection_id)
        mime = await asyncio.to_thread(image_type, image)
        if mime is None:
            message = "A thumbnail must be a whole PNG, JPEG, GIF or WebP."
            raise Invalid("invalid_thumbnail", message)
        digest = hashlib.sha256(image).hexdigest()
        thumbnail = Thumbnail(
            name=name, mime=mime, size=len(image), sha256=digest, user_id=actor.user_id
        )

        async def write() -> None:
            collection = await self._claim(actor.org_id, collection_id)
            await self._replace_thumbnail(collection, thumbnail, image)

        await self._audit.change(actor, "set_thumbnail", write, coll_id=collection_id)

    async def delete_thumbnail(self, actor: Actor, collection_id: UUID) -> None:
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()

        async def write() -> None:
            await self._replace_thumbnail(await self._claim(actor.org_id, collection_id))

        await self._audit.change(actor, "delete_thumbnail", write, coll_id=collection_id)

    async def delete(self, actor: Actor, collection_id: UUID) -> None:
        """Deletes the collection, but not its items."""
        actor.require(Role.CRAWLER)
        actor.refuse_if_read_only()
        org_id = actor.org_id

        async def write() -> None:
            org = await self._orgs.lock(org_id)
            collection = await self._claim(org_id, collection_id)
            if collection.dedupe_index:
                message = "Delete the collection's deduplication index first."
                raise Invalid("not_allowed_while_dedupe_index_exists", message)
            await self._replace_thumbnail(collection)
            await self._collections.delete(collection)
            await self._items.leave_collection(org_id, collection_id)
            await self._workflows.leave_collection(org_id, collection_id)
            defaults = org.crawling_defaults or {}
            if defaults.get("dedupeCollId") == str(collection_id):
                await self._orgs.update(org_id, crawling_defaults=defaults | {"dedupeCollId": None})
            await self._webhooks.notify(
                org_id, "collectionDeleted", collectionId=str(collection_id)
            )

        await self._audit.change(actor, "delete_collection", write, coll_id=collection_id)

    async def _move(
        self,
        actor: Actor,
        action: Literal["add_to_collection", "remove_from_collection"],
        collection_id: UUID,
        item_ids: Sequence[str],
    ) -> CollectionView:
        actor.require(Role.CRAWLER)
        org_id, inside = actor.org_id, action == "add_to_collection"

        async def write() -> ItemCollection:
            check_may_move(actor, await self._claim(org_id, collection_id), inside=inside)
            await self._membership.move_items(org_id, collection_id, item_ids, inside=inside)
            return await self._collections.get(org_id, collection_id)

        details = {"coll_id": collection_id, "crawl_ids": item_ids}
        collection = await self._audit.change(actor, action, write, **details)
        await self._index_statuses.mark_crawling([collection])
        return self._contents.view(collection, Holder.of(actor))

    async def _claim(self, org_id: UUID, collection_id: UUID) -> ItemCollection:
        if collection := await self._collections.claim(org_id, collection_id):
            return collection
        raise collection_not_found()

    async def _slug(self, org_id: UUID, fields: dict[str, Any], own_id: UUID | None) -> str:
        if fields.get("slug"):
            return choose_slug(fields["name"], fields["slug"])
        return await self._collections.free_slug(org_id, fields["name"], own_id)

    async def _replace_thumbnail(
        self,
        collection: ItemCollection,
        thumbnail: Thumbnail | None = None,
        image: bytes = b"",
    ) -> None:
        before = collection.thumbnail.size if collection.thumbnail else 0
        await self._collections.keep_thumbnail(collection, image)
        await self._collections.update(collection, thumbnail=thumbnail, modified=now())
        await self._orgs.charge_bytes(collection.org_id, "thumbnails", len(image) - before)
