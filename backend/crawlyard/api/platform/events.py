"""The route that streams a crawl's progress as server-sent events."""

from collections.abc import AsyncIterator
from time import monotonic

from fastapi.responses import StreamingResponse

from crawlyard.actions.accounts.authentication import ACCESS_ENDED, Authentication
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.api.access import RECHECK_SECONDS, Token, Viewer
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.item import Stats
from crawlyard.domain.orgs.members import Role
from crawlyard.protocol.concerns import Concern
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import WireModel

router = public_router("live control", "/orgs/{oid}/crawls/{crawl_id}")
KEEP_ALIVE_SECONDS = 15


class Progress(WireModel):
    id: str
    state: State
    state_reason: str | None
    stats: Stats
    concerns: list[Concern]
    error_page_count: int
    scale: int
    stopping: bool
    should_pause: bool


@router.get("/events", response_class=StreamingResponse)
async def stream_events(
    crawl_id: str,
    actor: Viewer,
    token: Token,
    reports: Use[CrawlReports],
    authentication: Use[Authentication],
) -> StreamingResponse:
    """Server-sent events: `progress` at each change, and `done` once the crawl has ended."""
    items = await reports.progress(actor, crawl_id)

    async def still_allowed() -> bool:
        try:
            await authentication.recheck(token, actor.org_id, Role.VIEWER)
        except ACCESS_ENDED:
            return False
        return True

    async def events() -> AsyncIterator[str]:
        sent = ""
        checked = kept_alive = monotonic()
        async for item in items:
            if monotonic() - checked > RECHECK_SECONDS:
                if not await still_allowed():
                    return
                checked = monotonic()
            concerns = [it.as_concern() for it in item.concerns]
            progress = Progress.model_validate(
                {**vars(item), "concerns": concerns}
            ).model_dump_json()
            if progress != sent:
                sent = progress
                yield f"event: progress\ndata: {progress}\n\n"
            if item.finished:
                yield f"event: done\ndata: {progress}\n\n"
                return
            if monotonic() - kept_alive > KEEP_ALIVE_SECONDS:
                kept_alive = monotonic()
                yield ": still here\n\n"

    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(events(), headers=headers, media_type="text/event-stream")
