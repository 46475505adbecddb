"""Describes a collection: who may see it, how it is shown, and the totals of its items."""

from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from crawlyard.clock import now
from crawlyard.storage.records import Record

Access = Literal["private", "unlisted", "public"]
"""Anyone with its address can see an unlisted collection; a public one is in the gallery too."""


NO_HOME = dict.fromkeys(("home_url", "home_url_ts", "home_url_page_id", "home_item_id"))


class Thumbnail(BaseModel):
    name: str
    mime: str
    size: int
    sha256: str
    user_id: UUID
    created: datetime = Field(default_factory=now)


class HostCount(BaseModel):
    host: str
    count: int


IndexState = Literal["initing", "importing", "purging", "ready", "crawling"]


class IndexStats(BaseModel):
    """Figures of the crawls in an index. One that has left the collection counts until a purge."""

    total_urls: int = 0
    unique_hashes: int = 0
    dupe_urls: int = 0
    conserved_size: int = 0
    estimated_redundant_size: int = 0
    """The bytes of records that repeat a payload, and are stored in full all the same."""
    total_crawls: int = 0
    total_crawl_size: int = 0
    removed_crawls: int = 0
    removed_crawl_size: int = 0
    update_progress: float = 0
    """The share of the collection's crawls that are counted."""


class IndexStatus(BaseModel):
    """How a collection's deduplication index stands."""

    id: UUID = Field(default_factory=uuid4)
    """New each time that it is made or purged, so that no late write mixes with the new rows."""
    state: IndexState
    task_id: UUID | None = None
    """The one task that is adding crawls to it."""
    last_saved_at: datetime | None = None
    stats: IndexStats = IndexStats()


class ItemCollection(Record):
    """A named set of items, which name it in `collection_ids`. Totals cover the successful ones."""

    id: UUID = Field(default_factory=uuid4)
    org_id: UUID
    name: str
    slug: str
    old_slugs: list[str] = []
    """Its earlier slugs, so that a published address outlives a new name."""
    description: str | None = None
    caption: str | None = None
    access: Access = "private"
    allow_public_download: bool = True
    created: datetime = Field(default_factory=now)
    modified: datetime = Field(default_factory=now)
    thumbnail: Thumbnail | None = None
    home_url: str | None = None
    home_url_ts: datetime | None = None
    home_url_page_id: UUID | None = None
    home_item_id: str | None = None
    dedupe_index: IndexStatus | None = None

    version: int = 0
    counted_version: int = 0
    """The version at which its items last changed, so a slow count cannot undo a newer one."""
    crawl_count: int = 0
    page_count: int = 0
    total_size: int = 0
    tags: list[str] = []
    unique_page_count: int = 0
    date_earliest: datetime | None = None
    date_latest: datetime | None = None
    top_page_hosts: list[HostCount] = []

    @property
    def is_public(self) -> bool:
        return self.access != "private"
