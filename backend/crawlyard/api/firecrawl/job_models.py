"""Describes the replies about crawl and batch jobs."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import Field

from crawlyard.api.firecrawl.document import ScrapedPage
from crawlyard.api.firecrawl.replies import Reply, described_as
from crawlyard.domain.jobs.job import JobStatus
from crawlyard.domain.jobs.results import Failure
from crawlyard.protocol.wire import WireModel


class JobStarted(Reply):
    id: str
    url: str = Field(description="Of the job's status.")
    invalid_urls: list[str] | None = Field(None, alias="invalidURLs", description="Of a batch.")
    warning: str | None = None


class JobState(WireModel):
    status: JobStatus
    total: int
    completed: int
    credits_used: int
    expires_at: str
    warning: str | None = None
    error: str | None = None


class JobDocuments(JobState, Reply):
    next: str | None = Field(None, description="The URL of more documents, if any may come.")
    data: Annotated[Any, described_as(list[ScrapedPage])]


class JobFailures(Reply):
    errors: list[Failure]
    robots_blocked: list[str]


class JobCancelled(Reply):
    status: Literal["cancelled"]


class ActiveCrawl(WireModel):
    id: str
    team_id: UUID = Field(description="The organisation's id.")
    url: str


class ActiveCrawls(Reply):
    crawls: list[ActiveCrawl]


class JobsUnderWay(Reply):
    jobs_in_queue: int
    active_jobs_in_queue: int
    waiting_jobs_in_queue: int
    max_concurrency: int
