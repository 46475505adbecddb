"""What a worker and the api say to each other."""

from dataclasses import dataclass, field
from typing import Literal

from crawlyard.archive.segment import SegmentLayout
from crawlyard.egress.connector import EgressPolicy
from crawlyard.protocol.config import CrawlConfig
from crawlyard.protocol.entries import Settled, Sighting
from crawlyard.protocol.extra_headers import ExtraHeaders
from crawlyard.protocol.log_lines import LogLine
from crawlyard.protocol.sessions import Login

Order = Literal["go", "suspend", "finish"]
"""Both `suspend` and `finish` mean commit and exit. Only `finish` keeps half-captured pages,
because nothing will come back for them."""


PLATFORM_AWAY_STATUS = 75
"""A worker's exit status when the api has been away for too long."""
STORAGE_AWAY_STATUS = 73
"""And when it had to stop during an outage of object storage."""
DISK_FULL_STATUS = 74
"""And when its disk is full even without its own files, so that no URL is to blame."""

RunKind = Literal["crawl", "patch", "qa", "browser"]
Barrier = Literal["blocked", "logged_out"]


@dataclass(frozen=True)
class BrowserSpec:
    program: str
    version: str
    sandbox: bool


@dataclass(frozen=True)
class JobSpec:
    """What a scrape job asks of its crawl, beyond a config."""

    headers: ExtraHeaders | None
    mobile: bool
    width: int
    """The most pages at once."""
    is_batch: bool
    drops_similar: bool


@dataclass
class RunSpec:
    run_id: str
    epoch: int
    config: CrawlConfig
    redis_url: str
    page_limit: int
    level_by_level: bool
    """Whether depth or hops limit anything, so that a page must wait for shorter paths to it."""
    host_concurrency: int
    max_file_bytes: int
    egress: EgressPolicy
    logins: dict[str, str]
    """`user:password` by origin."""
    first_seeds: list[str] = field(default_factory=list)
    """For finding the seed into whose scope a redirect has led."""
    kind: RunKind = "crawl"
    browser: BrowserSpec | None = None
    """None keeps the run to the HTTP lane."""
    ad_hosts: list[str] = field(default_factory=list)
    proxies: list[str] = field(default_factory=list)
    login: Login | None = None
    sessions: list[str] = field(default_factory=list)
    """As earlier workers stored them."""
    good_pages: list[str] = field(default_factory=list)
    """Some that loaded, the latest first."""
    has_halted: bool = False
    archives: dict[str, str] = field(default_factory=dict)
    """For QA: the SHA-256 of each WACZ to replay, by its id."""
    job: JobSpec | None = None

    @property
    def activity(self) -> Literal["capture", "replay", "remote_control"]:
        if self.kind == "browser":
            return "remote_control"
        return "replay" if self.kind == "qa" else "capture"

    @property
    def follows_links(self) -> bool:
        return self.kind != "patch"

    @property
    def why_not_followed(self) -> str | None:
        return None if self.follows_links else "a patch follows no links"

    @property
    def excludes_queued_urls(self) -> bool:
        return self.kind != "patch"

    @property
    def expects_refusals(self) -> bool:
        return self.kind == "patch"

    @property
    def essential_sites(self) -> Literal["all", "first_seed", "none"]:
        if self.job is None:
            return "all"
        return "none" if self.job.is_batch else "first_seed"

    @property
    def extra_headers(self) -> ExtraHeaders | None:
        return self.job.headers if self.job else None

    @property
    def mobile(self) -> bool:
        return bool(self.job and self.job.mobile)

    @property
    def max_open_pages(self) -> int | None:
        return self.job.width if self.job else None

    @property
    def drops_similar(self) -> bool:
        return bool(self.job and self.job.drops_similar)

    @property
    def renders_only_for_text(self) -> bool:
        return self.job is not None

    @property
    def flags_forwarding_pages(self) -> bool:
        return bool(self.job and self.job.is_batch)


@dataclass
class Halt:
    """A worker's request to pause its run."""

    barrier: Barrier
    reason: str


@dataclass
class Heartbeat:
    worker: str
    hosts: dict[str, int]
    """For each host that the worker wants: the most slots that it may be using."""
    exclusions_version: int = -1
    sessions: dict[str, str | None] = field(default_factory=dict)
    """Those that have changed or gone."""
    halt: Halt | None = None
    outage: str | None = None
    """Why it cannot use object storage."""
    is_waiting: bool = False
    """Through its own outage or another worker's. It fetches no page, and is not charged."""
    waits: int = 0
    """How many have begun."""


@dataclass
class Grant:
    slots: int
    rate: float
    """Pages a second; 0 is unlimited."""
    seconds: float


@dataclass
class Exclusions:
    version: int
    configured: list[str]
    added: list[str]


@dataclass
class Directions:
    order: Order
    grants: dict[str, Grant] = field(default_factory=dict)
    exclusions: Exclusions | None = None
    """Only when they differ from the worker's."""
    bytes_left: int | None = None
    max_file_bytes: int | None = None
    wait: bool = False
    """A worker of the run cannot use object storage. An idle one would never find out."""


@dataclass
class UploadRequest:
    segment_id: str
    layout: SegmentLayout
    md5s: list[str] = field(default_factory=list)
    """The Content-MD5 header of each part, for its URL's signature to cover."""


@dataclass
class Commit:
    segment_id: str
    layout: SegmentLayout | None
    """None when nothing was archived, as when every URL failed."""
    settled: list[Settled]
    sightings: list[Sighting]
    log: list[LogLine]


@dataclass
class Receipt:
    sequence: int
    freed: int
    """Places under the page limit that turned out not to hold a page."""
