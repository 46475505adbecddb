"""Lets members create, purge and delete a collection's deduplication index."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.audit_log import AuditLog
from crawlyard.actions.collections.index_status import IndexStatuses
from crawlyard.domain.collections.collection import IndexStatus, ItemCollection
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.orgs.members import Role
from crawlyard.domain.workflows.store import WorkflowStore
from crawlyard.errors import Invalid, NotFound


@dataclass
class IndexService:
    _collections: CollectionStore
    _workflows: WorkflowStore
    _audit: AuditLog
    _statuses: IndexStatuses

    async def create(self, actor: Actor, collection_id: UUID) -> None:
        actor.require(Role.CRAWLER)

        async def write() -> None:
            collection = await self._claim(actor.org_id, collection_id)
            if collection.dedupe_index:
                raise Invalid("index_already_exists", "This collection already has an index.")
            await self._statuses.replace_index(collection, IndexStatus(state="initing"))

        await self._audit.change(actor, "create_dedupe_index", write, coll_id=collection_id)

    async def purge(self, actor: Actor, collection_id: UUID) -> None:
        """Builds the index again from the collection's present members."""
        actor.require(Role.OWNER)
        actor.refuse_if_read_only()

        async def write() -> None:
            collection = await self._claim(actor.org_id, collection_id)
            index = _index_of(collection)
            if index.state != "ready" or await self._statuses.crawls_using(collection):
                raise Invalid("dedupe_index_not_ready", "Wait until the index's state is ready.")
            purging = IndexStatus(state="purging", last_saved_at=index.last_saved_at)
            await self._statuses.replace_index(collection, purging)

        await self._audit.change(actor, "purge_dedupe_index", write, coll_id=collection_id)

    async def delete(self, actor: Actor, collection_id: UUID, *, from_workflows: bool) -> None:
        """Deletes the index. A workflow that still names it makes it again at its next crawl."""
        actor.require(Role.OWNER)
        actor.refuse_if_read_only()

        async def write() -> None:
            collection = await self._claim(actor.org_id, collection_id)
            _index_of(collection)
            if crawls := await self._statuses.crawls_using(collection):
                message = f"The crawl {crawls[0].id} uses this index. Wait for it, or stop it."
                raise Invalid("dedupe_index_is_in_use", message)
            await self._statuses.replace_index(collection, None)
            if from_workflows:
                await self._workflows.stop_deduplicating(actor.org_id, collection_id)

        details = {"coll_id": collection_id, "remove_from_workflows": from_workflows}
        await self._audit.change(actor, "delete_dedupe_index", write, **details)

    async def _claim(self, org_id: UUID, collection_id: UUID) -> ItemCollection:
        if collection := await self._collections.claim(org_id, collection_id):
            return collection
        raise collection_not_found()


def _index_of(collection: ItemCollection) -> IndexStatus:
    if collection.dedupe_index is None:
        raise NotFound("no_dedupe_index", "This collection has no deduplication index.")
    return collection.dedupe_index
