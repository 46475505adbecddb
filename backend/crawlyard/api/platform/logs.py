"""Routes that give a crawl's log, whole or a page at a time."""

from typing import Annotated, Any

from fastapi import Query
from fastapi.responses import StreamingResponse

from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.items.contents import ItemContents
from crawlyard.api.access import Viewer
from crawlyard.api.download_names import attachment, item_stem
from crawlyard.api.paging import Paged, Paging, paged, split_commas
from crawlyard.api.platform.filters import Several
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ARCHIVED
from crawlyard.protocol.log_lines import Level, LogLine
from crawlyard.protocol.wire import WireModel
from crawlyard.storage.records import Listing, Window

router = public_router("crawls", "/orgs/{oid}/crawls/{crawl_id}")

BEHAVIOUR_CONTEXTS = ("behavior", "behaviorScript", "behaviorScriptCustom")
Levels = Annotated[list[str] | None, Query(alias="logLevel")]


class LogLineOut(WireModel):
    timestamp: str
    log_level: Level
    context: str
    message: str
    details: dict[str, Any]


@router.get("/errors")
async def list_errors(
    crawl_id: str, actor: Viewer, window: Paging, contents: Use[ItemContents]
) -> Paged[LogLineOut]:
    found = await contents.log_lines(actor, crawl_id, window, levels=("error", "fatal"))
    return _paged_lines(found, window)


@router.get("/behaviorLogs")
async def list_behaviour_lines(
    crawl_id: str, actor: Viewer, window: Paging, contents: Use[ItemContents]
) -> Paged[LogLineOut]:
    """What behaviours have logged, and the pages on which they ran out of time."""
    found = await contents.log_lines(actor, crawl_id, window, contexts=BEHAVIOUR_CONTEXTS)
    return _paged_lines(found, window)


@router.get("/logLines")
async def list_log_lines(
    crawl_id: str,
    actor: Viewer,
    window: Paging,
    contents: Use[ItemContents],
    levels: Levels = None,
    context: Several = None,
) -> Paged[LogLineOut]:
    found = await contents.log_lines(
        actor, crawl_id, window, levels=split_commas(levels), contexts=split_commas(context)
    )
    return _paged_lines(found, window)


@router.get("/logs", response_class=StreamingResponse)
async def download_log(
    crawl_id: str,
    actor: Viewer,
    catalog: Use[ItemCatalog],
    contents: Use[ItemContents],
    levels: Levels = None,
    context: Several = None,
) -> StreamingResponse:
    lines = await contents.open_log(
        actor, crawl_id, levels=split_commas(levels), contexts=split_commas(context)
    )
    item = await catalog.get(actor, crawl_id, ARCHIVED)
    headers = attachment(f"{item_stem(item)}.log")
    return StreamingResponse(lines, headers=headers, media_type="text/jsonl")


def _paged_lines(found: Listing[LogLine], window: Window) -> Paged[LogLineOut]:
    lines = (LogLineOut.model_validate(it.on_the_wire()) for it in found.entries)
    return paged(lines, found.total, window)
