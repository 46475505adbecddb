from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard.clock import now
from crawlyard.protocol.job_options import JobKind, Webhook
from crawlyard.protocol.scrape_options import ScrapeOptions
from crawlyard.storage.records import Record

JobStatus = Literal["scraping", "completed", "failed", "cancelled"]


class JobSecrets(BaseModel):
    """Their headers can be credentials."""

    options: ScrapeOptions
    webhook: Webhook | None


class Job(Record):
    """It has its crawl's id. The crawl captures, and the job follows it with documents."""

    id: str
    org_id: UUID
    kind: JobKind
    url: str
    """The first, as it was given."""
    url_count: int
    width: int
    drops_similar: bool = False
    secrets: str
    warning: str | None = None
    created: datetime = Field(default_factory=now)

    status: JobStatus = "scraping"
    error: str | None = None
    cancel_asked: bool = False
    kept: bool = False
    expires: datetime | None = None
    """Set when it ends."""

    steps: int = 0
    """How many times results were added, so that a step that is repeated adds nothing."""
    next_page: int = 0
    documents: int = 0

    events_sent: int = 0
    """The start, then each document, then the end."""
    failed_deliveries: int = 0
    """In a row."""

    @property
    def is_active(self) -> bool:
        return self.status == "scraping"
