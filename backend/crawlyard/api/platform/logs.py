"""A crawl's log, whole or a page at a time."""

from collections.abc import Collection
from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import StreamingResponse

from crawlyard.actions.actor import Actor
from crawlyard.api.access import Viewer
from crawlyard.api.paging import Paged, Paging, paged, split_commas
from crawlyard.api.platform.filters import Several
from crawlyard.api.ranges import attachment
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.log import LogStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.protocol.log_lines import Level
from crawlyard.protocol.wire import WireModel
from crawlyard.storage.records import Window

router = public_router("crawls", "/orgs/{oid}/crawls/{crawl_id}")

Levels = Annotated[list[str] | None, Query(alias="logLevel")]


class LogLineOut(WireModel):
    timestamp: str
    log_level: Level
    context: str
    message: str
    details: dict[str, Any]


@router.get("/errors")
async def list_errors(
    crawl_id: str,
    actor: Viewer,
    window: Paging,
    item_store: Use[ItemStore],
    log_store: Use[LogStore],
) -> Paged[LogLineOut]:
    return await _page(item_store, log_store, actor, crawl_id, window, levels=("error", "fatal"))


@router.get("/behaviorLogs")
async def list_behaviour_lines(
    crawl_id: str,
    actor: Viewer,
    window: Paging,
    item_store: Use[ItemStore],
    log_store: Use[LogStore],
) -> Paged[LogLineOut]:
    """A line for each page whose behaviours ran out of time."""
    return await _page(item_store, log_store, actor, crawl_id, window, contexts=("behavior",))


@router.get("/logLines")
async def list_log_lines(
    crawl_id: str,
    actor: Viewer,
    window: Paging,
    item_store: Use[ItemStore],
    log_store: Use[LogStore],
    levels: Levels = None,
    context: Several = None,
) -> Paged[LogLineOut]:
    return await _page(
        item_store, log_store, actor, crawl_id, window, split_commas(levels), split_commas(context)
    )


@router.get("/logs", response_class=StreamingResponse)
async def download_log(
    crawl_id: str,
    actor: Viewer,
    item_store: Use[ItemStore],
    log_store: Use[LogStore],
    levels: Levels = None,
    context: Several = None,
) -> StreamingResponse:
    await item_store.get(actor.org_id, crawl_id)
    lines = log_store.read(
        actor.org_id, crawl_id, levels=split_commas(levels), contexts=split_commas(context)
    )
    return StreamingResponse(lines, headers=attachment(f"{crawl_id}.log"), media_type="text/jsonl")


async def _page(
    item_store: ItemStore,
    log_store: LogStore,
    actor: Actor,
    crawl_id: str,
    window: Window,
    levels: Collection[str] = (),
    contexts: Collection[str] = (),
) -> Paged[LogLineOut]:
    await item_store.get(actor.org_id, crawl_id)
    found = await log_store.page(actor.org_id, crawl_id, window, levels=levels, contexts=contexts)
    lines = (LogLineOut.model_validate(it.on_the_wire()) for it in found.entries)
    return paged(lines, found.total, window)
