"""Workflows on the wire."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field

from crawlyard.api.platform.replies import Added
from crawlyard.protocol.config import CrawlConfig, Seed
from crawlyard.protocol.wire import Count, Name, Seconds, Tags, Text, WireModel

MAX_INLINE_SEEDS = 100_000
Scale = Annotated[int, Field(strict=True, ge=1, le=1000)]


class ConfigIn(CrawlConfig):
    seeds: Annotated[list[Seed], Field(max_length=MAX_INLINE_SEEDS)] | None = None

    def without_seeds(self) -> CrawlConfig:
        return CrawlConfig.model_validate(self.model_dump(exclude={"seeds"}))


class ConfigOut(CrawlConfig):
    seeds: None = None


class WorkflowIn(WireModel):
    name: Name
    config: ConfigIn
    description: Text | None = ""
    tags: Tags | None = []
    job_type: Literal["url-list", "seed-crawl", "custom"] | None = "custom"
    run_now: bool | None = False
    crawler_channel: Name | None = "default"
    crawl_timeout: Seconds | None = 0
    max_crawl_size: Count | None = 0
    scale: Scale | None = 1
    crawl_filename_template: Name | None = None


class WorkflowAdded(Added):
    id: UUID
    run_now_job: str | None = Field(alias="run_now_job")
    storage_quota_reached: bool = False
    exec_minutes_quota_reached: bool = False


class Started(WireModel):
    started: str
