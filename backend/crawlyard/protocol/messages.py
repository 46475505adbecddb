"""Defines the messages that a worker and the api exchange."""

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

Activity = Literal["capture", "replay", "remote_control"]
"""Archiving queued URLs, scoring their replay, or showing a browser to a person."""
Barrier = Literal["blocked", "logged_out", "behaviour_file", "content_check", "not_logged_in"]
"""The last two are a behaviour's findings. `logged_out` is the crawler's own, and only pauses."""


@dataclass(frozen=True)
class BrowserSpec:
    """The Chromium that a worker is to start."""

    program: str
    version: str
    sandbox: bool


@dataclass
class RunSpec:
    """A worker's instructions: what to do and with what. It is not told what kind of run asks."""

    run_id: str
    epoch: int
    config: CrawlConfig
    redis_url: str
    page_limit: int
    host_concurrency: int
    max_file_bytes: int
    egress: EgressPolicy
    level_by_level: bool = False
    """Whether depth or hops limit anything, so that a page must wait for shorter paths to it."""
    logins: dict[str, str] = field(default_factory=dict)
    """`user:password` by origin."""
    first_seeds: list[str] = field(default_factory=list)
    """For finding the seed into whose scope a redirect has led."""
    activity: Activity = "capture"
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
    known_traps: list[str] = field(default_factory=list)
    """The patterns that earlier workers have found to be traps."""
    archives: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each WACZ to replay, by its id."""
    archive_labels: dict[str, str] = field(default_factory=dict)
    """What the player is told of each: whether it is the crawl's own file or a patch's."""
    identity: str | None = None
    """Set if the run is deduplicated. It may refer only to records that have the same."""
    has_originals: bool = False

    follows_links: bool = True
    """Otherwise it reads no sitemap, and reports links as skipped with `why_not_followed`."""
    why_not_followed: str | None = None
    excludes_queued_urls: bool = True
    """Otherwise exclusions apply only to where a queued URL redirects."""
    drops_similar: bool = False
    """It skips links whose URL is much like that of a page that it has loaded."""
    expects_refusals: bool = False
    """Many refusals in a row are then no sign that a site has blocked it."""
    essential_sites: Literal["all", "first_seed", "none"] = "all"
    """A block by one of these halts the run. A block by another only fails that site's pages."""
    renders_only_for_text: bool = False
    """In `auto`, a page goes to the browser only if its text needs one."""
    flags_forwarding_pages: bool = False
    """A page that only sends its reader on to another is reported as incomplete."""
    extra_headers: ExtraHeaders | None = None
    mobile: bool = False
    max_open_pages: int | None = None


@dataclass
class Halt:
    """A worker's request to pause or fail its run."""

    barrier: Barrier
    reason: str


@dataclass
class Heartbeat:
    """What a worker reports every second."""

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
    """A worker's share of one host's request budget, for some seconds."""

    slots: int
    rate: float
    """Pages a second; 0 is unlimited."""
    seconds: float


@dataclass
class Exclusions:
    """The run's exclusions, as they stand."""

    version: int
    configured: list[str]
    added: list[str]
    allowed_traps: list[str] = field(default_factory=list)


@dataclass
class Directions:
    """The api's reply to a heartbeat."""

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
    """A worker's request for the URLs to which it uploads a segment."""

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
    carried_bytes: int = 0


@dataclass
class Receipt:
    """The api's reply to a commit."""

    sequence: int
    freed: int
    """Places under the page limit that turned out not to hold a page."""
