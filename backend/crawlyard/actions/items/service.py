"""Lets members edit and delete crawls and uploads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.items.deletion import ItemDeletion
from crawlyard.actions.webhooks import Webhooks
from crawlyard.domain.items.item import Item, ItemTypes, Rating
from crawlyard.domain.items.store import ARCHIVED, ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import CrawlyardError, Invalid, NotFound
from crawlyard.protocol.wire import Ids, Name, Tags, Text, WireModel

_RATINGS = ("Bad", "Poor", "Fair", "Good", "Excellent")


class CrawlChange(WireModel):
    name: Name | None = None
    description: Text | None = None
    tags: Tags | None = None
    collection_ids: Ids | None = None
    review_status: Annotated[Rating, Field(strict=True)] | None = None

    def sent(self) -> dict[str, Any]:
        """Returns the fields to set. Null clears a field, and empties a list."""
        fields = self.model_dump(by_alias=False, exclude_unset=True)
        lists = fields.keys() & {"tags", "collection_ids"}
        return fields | {name: fields[name] or [] for name in lists}


@dataclass(frozen=True)
class DeletedItems:
    count: int
    storage_quota_reached: bool
    """Whether the organisation's storage is used up even so."""


@dataclass
class ItemService:
    _items: ItemStore
    _orgs: OrgStore
    _audit: AuditLog
    _deletion: ItemDeletion
    _membership: CollectionMembership
    _webhooks: Webhooks

    async def update(
        self, actor: Actor, item_id: str, types: ItemTypes, change: CrawlChange
    ) -> None:
        actor.require(Role.CRAWLER)
        org_id, fields = actor.org_id, change.sent()
        if not fields:
            raise Invalid("no_update_data", "Give at least one field to change.")

        async def write() -> None:
            if "tags" in fields:  # Items share their tallies, so it waits before it does any work.
                await self._orgs.lock(org_id)
            before = await self._items.get(org_id, item_id, "crawl_not_found", types)
            own = {name: value for name, value in fields.items() if name != "collection_ids"}
            item = await self._items.update(org_id, item_id, **own) if own else None
            if item and item.tags != before.tags:
                await self._membership.refresh_collections_of(item)
            if "collection_ids" in fields:
                await self._membership.set_collections(actor, before, fields["collection_ids"])
            if item and item.review_status != before.review_status:
                await self._announce_review(item)

        await self._audit.change(
            actor, "update_crawl", write, crawl_id=item_id, fields=sorted(fields)
        )

    async def delete_crawls(self, actor: Actor, item_ids: Sequence[str]) -> DeletedItems:
        """Deletes the crawls among the items, and leaves the uploads."""
        _check_may_delete(actor)
        if_none = NotFound("crawl_not_found", "crawl_ids names no crawl.")
        return await self._delete(actor, "delete_crawls", item_ids, ("crawl",), if_none)

    async def delete_uploads(self, actor: Actor, item_ids: Sequence[str]) -> DeletedItems:
        """Deletes the uploads among the items, and leaves the crawls."""
        _check_may_delete(actor)
        for item_id in item_ids:
            await self._items.get(actor.org_id, item_id, "uploaded_crawl_not_found", ARCHIVED)
        if_none = NotFound("uploaded_crawl_not_found", "crawl_ids names no upload.")
        return await self._delete(actor, "delete_uploads", item_ids, ("upload",), if_none)

    async def delete_items(self, actor: Actor, item_ids: Sequence[str]) -> DeletedItems:
        _check_may_delete(actor)
        if_none = Invalid("nothing_to_delete", "crawl_ids is empty.")
        return await self._delete(actor, "delete_items", item_ids, ARCHIVED, if_none)

    async def _delete(
        self,
        actor: Actor,
        action: Literal["delete_crawls", "delete_uploads", "delete_items"],
        item_ids: Sequence[str],
        types: ItemTypes,
        if_none: CrawlyardError,
    ) -> DeletedItems:
        async def write() -> DeletedItems:
            org_id = actor.org_id
            count = await self._deletion.delete_items(
                org_id, item_ids, actor.may_delete_only, types
            )
            if not count:
                raise if_none
            return DeletedItems(count, (await self._orgs.get(org_id)).storage_quota_reached)

        return await self._audit.change(actor, action, write, crawl_ids=item_ids)

    async def _announce_review(self, item: Item) -> None:
        if item.review_status:
            await self._webhooks.notify(
                item.org_id,
                "crawlReviewed",
                itemId=item.id,
                reviewStatus=item.review_status,
                reviewStatusLabel=_RATINGS[item.review_status - 1],
                description=item.description,
            )


def _check_may_delete(actor: Actor) -> None:
    actor.require(Role.CRAWLER)
    actor.refuse_if_read_only()
