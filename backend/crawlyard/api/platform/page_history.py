"""Serves the captures of one URL over time."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query
from pydantic import Field

from crawlyard.actions.pages.history import MarkedCapture, PageHistory
from crawlyard.api.access import Viewer
from crawlyard.api.paging import Paged, Paging, paged
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.pages.history import Mark
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.urls.parse import MAX_URL_LENGTH

router = public_router("pages", "/orgs/{oid}/pages")


class CaptureOut(WireModel):
    item_id: str
    item_type: Literal["crawl", "upload"]
    item_name: str = Field(description="The item's name, or else its first seed or its id.")
    workflow_id: UUID | None = Field(alias="cid")
    page_id: UUID
    url: str
    ts: Timestamp
    status: int
    title: str | None
    size: int
    is_error: bool = Field(description="The archive has no response for it.")
    problem: str | None
    mark: Mark
    since: str | None = Field(description="The crawl whose capture it was compared with.")
    has_diff: bool = Field(description="It changed, and both crawls have ended.")


@router.get("/history")
async def get_page_history(
    actor: Viewer,
    window: Paging,
    history: Use[PageHistory],
    url: Annotated[str, Query(min_length=1, max_length=MAX_URL_LENGTH)],
    cid: UUID | None = None,
) -> Paged[CaptureOut]:
    """Newest first. Each is marked against the latest earlier capture that did not fail."""
    found = await history.of_url(actor, url, cid, window)
    return paged(map(_capture_out, found.entries), found.total, window)


def _capture_out(capture: MarkedCapture) -> CaptureOut:
    item = capture.item
    return CaptureOut.model_validate(
        {
            **capture.page,
            "page_id": capture.page["_id"],
            "item_type": item.type,
            "item_name": item.name or item.first_seed or item.id,
            "workflow_id": item.workflow_id,
            "mark": capture.mark,
            "since": capture.since.id if capture.since else None,
            "has_diff": capture.has_diff,
        }
    )
