"""Describes a workflow, which is the saved settings from which crawls start, and its revisions."""

from datetime import datetime
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from crawlyard.clock import now
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import ACTIVE, State
from crawlyard.storage.records import Record

METADATA = frozenset({"name", "description", "tags", "auto_add_collections"})
"""Changing any other field changes how the workflow crawls, and saves a revision."""


class LastCrawl(BaseModel):
    """What lists sort and filter by. The rest is read from the item."""

    id: str
    state: State
    started: datetime
    finished: datetime | None = None
    run: datetime
    """When it finished, or else when it started."""


class Workflow(Record):
    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    name: str
    description: str | None = ""
    tags: list[str] = []
    auto_add_collections: list[UUID] = []
    dedupe_coll_id: UUID | None = None
    """The collection against which its crawls are deduplicated, whatever `config.dedupe` says."""
    job_type: str = "custom"

    config: CrawlConfig
    seed_list_id: UUID
    first_seed: str
    seed_count: int
    crawler_channel: str = "default"
    profile_id: UUID | None = None
    proxy_id: str | None = None
    crawl_timeout: int = 0
    max_crawl_size: int = 0
    scale: int = 1
    crawl_filename_template: str | None = None
    schedule: str = ""
    schedule_timezone: str = "UTC"
    next_run: datetime | None = None

    created: datetime = Field(default_factory=now)
    created_by: UUID
    modified: datetime = Field(default_factory=now)
    modified_by: UUID
    rev: int = 0
    inactive: bool = False

    crawl_attempt_count: int = 0
    crawl_count: int = 0
    crawl_successful_count: int = 0
    total_size: int = 0
    last_crawl: LastCrawl | None = None

    @property
    def is_running(self) -> bool:
        return self.last_crawl is not None and self.last_crawl.state in ACTIVE


class Revision(Record):
    """A workflow's settings as they were before a change."""

    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    workflow_id: UUID
    rev: int
    config: CrawlConfig
    seed_list_id: UUID
    schedule: str
    schedule_timezone: str
    crawler_channel: str
    profile_id: UUID | None = None
    proxy_id: str | None = None
    dedupe_coll_id: UUID | None = None
    crawl_timeout: int
    max_crawl_size: int
    scale: int
    modified: datetime
    modified_by: UUID
