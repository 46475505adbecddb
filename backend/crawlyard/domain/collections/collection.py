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
