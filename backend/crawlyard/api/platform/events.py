"""A crawl's progress as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from time import monotonic

from fastapi.responses import StreamingResponse

from crawlyard.actions.accounts.authentication import ACCESS_ENDED, Authentication
from crawlyard.api.access import RECHECK_SECONDS, Token, Viewer
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.item import Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.members import Role
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import WireModel

router = public_router("live control", "/orgs/{oid}/crawls/{crawl_id}")
POLL_SECONDS, KEEP_ALIVE_SECONDS = 0.5, 15


class Progress(WireModel):
    id: str
    state: State
    state_reason: str | None
    stats: Stats
    error_page_count: int
    scale: int
    stopping: bool
    should_pause: bool


@router.get("/events", response_class=StreamingResponse)
async def stream_events(
    crawl_id: str,
    actor: Viewer,
    token: Token,
    item_store: Use[ItemStore],
    authentication: Use[Authentication],
) -> StreamingResponse:
    """Server-sent events: `progress` at each change, and `done` once the crawl has ended."""
    await item_store.get(actor.org_id, crawl_id)

    async def still_allowed() -> bool:
        try:
            await authentication.recheck(token, actor.org_id, Role.VIEWER)
        except ACCESS_ENDED:
            return False
        return True

    async def events() -> AsyncIterator[str]:
        sent = ""
        checked = kept_alive = monotonic()
        while item := await item_store.find(actor.org_id, crawl_id):
            if monotonic() - checked > RECHECK_SECONDS:
                if not await still_allowed():
                    return
                checked = monotonic()
            progress = Progress.model_validate(item).model_dump_json()
            if progress != sent:
                sent = progress
                yield f"event: progress\ndata: {progress}\n\n"
            if item.finished:
                yield f"event: done\ndata: {progress}\n\n"
                return
            if monotonic() - kept_alive > KEEP_ALIVE_SECONDS:
                kept_alive = monotonic()
                yield ": still here\n\n"
            await asyncio.sleep(POLL_SECONDS)

    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(events(), headers=headers, media_type="text/event-stream")
