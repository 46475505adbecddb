"""Defines a run: one execution by workers, with its limits, its state and its progress."""

from datetime import datetime
from typing import Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, SerializeAsAny

from crawlyard.clock import now
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.states import PAUSED, State
from crawlyard.storage.records import Record


class Ending(BaseModel):
    """The state that the run will take once its workers have stopped and its data is sealed."""

    state: State
    reason: str | None = None
    asked: datetime = Field(default_factory=now)


class Counts(BaseModel):
    """The totals of a run's ledger and segments, written together with what they count."""

    rows: int = 0
    """In the ledger."""
    queued: int = 0
    """Pages and sitemaps."""
    found: int = 0
    """Pages that are queued or done: what the page limit counts."""
    done: int = 0
    """Pages that have an outcome, failed ones included."""
    failed: int = 0
    archived: int = 0
    """Pages that are done and have a response."""
    size: int = 0
    unsealed_size: int = 0
    unsealed_carried: int = 0
    """The bytes of earlier crawls' records in its segments, which no size or quota counts."""


class RunDetails(BaseModel):
    """The fields that only one kind of run has. Each kind declares a subclass in its own module."""

    model_config = ConfigDict(extra="allow")

    kind: str

    @classmethod
    def of(cls, run: "Run") -> Self:
        """Reads a run's details as this model. It fails for a run of another kind."""
        return cls.model_validate(dict(run.details))

    @classmethod
    def fit(cls, run: "Run") -> bool:
        """Whether a run is of this model's kind."""
        return run.details.kind == cls.tag()

    @classmethod
    def tag(cls) -> str:
        """Returns the name under which this model's kind is stored."""
        return str(cls.model_fields["kind"].default)


class Run(Record):
    """What the controller and the commit need to know of a run, whatever its kind."""

    id: str
    org_id: UUID
    item_id: str
    details: SerializeAsAny[RunDetails]
    created: datetime = Field(default_factory=now)

    # These three are copied from the run's kind, so that queries and indexes need know no kind.
    takes_slot: bool = True
    charges_storage: bool = True
    exclusive_key: str | None = None

    config: CrawlConfig
    added_exclusions: list[str] = []
    exclusions_version: int = 0
    recheck_excluded_at: datetime | None = None
    """When to look again at what a removed exclusion had kept out."""
    recheck_at_end: bool = False
    """Once more, for what a slow worker skipped under an exclusion that was since removed."""
    seed_list_id: UUID | None = None
    seed_count: int = 0
    profile_id: UUID | None = None
    proxy_id: str | None = None
    page_limit: int = 0
    time_limit: int = 0
    size_limit: int = 0
    scale: int = 1
    crawler_channel: str = "default"
    filename_template: str | None = None
    dedupe_scope: str | None = None

    state: State = State.STARTING
    active: bool = True
    """Whether the state is not final; a partial index needs it as a field."""
    needs_controller: bool = True
    """Whether a controller has anything left to do."""
    waiting_since: datetime = Field(default_factory=now)
    slot: int | None = None
    """Its place among the organisation's concurrent runs."""
    has_run: bool = False
    unrecorded_keys: list[str] = []
    """Of files that sealing has begun to write. A controller that dies leaves them behind."""
    has_unlisted_losses: bool = False
    """A segment was written off, and the ledger may still call some of its URLs captured."""
    has_halted: bool = False
    """It has paused itself, because a site shut it out."""
    halted_with_login: int | None = None
    """The version that its profile had then."""
    ending: Ending | None = None
    closed: bool = False
    """Commits are refused, so the last seal can miss none."""
    epoch: int = 0
    queue_url: str | None = None

    has_indexed_sources: bool = False
    """Whether the index of its `dedupe_scope` lists the earlier crawls that it should."""
    seeds_loaded: int = 0
    """How far it has come through `seed_count`. Its kind says what is counted."""
    first_sequence: int = 0
    """A later run of an item counts on from the earlier ones, since they share one log."""
    sequence: int = 0
    sealed_sequence: int = 0
    counts: Counts = Counts()
    exec_seconds: int = 0
    """The watermark up to which worker time has been charged."""

    @property
    def has_committed(self) -> bool:
        return self.sequence > self.first_sequence

    @property
    def can_be_steered(self) -> bool:
        """Whether it is waiting, running or paused, and has not been asked to end."""
        return self.active and (self.ending is None or self.ending.state in PAUSED)
