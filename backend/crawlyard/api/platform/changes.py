"""Serves what has changed on a site between two crawls."""

from typing import Annotated, get_args
from uuid import UUID

from fastapi import Query

from crawlyard.actions.pages.changes import CrawlComparisons
from crawlyard.api.access import Viewer
from crawlyard.api.paging import Paged, Paging
from crawlyard.api.platform.filters import Several
from crawlyard.api.platform.report import some_of
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.content.text_diff import Operation
from crawlyard.domain.pages.changes import ChangeKind
from crawlyard.protocol.wire import WireModel
from crawlyard.urls.parse import MAX_URL_LENGTH

router = public_router("completeness", "/orgs/{oid}/crawls/{crawl_id}/changes")


class ChangeOut(WireModel):
    url: str
    kind: ChangeKind
    title: str | None
    reason: str | None
    page_id: UUID | None
    since_page_id: UUID | None


class ChangeCounts(WireModel):
    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    unchecked: int = 0
    """One of the crawls missed these, or read only part of them, so they cannot be compared."""


class Changes(Paged[ChangeOut]):
    since: str | None
    counts: ChangeCounts


class DiffPiece(WireModel):
    op: Operation
    lines: list[str]
    count: int


class PageDiff(WireModel):
    url: str
    since: str | None
    diff: list[DiffPiece]


@router.get("")
async def list_changes(
    crawl_id: str,
    actor: Viewer,
    window: Paging,
    comparisons: Use[CrawlComparisons],
    since: str | None = None,
    kind: Several = None,
) -> Changes:
    """By URL. `unchecked` pages are listed only if `kind` asks for them."""
    kinds = set(some_of(get_args(ChangeKind), "kind", kind) or ("added", "changed", "removed"))
    found = await comparisons.changed_pages(actor, crawl_id, since, kinds, window)
    return Changes(
        items=[ChangeOut.model_validate(row) for row in found.rows],
        total=sum(found.counts.get(it, 0) for it in kinds),
        page=window.page,
        page_size=window.size,
        since=found.since,
        counts=ChangeCounts(**found.counts),
    )


@router.get("/diff")
async def get_page_diff(
    crawl_id: str,
    actor: Viewer,
    comparisons: Use[CrawlComparisons],
    url: Annotated[str, Query(max_length=MAX_URL_LENGTH)],
    since: str | None = None,
) -> PageDiff:
    found = await comparisons.changed_text(actor, crawl_id, since, url)
    diff = [DiffPiece.model_validate(it) for it in found.pieces]
    return PageDiff(url=url, since=found.since, diff=diff)
