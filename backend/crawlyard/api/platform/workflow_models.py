"""Workflows as clients read them."""

from collections.abc import Sequence
from uuid import UUID

from pydantic import Field

from crawlyard.actions.actor_names import ActorNames
from crawlyard.api.paging import Paged, paged
from crawlyard.domain.items.item import Stats
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.profiles.store import ProfileStore
from crawlyard.domain.workflows.seed_lists import SeedListStore
from crawlyard.domain.workflows.workflow import Workflow
from crawlyard.protocol.config import CrawlConfig, Seed
from crawlyard.protocol.seeds import decode_seed
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.storage.records import Window


class ConfigOut(CrawlConfig):
    seeds: list[Seed] | None = None


class _Settings(WireModel):
    id: UUID
    rev: int
    config: ConfigOut | None
    schedule: str
    schedule_timezone: str
    profile_id: UUID | None = Field(alias="profileid")
    proxy_id: str | None
    crawler_channel: str
    crawl_timeout: int
    max_crawl_size: int
    scale: int
    modified: Timestamp
    modified_by: UUID


class RevisionOut(_Settings):
    workflow_id: UUID = Field(alias="cid")


class WorkflowOut(_Settings):
    org_id: UUID = Field(alias="oid")
    name: str
    description: str | None
    tags: list[str]
    job_type: str
    auto_add_collections: list[UUID]
    crawl_filename_template: str | None
    profile_name: str | None = None
    first_seed: str
    seed_count: int
    next_run: Timestamp | None
    inactive: bool

    created: Timestamp
    created_by: UUID
    created_by_name: str | None = None
    modified_by_name: str | None = None

    crawl_attempt_count: int
    crawl_count: int
    crawl_successful_count: int
    total_size: int
    is_running: bool = Field(alias="isCrawlRunning")

    last_crawl_id: str | None = None
    last_crawl_start_time: Timestamp | None = None
    last_started_by: UUID | None = None
    last_started_by_name: str | None = None
    last_crawl_time: Timestamp | None = None
    last_crawl_state: State | None = None
    last_crawl_size: int | None = None
    last_crawl_stats: Stats | None = None
    last_crawl_stopping: bool = False
    last_crawl_should_pause: bool = False
    last_crawl_paused_at: Timestamp | None = None
    last_crawl_paused_expiry: None = None
    last_run: Timestamp | None = None


async def workflows_out(
    item_store: ItemStore,
    profile_store: ProfileStore,
    actor_names: ActorNames,
    org_id: UUID,
    workflows: Sequence[Workflow],
    *,
    with_config: bool,
) -> list[WorkflowOut]:
    items = await item_store.by_id(org_id, [it.last_crawl.id for it in workflows if it.last_crawl])
    people = [user for it in workflows for user in (it.created_by, it.modified_by)]
    names = await actor_names.actors([*people, *(item.user_id for item in items.values())])
    profiles = await profile_store.names([org_id], {it.profile_id for it in workflows})

    def shown(workflow: Workflow) -> WorkflowOut:
        out = WorkflowOut.model_validate(workflow)
        out.config = out.config if with_config else None
        out.profile_name = profiles.get(workflow.profile_id)
        out.created_by_name = names[workflow.created_by].name
        out.modified_by_name = names[workflow.modified_by].name
        if workflow.last_crawl and (item := items.get(workflow.last_crawl.id)):
            out.last_crawl_id, out.last_crawl_state = item.id, item.state
            out.last_crawl_start_time, out.last_crawl_time = item.started, item.finished
            out.last_run = item.finished or item.started
            out.last_started_by, out.last_started_by_name = item.user_id, names[item.user_id].name
            out.last_crawl_size = item.file_size if item.finished else item.stats.size
            out.last_crawl_stats, out.last_crawl_stopping = item.stats, item.stopping
            out.last_crawl_should_pause, out.last_crawl_paused_at = (
                item.should_pause,
                item.paused_at,
            )
            out.is_running = item.finished is None
        return out

    return [shown(workflow) for workflow in workflows]


async def seeds_page(
    seed_list_store: SeedListStore, org_id: UUID, list_id: UUID, total: int, window: Window
) -> Paged[Seed]:
    seeds = await seed_list_store.read(org_id, list_id, window.skip, window.size)
    return paged(map(decode_seed, seeds), total, window)
