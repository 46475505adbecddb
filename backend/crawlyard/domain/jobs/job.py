"""Describes a crawl or batch job, and how far its documents and webhooks have come."""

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
    """The parts of a request that are stored encrypted, as their headers can be credentials."""

    options: ScrapeOptions
    webhook: Webhook | None


class Job(Record):
    """Follows a crawl, whose id it has, and makes a document of each page."""

    id: str
    org_id: UUID
    kind: JobKind
    url: str
    """Its first URL, as it was given."""
    url_count: int
    width: int
    """How many pages it may fetch at once."""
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
    charged_bytes: int = 0
    """What its documents were charged, and so what its deletion refunds."""
    bytes_over_quota: int = 0
    """How much of that did not fit into the storage quota."""
    unconverted: int = 0
    """How many captured pages were not converted, because storage was used up."""

    events_sent: int = 0
    """How many events are done with: the start, then each document, then the end."""
    failed_deliveries: int = 0
    """How many attempts in a row have failed."""

    @property
    def is_active(self) -> bool:
        return self.status == "scraping"
