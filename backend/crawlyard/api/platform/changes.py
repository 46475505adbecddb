"""What has changed on a site between two crawls."""

from typing import Annotated, get_args
from uuid import UUID

from fastapi import Query

from crawlyard.actions.pages.changes import comparison_of, crawls_to_compare
from crawlyard.actions.pages.page_diff import page_diff
from crawlyard.api.access import ThePlatform, Viewer
from crawlyard.api.paging import Paged, Paging
from crawlyard.api.platform.filters import Several
from crawlyard.api.platform.report import some_of
from crawlyard.api.routing import public_router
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
    """The earlier crawl has these, and this one cannot tell what became of them."""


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
    member: Viewer,
    window: Paging,
    platform: ThePlatform,
    since: str | None = None,
    kind: Several = None,
) -> Changes:
    """By URL. `unchecked` pages are listed only if `kind` asks for them."""
    kinds = set(some_of(get_args(ChangeKind), "kind", kind) or ("added", "changed", "removed"))
    old, new = await crawls_to_compare(platform, member.org_id, crawl_id, since)
    comparison = await comparison_of(platform, old, new)
    rows = await platform.changes.page(comparison, kinds, window)
    return Changes(
        items=[ChangeOut.model_validate(row) for row in rows],
        total=sum(comparison.counts.get(it, 0) for it in kinds),
        page=window.page,
        page_size=window.size,
        since=old.id if old else None,
        counts=ChangeCounts(**comparison.counts),
    )


@router.get("/diff")
async def get_page_diff(
    crawl_id: str,
    member: Viewer,
    platform: ThePlatform,
    url: Annotated[str, Query(max_length=MAX_URL_LENGTH)],
    since: str | None = None,
) -> PageDiff:
    old, new = await crawls_to_compare(platform, member.org_id, crawl_id, since)
    diff = [DiffPiece.model_validate(it) for it in await page_diff(platform, old, new, url)]
    return PageDiff(url=url, since=old.id if old else None, diff=diff)
