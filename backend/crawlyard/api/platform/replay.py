"""Routes that say where to replay an item or a collection."""

from uuid import UUID

from fastapi import Request

from crawlyard.actions.items.players import Players
from crawlyard.api.access import Viewer
from crawlyard.api.platform.gallery import ById
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import WireModel

router = public_router("replay", "/orgs/{oid}")


class Player(WireModel):
    """Add `#url=…&ts=…` to `url` to open a page. It needs no login, and expires."""

    url: str | None
    """Null if this deployment has no origin for replay."""


@router.get("/all-crawls/{crawl_id}/player")
async def get_item_player(
    crawl_id: str, actor: Viewer, request: Request, players: Use[Players]
) -> Player:
    """Of a running crawl, it has what is captured by now."""
    return Player(url=await players.for_item(actor, crawl_id, origin_asked(request)))


@router.get("/collections/{coll_id}/player")
async def get_collection_player(
    coll_id: UUID, actor: Viewer, request: Request, players: Use[Players]
) -> Player:
    return Player(url=await players.for_collection(actor, coll_id, origin_asked(request)))


@router.get("/collections/{coll_id}/public/player")
async def get_public_player(published: ById, request: Request, players: Use[Players]) -> Player:
    return Player(url=await players.for_visitor(published, origin_asked(request)))
