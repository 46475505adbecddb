"""What has changed on a site between two crawls."""

from typing import Annotated, get_args
from uuid import UUID

from fastapi import Query

from crawlyard.actions.pages.changes import CrawlComparisons
from crawlyard.actions.pages.page_diff import PageDiffs
from crawlyard.api.access import Viewer
from crawlyard.api.paging import Paged, Paging
from crawlyard.api.platform.filters import Several
from crawlyard.api.platform.report import some_of
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.content.text_diff import Operation
from crawlyard.domain.pages.changes import ChangeKind, ChangeStore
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
    actor: Viewer,
    window: Paging,
    change_store: Use[ChangeStore],
    crawl_comparisons: Use[CrawlComparisons],
    since: str | None = None,
    kind: Several = None,
) -> Changes:
    """By URL. `unchecked` pages are listed only if `kind` asks for them."""
    kinds = set(some_of(get_args(ChangeKind), "kind", kind) or ("added", "changed", "removed"))
    old, new = await crawl_comparisons.crawls_to_compare(actor.org_id, crawl_id, since)
    comparison = await crawl_comparisons.comparison_of(old, new)
    rows = await change_store.page(comparison, kinds, window)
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
    actor: Viewer,
    crawl_comparisons: Use[CrawlComparisons],
    page_diffs: Use[PageDiffs],
    url: Annotated[str, Query(max_length=MAX_URL_LENGTH)],
    since: str | None = None,
) -> PageDiff:
    old, new = await crawl_comparisons.crawls_to_compare(actor.org_id, crawl_id, since)
    diff = [DiffPiece.model_validate(it) for it in await page_diffs.page_diff(old, new, url)]
    return PageDiff(url=url, since=old.id if old else None, diff=diff)
