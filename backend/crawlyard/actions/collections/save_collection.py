"""Creates, describes and deletes collections."""

import asyncio
import hashlib
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from crawlyard.actions.collections.membership import move_items
from crawlyard.actions.platform import Platform
from crawlyard.actions.webhooks import notify
from crawlyard.clock import now
from crawlyard.content.images import image_type
from crawlyard.domain.collections.collection import NO_HOME, ItemCollection, Thumbnail
from crawlyard.domain.collections.store import collection_not_found
from crawlyard.errors import Invalid
from crawlyard.protocol.naming import choose_slug, comparable

OLD_SLUGS_KEPT = 20


async def create_collection(
    platform: Platform, org_id: UUID, fields: dict[str, Any], item_ids: Sequence[str]
) -> UUID:
    async def write() -> UUID:
        await platform.orgs.lock(org_id)
        slug = await _slug(platform, org_id, fields, None)
        collection = ItemCollection.model_validate({**fields, "org_id": org_id, "slug": slug})
        await platform.collections.add(collection)
        if item_ids:
            await move_items(platform, org_id, collection.id, item_ids, inside=True)
        return collection.id

    return await platform.transaction(write)


async def update_collection(
    platform: Platform, org_id: UUID, collection_id: UUID, fields: dict[str, Any]
) -> None:
    async def write() -> None:
        collection = await _claim(platform, org_id, collection_id)
        changes = {**fields, "modified": now()}
        if "slug" in fields or fields.get("name", collection.name) != collection.name:
            named = {"name": collection.name, **fields}
            changes["slug"] = await _slug(platform, org_id, named, collection_id)
            used = dict.fromkeys([*collection.old_slugs, comparable(collection.slug)])
            changes["old_slugs"] = list(used)[-OLD_SLUGS_KEPT:]
        await platform.collections.update(collection, **changes)
        if fields.get("access", "private") != "private":
            await platform.tasks.add_once(org_id, "copy_for_visitors", collection_id)

    await platform.transaction(write)


async def set_home_page(
    platform: Platform, org_id: UUID, collection_id: UUID, page_id: UUID | None
) -> None:
    async def write() -> None:
        collection = await _claim(platform, org_id, collection_id)
        home: dict[str, Any] = NO_HOME
        if page_id:
            items = await platform.items.in_collection(org_id, collection_id)
            page = await platform.pages.find_among(org_id, [it.id for it in items], page_id)
            home = dict(zip(NO_HOME, (page.url, page.ts, page.id, page.item_id), strict=True))
        await platform.collections.update(collection, modified=now(), **home)

    await platform.transaction(write)


async def set_thumbnail(
    platform: Platform, org_id: UUID, collection_id: UUID, user_id: UUID, name: str, image: bytes
) -> None:
    await platform.collections.get(org_id, collection_id)
    mime = await asyncio.to_thread(image_type, image)
    if mime is None:
        raise Invalid("invalid_thumbnail", "A thumbnail must be a whole PNG, JPEG, GIF or WebP.")
    digest = hashlib.sha256(image).hexdigest()
    thumbnail = Thumbnail(name=name, mime=mime, size=len(image), sha256=digest, user_id=user_id)

    async def write() -> None:
        await _replace_thumbnail(
            platform, await _claim(platform, org_id, collection_id), thumbnail, image
        )

    await platform.transaction(write)


async def delete_thumbnail(platform: Platform, org_id: UUID, collection_id: UUID) -> None:
    async def write() -> None:
        await _replace_thumbnail(platform, await _claim(platform, org_id, collection_id))

    await platform.transaction(write)


async def delete_collection(platform: Platform, org_id: UUID, collection_id: UUID) -> None:
    async def write() -> None:
        collection = await _claim(platform, org_id, collection_id)
        await _replace_thumbnail(platform, collection)
        await platform.collections.delete(collection)
        await platform.items.leave_collection(org_id, collection_id)
        await platform.workflows.leave_collection(org_id, collection_id)
        await notify(platform, org_id, "collectionDeleted", collectionId=str(collection_id))

    await platform.transaction(write)


async def _claim(platform: Platform, org_id: UUID, collection_id: UUID) -> ItemCollection:
    if collection := await platform.collections.claim(org_id, collection_id):
        return collection
    raise collection_not_found()


async def _slug(
    platform: Platform, org_id: UUID, fields: dict[str, Any], own_id: UUID | None
) -> str:
    if fields.get("slug"):
        return choose_slug(fields["name"], fields["slug"])
    return await platform.collections.free_slug(org_id, fields["name"], own_id)


async def _replace_thumbnail(
    platform: Platform,
    collection: ItemCollection,
    thumbnail: Thumbnail | None = None,
    image: bytes = b"",
) -> None:
    before = collection.thumbnail.size if collection.thumbnail else 0
    await platform.collections.keep_thumbnail(collection, image)
    await platform.collections.update(collection, thumbnail=thumbnail, modified=now())
    await platform.orgs.charge_bytes(collection.org_id, "thumbnails", len(image) - before)
