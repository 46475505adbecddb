from datetime import datetime
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from crawlyard.clock import now
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import State
from crawlyard.storage.records import Record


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
    job_type: str = "custom"

    config: CrawlConfig
    seed_list_id: UUID
    first_seed: str
    seed_count: int
    crawler_channel: str = "default"
    crawl_timeout: int = 0
    max_crawl_size: int = 0
    scale: int = 1
    crawl_filename_template: str | None = None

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
