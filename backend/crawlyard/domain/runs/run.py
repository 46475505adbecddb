from datetime import datetime
from uuid import UUID

from pydantic import BaseModel, Field

from crawlyard.clock import now
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.messages import RunKind
from crawlyard.protocol.states import PAUSED, State
from crawlyard.storage.records import Record


class Ending(BaseModel):
    """The state that the run will take once its workers have stopped and its data is sealed."""

    state: State
    reason: str | None = None
    asked: datetime = Field(default_factory=now)


class Counts(BaseModel):
    rows: int = 0
    """In the ledger."""
    queued: int = 0
    """Pages and sitemaps."""
    found: int = 0
    """Pages that are queued or done: what the page limit counts."""
    done: int = 0
    archived: int = 0
    """Pages that are done and have a response."""
    size: int = 0
    unsealed_size: int = 0


class Run(Record):
    id: str
    org_id: UUID
    item_id: str
    kind: RunKind = "crawl"
    workflow_id: UUID | None = None
    subject_id: str | None = None
    """The crawl that a QA run replays."""
    user_id: UUID | None = None
    start_url: str | None = None
    pinged: datetime | None = None
    """These three are a profile browser's."""
    created: datetime = Field(default_factory=now)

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

    state: State = State.STARTING
    active: bool = True
    """Whether the state is not final; a partial index needs it as a field."""
    driven: bool = True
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

    seeds_loaded: int = 0
    """A patch's seeds are the rows of its crawl's ledger, among which it looks for failures."""
    first_sequence: int = 0
    """A patch counts on from the item's earlier runs, since they share one log."""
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
        """It is waiting, running or paused, and has not been asked to end."""
        return self.active and (self.ending is None or self.ending.state in PAUSED)
