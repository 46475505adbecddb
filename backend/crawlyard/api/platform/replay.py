"""Where to replay an item or a collection."""

from urllib.parse import urlencode
from uuid import UUID

from fastapi import Request

from crawlyard.actions.files.links import Holder
from crawlyard.actions.items.replay_links import ReplayLinks
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.api.access import Viewer
from crawlyard.api.platform.gallery import ById
from crawlyard.api.replay_origin import ReplayOrigins
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.replay_origins import ReplayOriginStore
from crawlyard.errors import Conflict
from crawlyard.protocol.wire import WireModel
from crawlyard.settings import Settings
from crawlyard.storage.mongo import Database

router = public_router("replay", "/orgs/{oid}")


class Player(WireModel):
    """Add `#url=…&ts=…` to `url` to open a page. It needs no login, and expires."""

    url: str | None
    """Null if this deployment has no origin for replay."""


@router.get("/all-crawls/{crawl_id}/player")
async def get_item_player(
    crawl_id: str,
    actor: Viewer,
    request: Request,
    database: Use[Database],
    settings: Use[Settings],
    replay_links: Use[ReplayLinks],
    snapshot_service: Use[SnapshotService],
) -> Player:
    """Of a running crawl, it has what is captured by now."""
    held = await snapshot_service.holdings(actor.org_id, crawl_id)
    source = replay_links.manifest_path(
        actor.org_id, "items", held.item.id, Holder.of(actor), held.snapshot_id
    )
    return await _player(database, settings, request, actor.org_id, source)


@router.get("/collections/{coll_id}/player")
async def get_collection_player(
    coll_id: UUID,
    actor: Viewer,
    request: Request,
    database: Use[Database],
    settings: Use[Settings],
    collection_store: Use[CollectionStore],
    replay_links: Use[ReplayLinks],
) -> Player:
    await collection_store.get(actor.org_id, coll_id)
    source = replay_links.manifest_path(actor.org_id, "collections", str(coll_id), Holder.of(actor))
    return await _player(database, settings, request, actor.org_id, source)


@router.get("/collections/{coll_id}/public/player")
async def get_public_player(
    published: ById,
    request: Request,
    database: Use[Database],
    settings: Use[Settings],
    replay_links: Use[ReplayLinks],
) -> Player:
    org, collection = published
    visitor = Holder(collection=collection.id)
    source = replay_links.manifest_path(org.id, "published", str(collection.id), visitor)
    return await _player(database, settings, request, org.id, source)


async def _player(
    database: Database, settings: Settings, request: Request, org_id: UUID, source: str
) -> Player:
    origins = ReplayOrigins(settings.replay_url)
    owners = ReplayOriginStore(database)
    if origins.single and not await owners.claim(origins.single, org_id):
        raise Conflict(
            "replay_origin_taken",
            "This server has one address for replay, and another organisation has it. Ask the "
            "operator to set CRAWLYARD_REPLAY_URL (ingress.replayHost in the chart) to a wildcard, "
            "such as https://*.replay.example.org.",
        )
    origin = origins.of_org(origin_asked(request), org_id)
    return Player(url=origin and f"{origin}/replay/?{urlencode({'source': source})}")
