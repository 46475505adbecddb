"""Describes an item: a crawl, an upload, or the results of a QA run."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard import SOFTWARE, __version__
from crawlyard.clock import now
from crawlyard.protocol.concerns import Finding
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.job_options import JobKind
from crawlyard.protocol.states import State
from crawlyard.storage.records import Record

ItemType = Literal["crawl", "upload", "qa"]
ItemTypes = tuple[ItemType, ...]
Rating = Annotated[int, Field(ge=1, le=5)]
"""A reviewer's verdict on an item, from bad to excellent."""


class Stats(BaseModel):
    found: int = 0
    done: int = 0
    """Pages that are in the archive."""
    failed: int = 0
    """Pages that gave no answer, an error status or a broken body."""
    size: int = 0


class DedupeStats(BaseModel):
    """What deduplication did for a crawl. Screenshots and texts count only in the bytes."""

    total_urls: int = 0
    dupe_urls: int = 0
    """Responses whose payload was already stored."""
    unique_hashes: int = 0
    """Responses whose payload was new."""
    conserved_size: int = 0
    """The bytes of its files that it did not have to store."""


class UploadDamage(BaseModel):
    """One thing that was wrong with an uploaded file."""

    file: str
    url: str | None
    message: str


class Item(Record):
    """A named set of pages and files. A crawl's has its run's id, and mirrors that run's state."""

    id: str
    org_id: UUID
    type: ItemType = "crawl"
    subject_id: str | None = None
    """The crawl that a QA item is about."""
    workflow_id: UUID | None = None
    workflow_rev: int | None = None
    job_kind: JobKind | None = None
    """A scrape job's crawl has this in place of a workflow."""
    user_id: UUID
    manual: bool = True

    name: str | None = None
    description: str | None = None
    tags: list[str] = []
    collection_ids: list[UUID] = Field(default_factory=list)

    config: CrawlConfig | None = None
    """Lists leave it out, and an upload has none."""
    ocr_language: str | None = None
    """In which an upload's scans and pictures are read. None if they are not."""
    seed_list_id: UUID | None = None
    first_seed: str | None = None
    seed_count: int = 0
    scale: int = 1
    crawler_channel: str = "default"
    image: str = SOFTWARE
    """What its channel stood for when it started."""
    crawler_version: str = __version__
    profile_id: UUID | None = None
    proxy_id: str | None = None

    state: State = State.STARTING
    state_reason: str | None = None
    skipped_runs: int = 0
    """How many scheduled runs in a row it stands for, if it was skipped."""
    stopping: bool = False
    should_pause: bool = False
    paused_at: datetime | None = None
    discarded: bool = False
    """Its pages and files were thrown away on request."""
    started: datetime = Field(default_factory=now)
    finished: datetime | None = None
    exec_seconds: int = 0
    review_status: int | None = None
    qa_run_count: int = 0
    active_qa_id: str | None = None
    last_qa_state: State | None = None
    last_qa_started: datetime | None = None
    qa_crawl_exec_seconds: int = 0
    patch_count: int = 0
    active_patch_id: str | None = None
    last_patch_state: State | None = None
    last_patch_reason: str | None = None

    stats: Stats = Stats()
    concerns: list[Finding] = Field(default_factory=list)
    page_count: int = 0
    """The same as `stats.done`, for lists to sort by."""
    unique_page_count: int | None = None
    """Set only for an upload, because a crawl has each URL once."""
    error_page_count: int = 0
    """The failed pages that have no response at all."""
    file_page_count: int = 0
    file_size: int = 0
    """The bytes that are stored and charged for it."""
    file_count: int = 0
    dedupe_coll_id: UUID | None = None
    dedupe_stats: DedupeStats | None = None
    """None unless it was deduplicated."""
    inherited_size: int = 0
    """The part of `file_size` that it has taken over from deleted crawls."""
    requires_crawls: list[str] = Field(default_factory=list)
    """Those that store bytes of its files."""
    required_by_crawls: list[str] = Field(default_factory=list)
    damage: list[UploadDamage] = Field(default_factory=list)
    """The first faults that an upload's files had when they arrived."""
    damage_count: int = 0
    was_damaged: bool = False
    """Whether a file ever was. Lists look for damage in the files' rows only if this is set."""

    @property
    def document_config(self) -> CrawlConfig | None:
        """Says how its documents are read. None stands for the defaults."""
        if self.ocr_language:
            return CrawlConfig(ocr=True, ocr_language=self.ocr_language)
        return self.config

    @property
    def whole_size(self) -> int:
        """The size of its files as they are downloaded."""
        saved = self.dedupe_stats.conserved_size if self.dedupe_stats else 0
        return self.file_size - self.inherited_size + saved
