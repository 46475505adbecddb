"""Creates, describes and deletes collections."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.transactions import Transactions
from crawlyard.actions.webhooks import Webhooks
from crawlyard.clock import now
from crawlyard.content.images import image_type
from crawlyard.domain.collections.collection import NO_HOME, ItemCollection, Thumbnail
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.tasks.payloads import CopyForVisitors
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid
from crawlyard.protocol.naming import choose_slug, comparable

OLD_SLUGS_KEPT = 20


@dataclass
class CollectionService:
    _transactions: Transactions
    _collections: CollectionStore
    _items: ItemStore
    _orgs: OrgStore
    _pages: PageStore
    _tasks: TaskStore
    _workflows: WorkflowStore
    _collection_membership: CollectionMembership
    _webhooks: Webhooks

    async def create_collection(
        self, org_id: UUID, fields: dict[str, Any], item_ids: Sequence[str]
    ) -> UUID:
        async def write() -> UUID:
            await self._orgs.lock(org_id)
            slug = await self._slug(org_id, fields, None)
            collection = ItemCollection.model_validate({**fields, "org_id": org_id, "slug": slug})
            await self._collections.add(collection)
            if item_ids:
                await self._collection_membership.move_items(
                    org_id, collection.id, item_ids, inside=True
                )
            return collection.id

        return await self._transactions.run(write)

    async def update_collection(
        self, org_id: UUID, collection_id: UUID, fields: dict[str, Any]
    ) -> None:
        async def write() -> None:
            collection = await self._claim(org_id, collection_id)
            changes = {**fields, "modified": now()}
            if "slug" in fields or fields.get("name", collection.name) != collection.name:
                named = {"name": collection.name, **fields}
                changes["slug"] = await self._slug(org_id, named, collection_id)
                used = dict.fromkeys([*collection.old_slugs, comparable(collection.slug)])
                changes["old_slugs"] = list(used)[-OLD_SLUGS_KEPT:]
            await self._collections.update(collection, **changes)
            if fields.get("access", "private") != "private":
                await self._tasks.add_once(org_id, CopyForVisitors(id=collection_id), collection_id)

        await self._transactions.run(write)

    async def set_home_page(self, org_id: UUID, collection_id: UUID, page_id: UUID | None) -> None:
        async def write() -> None:
            collection = await self._claim(org_id, collection_id)
            home: dict[str, Any] = NO_HOME
            if page_id:
                items = await self._items.in_collection(org_id, collection_id)
                page = await self._pages.find_among(org_id, [it.id for it in items], page_id)
                home = dict(zip(NO_HOME, (page.url, page.ts, page.id, page.item_id), strict=True))
            await self._collections.update(collection, modified=now(), **home)

        await self._transactions.run(write)

    async def set_thumbnail(
        self, org_id: UUID, collection_id: UUID, user_id: UUID, name: str, image: bytes
    ) -> None:
        await self._collections.get(org_id, collection_id)
        mime = await asyncio.to_thread(image_type, image)
        if mime is None:
            raise Invalid(
                "invalid_thumbnail", "A thumbnail must be a whole PNG, JPEG, GIF or WebP."
            )
        digest = hashlib.sha256(image).hexdigest()
        thumbnail = Thumbnail(name=name, mime=mime, size=len(image), sha256=digest, user_id=user_id)

        async def write() -> None:
            await self._replace_thumbnail(
                await self._claim(org_id, collection_id), thumbnail, image
            )

        await self._transactions.run(write)

    async def delete_thumbnail(self, org_id: UUID, collection_id: UUID) -> None:
        async def write() -> None:
            await self._replace_thumbnail(await self._claim(org_id, collection_id))

        await self._transactions.run(write)

    async def delete_collection(self, org_id: UUID, collection_id: UUID) -> None:
        async def write() -> None:
            collection = await self._claim(org_id, collection_id)
            await self._replace_thumbnail(collection)
            await self._collections.delete(collection)
            await self._items.leave_collection(org_id, collection_id)
            await self._workflows.leave_collection(org_id, collection_id)
            await self._webhooks.notify(
                org_id, "collectionDeleted", collectionId=str(collection_id)
            )

        await self._transactions.run(write)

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
