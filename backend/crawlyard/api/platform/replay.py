"""Where to replay an item or a collection."""

from urllib.parse import urlencode
from uuid import UUID

from fastapi import Request

from crawlyard.actions.items.file_links import Holder
from crawlyard.actions.items.replay_links import manifest_path
from crawlyard.actions.items.snapshot import holdings
from crawlyard.actions.platform import Platform
from crawlyard.api.access import ThePlatform, Viewer
from crawlyard.api.platform.gallery import ById
from crawlyard.api.replay_origin import ReplayOrigins
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.domain.items.replay_origins import ReplayOriginStore
from crawlyard.errors import Conflict
from crawlyard.protocol.wire import WireModel

router = public_router("replay", "/orgs/{oid}")


class Player(WireModel):
    """Add `#url=…&ts=…` to `url` to open a page. It needs no login, and expires."""

    url: str | None
    """Null if this deployment has no origin for replay."""


@router.get("/all-crawls/{crawl_id}/player")
async def get_item_player(
    crawl_id: str, member: Viewer, request: Request, platform: ThePlatform
) -> Player:
    """Of a running crawl, it has what is captured by now."""
    held = await holdings(platform, member.org_id, crawl_id)
    source = manifest_path(
        platform, member.org_id, "items", held.item.id, member.holder, held.snapshot_id
    )
    return await _player(platform, request, member.org_id, source)


@router.get("/collections/{coll_id}/player")
async def get_collection_player(
    coll_id: UUID, member: Viewer, request: Request, platform: ThePlatform
) -> Player:
    await platform.collections.get(member.org_id, coll_id)
    source = manifest_path(platform, member.org_id, "collections", str(coll_id), member.holder)
    return await _player(platform, request, member.org_id, source)


@router.get("/collections/{coll_id}/public/player")
async def get_public_player(published: ById, request: Request, platform: ThePlatform) -> Player:
    org, collection = published
    visitor = Holder(collection=collection.id)
    source = manifest_path(platform, org.id, "published", str(collection.id), visitor)
    return await _player(platform, request, org.id, source)


async def _player(platform: Platform, request: Request, org_id: UUID, source: str) -> Player:
    origins = ReplayOrigins(platform.settings.replay_url)
    owners = ReplayOriginStore(platform.database)
    if origins.single and not await owners.claim(origins.single, org_id):
        raise Conflict(
            "replay_origin_taken",
            "This server has one address for replay, and another organisation has it. Ask the "
            "operator to set CRAWLYARD_REPLAY_URL (ingress.replayHost in the chart) to a wildcard, "
            "such as https://*.replay.example.org.",
        )
    origin = origins.of_org(origin_asked(request), org_id)
    return Player(url=origin and f"{origin}/replay/?{urlencode({'source': source})}")
