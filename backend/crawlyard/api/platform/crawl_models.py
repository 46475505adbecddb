"""Shapes crawls and uploads for replies."""

from typing import Any
from uuid import UUID

from fastapi import Request
from pydantic import Field

from crawlyard.actions.files.links import DamagedFile
from crawlyard.actions.items.catalog import ItemSummary
from crawlyard.actions.items.contents import ItemDetails
from crawlyard.actions.items.progress import stats_of
from crawlyard.api.paging import Paged, paged
from crawlyard.api.platform.org_models import QuotaFlags, quota_flags
from crawlyard.api.platform.pages import Replayable, page_out
from crawlyard.api.platform.workflow_models import ConfigOut
from crawlyard.api.routing import origin_asked
from crawlyard.domain.items.item import ItemType, Stats, UploadDamage
from crawlyard.domain.runs.run import Run
from crawlyard.protocol.concerns import Concern
from crawlyard.protocol.job_options import JobKind
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.storage.records import Listing, Window


class ActivePatch(WireModel):
    id: str
    state: State
    started: Timestamp
    stats: Stats


def _active_patch(run: Run) -> ActivePatch:
    return ActivePatch(id=run.id, state=run.state, started=run.created, stats=stats_of(run))


class DedupeStatsOut(WireModel):
    total_urls: int
    dupe_urls: int
    unique_hashes: int
    conserved_size: int


class CrawlOut(QuotaFlags):
    type: ItemType
    id: str
    user_id: UUID = Field(alias="userid")
    user_name: str | None = None
    org_id: UUID = Field(alias="oid")
    workflow_id: UUID | None = Field(alias="cid")
    workflow_rev: int | None = Field(alias="cid_rev")
    job_kind: JobKind | None = None
    profile_id: UUID | None = Field(alias="profileid")
    proxy_id: str | None
    profile_name: str | None = None
    name: str | None
    description: str | None
    tags: list[str]
    collection_ids: list[UUID]
    started: Timestamp
    finished: Timestamp | None
    state: State
    state_reason: str | None
    stats: Stats
    concerns: list[Concern]
    file_size: int
    file_size_with_deps: int
    file_count: int
    dedupe_coll_id: UUID | None
    dedupe_stats: DedupeStatsOut | None
    requires_crawls: list[str]
    required_by_crawls: list[str]
    damaged_files: list[DamagedFile] = []
    damage: list[UploadDamage]
    damage_count: int
    errors: list[str] = []
    config: ConfigOut | None
    first_seed: str | None
    seed_count: int
    stopping: bool
    should_pause: bool
    paused_at: Timestamp | None
    manual: bool
    scale: int
    crawler_channel: str
    image: str
    exec_seconds: int = Field(alias="crawlExecSeconds")
    qa_crawl_exec_seconds: int = 0
    review_status: int | None = None
    qa_run_count: int = 0
    active_qa_stats: Stats | None = Field(None, alias="activeQAStats")
    last_qa_state: State | None = Field(None, alias="lastQAState")
    last_qa_started: Timestamp | None = Field(None, alias="lastQAStarted")
    patch_count: int
    active_patch: ActivePatch | None = None
    last_patch_state: State | None
    last_patch_reason: str | None
    page_count: int
    unique_page_count: int
    version: int = 2
    file_page_count: int
    error_page_count: int


class CollectionName(WireModel):
    id: UUID
    name: str


class CrawlFull(CrawlOut, Replayable):
    collections: list[CollectionName] = []
    missing_requires_crawls: list[str] = []
    """Always empty, because deleting a crawl takes nothing from another."""


def crawl_out(summary: ItemSummary) -> CrawlOut:
    return CrawlOut.model_validate(_fields(summary, _flags(summary)))


def paged_crawls(found: Listing[ItemSummary], window: Window) -> Paged[CrawlOut]:
    one_of_each_org = {it.item.org_id: it for it in found.entries}
    flags = {org_id: _flags(it) for org_id, it in one_of_each_org.items()}
    shown = [CrawlOut.model_validate(_fields(it, flags[it.item.org_id])) for it in found.entries]
    return paged(shown, found.total, window)


def crawl_full(details: ItemDetails, request: Request) -> CrawlFull:
    item = details.summary.item
    url = f"{origin_asked(request)}/api/orgs/{item.org_id}/{item.type}s/{item.id}"
    full = CrawlFull.model_validate(_fields(details.summary, _flags(details.summary)))
    full.resources = details.files
    full.download_url = f"{url}/download" if details.files else None
    names = details.collection_names
    full.collections = [CollectionName(id=it, name=name) for it, name in names.items()]
    if details.first_pages is not None:
        full.initial_pages = [page_out(it) for it in details.first_pages]
        full.pages_query_url = f"{url}/pagesSearch"
    return full


def _flags(summary: ItemSummary) -> dict[str, Any]:
    return quota_flags(summary.org) if summary.org else {}


def _fields(summary: ItemSummary, flags: dict[str, Any]) -> dict[str, Any]:
    # A dict: reading attributes costs an exception for each alias, and most of a list's time.
    item = summary.item
    return {
        **vars(item),
        **flags,
        "unique_page_count": item.unique_page_count or item.page_count,
        "file_size_with_deps": item.whole_size,
        "dedupe_stats": vars(item.dedupe_stats) if item.dedupe_stats else None,
        "concerns": [it.as_concern() for it in item.concerns],
        "profile_name": summary.profile_name,
        "active_qa_stats": summary.active_qa_stats,
        "active_patch": _active_patch(summary.active_patch) if summary.active_patch else None,
        "damaged_files": summary.damaged_files,
        "user_name": summary.user_name,
        "errors": [],  # The default would be deep-copied for each item.
    }
