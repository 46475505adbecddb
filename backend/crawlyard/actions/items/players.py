"""Gives the address of a player for an item or a collection, on its organisation's own origin."""

from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode
from uuid import UUID

from crawlyard.actions.actor import Actor
from crawlyard.actions.collections.gallery import Published
from crawlyard.actions.files.links import Holder
from crawlyard.actions.items.replay_links import ReplayLinks
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.replay_origins import ReplayOrigins, ReplayOriginStore
from crawlyard.errors import Conflict
from crawlyard.settings import Settings
from crawlyard.storage.mongo import DatabaseAway


@dataclass
class Players:
    """Makes players' URLs for a browser at `ui_origin`, or None if it has no replay origin."""

    _settings: Settings
    _collections: CollectionStore
    _origin_owners: ReplayOriginStore
    _links: ReplayLinks
    _snapshots: SnapshotService

    def __post_init__(self) -> None:
        self.origins = ReplayOrigins(self._settings.replay_url)
        self._single_owner: UUID | None = None

    async def for_item(self, actor: Actor, item_id: str, ui_origin: str) -> str | None:
        held = await self._snapshots.holdings(actor.org_id, item_id)
        source = self._links.manifest_path(
            actor.org_id, "items", held.item.id, Holder.of(actor), held.snapshot_id
        )
        return await self._url(actor.org_id, source, ui_origin)

    async def for_collection(self, actor: Actor, collection_id: UUID, ui_origin: str) -> str | None:
        await self._collections.get(actor.org_id, collection_id)
        source = self._links.manifest_path(
            actor.org_id, "collections", str(collection_id), Holder.of(actor)
        )
        return await self._url(actor.org_id, source, ui_origin)

    async def for_visitor(self, published: Published, ui_origin: str) -> str | None:
        org_id, collection_id = published.org.id, published.collection.id
        visitor = Holder(collection=collection_id)
        source = self._links.manifest_path(org_id, "published", str(collection_id), visitor)
        return await self._url(org_id, source, ui_origin)

    async def owner_of_single_origin(self) -> UUID | None:
        """Returns the organisation that has the only replay origin, which never changes hands."""
        if self._single_owner is None and self.origins.single:
            with suppress(DatabaseAway):
                self._single_owner = await self._origin_owners.owner_in_all_orgs(
                    self.origins.single
                )
        return self._single_owner

    async def _url(self, org_id: UUID, source: str, ui_origin: str) -> str | None:
        single = self.origins.single
        if single and not await self._origin_owners.claim(single, org_id):
            raise Conflict(
                "replay_origin_taken",
                "This server has one address for replay, and another organisation has it. Ask the "
                "operator to set CRAWLYARD_REPLAY_URL (ingress.replayHost in the chart) to a "
                "wildcard, such as https://*.replay.example.org.",
            )
        origin = self.origins.of_org(ui_origin, org_id)
        return origin and f"{origin}/replay/?{urlencode({'source': source})}"
