"""Shapes workflows as clients read them."""

from uuid import UUID

from pydantic import Field

from crawlyard.actions.workflows.reader import WorkflowView
from crawlyard.domain.items.item import Stats
from crawlyard.domain.workflows.workflow import Revision
from crawlyard.protocol.concerns import Concern
from crawlyard.protocol.config import CrawlConfig, Seed
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import Timestamp, WireModel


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
    dedupe_coll_id: UUID | None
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
    last_crawl_concerns: list[Concern] = []
    last_crawl_stopping: bool = False
    last_crawl_should_pause: bool = False
    last_crawl_paused_at: Timestamp | None = None
    last_crawl_paused_expiry: None = None
    last_run: Timestamp | None = None


def workflow_out(view: WorkflowView, *, with_config: bool) -> WorkflowOut:
    out = WorkflowOut.model_validate(view.workflow)
    out.config = out.config if with_config else None
    out.profile_name = view.profile_name
    out.created_by_name, out.modified_by_name = view.created_by_name, view.modified_by_name
    if crawl := view.last_crawl:
        out.last_crawl_id, out.last_crawl_state = crawl.id, crawl.state
        out.last_crawl_start_time, out.last_crawl_time = crawl.started, crawl.finished
        out.last_run = crawl.finished or crawl.started
        out.last_started_by, out.last_started_by_name = crawl.user_id, view.last_started_by_name
        out.last_crawl_size = crawl.file_size if crawl.finished else crawl.stats.size
        out.last_crawl_stats, out.last_crawl_stopping = crawl.stats, crawl.stopping
        out.last_crawl_should_pause, out.last_crawl_paused_at = crawl.should_pause, crawl.paused_at
        out.last_crawl_concerns = [it.as_concern() for it in crawl.concerns]
        out.is_running = crawl.finished is None
    return out


def revision_out(revision: Revision, seeds: list[Seed] | None) -> RevisionOut:
    out = RevisionOut.model_validate(revision)
    if out.config:
        out.config.seeds = seeds
    return out
