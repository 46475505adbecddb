"""Crawls on the wire."""

from collections.abc import Sequence
from uuid import UUID

from fastapi import Request
from pydantic import Field

from crawlyard.actions.actor_names import ActorNames
from crawlyard.actions.files.links import DamagedFile, FileLinks, Holder
from crawlyard.actions.items.snapshots import SnapshotService
from crawlyard.api.platform.org_models import QuotaFlags, quota_flags
from crawlyard.api.platform.pages import Replayable, first_pages
from crawlyard.api.platform.workflow_models import ConfigOut
from crawlyard.api.routing import origin_asked
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.item import Item, ItemType, Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.runs.run import Run
from crawlyard.domain.runs.store import RunStore
from crawlyard.protocol.job_options import JobKind
from crawlyard.protocol.states import PAUSED, SUCCESSFUL, State
from crawlyard.protocol.wire import Timestamp, WireModel


class ActivePatch(WireModel):
    id: str
    state: State
    started: Timestamp
    stats: Stats


def _active_patch(run: Run) -> ActivePatch:
    stats = Stats(found=run.counts.found, done=run.counts.done, size=run.counts.size)
    return ActivePatch(id=run.id, state=run.state, started=run.created, stats=stats)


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
    file_size: int
    file_count: int
    damaged_files: list[DamagedFile] = []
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


async def crawls_out(
    item_store: ItemStore,
    org_store: OrgStore,
    profile_store: ProfileStore,
    run_store: RunStore,
    actor_names: ActorNames,
    file_links: FileLinks,
    items: Sequence[Item],
    org: Org | None = None,
) -> list[CrawlOut]:
    """Pass `org` if all the items are known to be its."""
    names = await actor_names.actors(item.user_id for item in items)
    orgs = {org.id: org} if org else await org_store.by_id({item.org_id for item in items})
    flags = {org_id: quota_flags(it) for org_id, it in orgs.items()}
    profiles = await profile_store.names(orgs, {item.profile_id for item in items})
    qa_stats = await item_store.active_qa_stats(items)
    patching = {it.active_patch_id: it.org_id for it in items if it.active_patch_id}
    patches = {run.item_id: _active_patch(run) for run in await run_store.by_id(patching)}
    damaged = await file_links.damaged_files(items)
    # From dicts: reading attributes costs an exception for each alias, and most of a list's time.
    return [
        CrawlOut.model_validate(
            {
                **vars(item),
                **flags.get(item.org_id, {}),
                "unique_page_count": item.unique_page_count or item.page_count,
                "profile_name": profiles.get(item.profile_id),
                "active_qa_stats": qa_stats.get(item.active_qa_id),
                "active_patch": patches.get(item.id),
                "damaged_files": damaged[item.id],
                "user_name": names[item.user_id].name,
            }
        )
        for item in items
    ]


async def crawl_full(
    collection_store: CollectionStore,
    file_store: FileStore,
    item_store: ItemStore,
    org_store: OrgStore,
    page_store: PageStore,
    profile_store: ProfileStore,
    run_store: RunStore,
    actor_names: ActorNames,
    file_links: FileLinks,
    snapshot_service: SnapshotService,
    item: Item,
    partial: bool,
    holder: Holder,
    request: Request,
) -> CrawlFull:
    files = []
    if item.active_patch_id and not partial:  # Or each look would pack the patch anew.
        files = await file_store.of_item(item.org_id, item.id) if item.state in SUCCESSFUL else []
    elif partial or item.state in SUCCESSFUL | PAUSED:
        held = await snapshot_service.holdings(item.org_id, item.id)
        item, files = held.item, held.files
    full = CrawlFull.model_validate(
        (
            await crawls_out(
                item_store, org_store, profile_store, run_store, actor_names, file_links, [item]
            )
        )[0]
    )
    full.resources = [file_links.file_out(file, holder) for file in files]
    names = await collection_store.names(item.org_id, item.collection_ids)
    full.collections = [CollectionName(id=it, name=name) for it, name in names.items()]
    url = f"{origin_asked(request)}/api/orgs/{item.org_id}/{item.type}s/{item.id}"
    full.download_url = f"{url}/download" if files else None
    if item.state in SUCCESSFUL:  # Until then, a page may be in no file.
        full.initial_pages = await first_pages(file_store, page_store, item.org_id, [item.id])
        full.pages_query_url = f"{url}/pagesSearch"
    return full
