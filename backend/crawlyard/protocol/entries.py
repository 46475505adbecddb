"""URLs on their way through a run: queued, sighted and settled.

These are dataclasses, not models, because a worker makes hundreds for each page.
"""

import hashlib
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from crawlyard.archive.load_state import LoadState
from crawlyard.archive.segment import Address
from crawlyard.urls.expiry import is_expiring
from crawlyard.urls.scope import Skip

Kind = Literal["page", "sitemap", "resource", "redirect"]
Outcome = Literal["queued", "captured", "failed", "skipped"]
Flaw = Literal["needs_browser", "wall", "not_replayable"]
"""Why a page that was archived whole still does not show its content."""
LEVELS_PER_HOP = 4096
LEVELS = 2**19
"""More than any entry's level."""
RESPONSE = "response"
"""The kind of a page's own record. What a browser made has kinds such as `view` and `text`."""
_OLD_REDIRECT_REASON = "Redirects to "


@dataclass(slots=True)
class Entry:
    """A URL in a run's queue, with how the run came to it."""

    url: str
    kind: Kind = "page"
    seed: str = ""
    """The seed whose rules apply, encoded by `protocol.seeds`, so no worker needs the list."""
    depth: int = 0
    hops: int = 0
    via: str | None = None
    lineage: str = ""
    """What the trap detector remembers of the page's ancestors."""
    is_deferred: bool = False
    """It waits behind every page that is not deferred, as a suspected trap should."""

    @property
    def key(self) -> str:
        """What makes two entries the same. A sitemap is read once for each seed's scope."""
        if self.kind == "page":
            return self.url
        if self.kind == "sitemap":
            scope = hashlib.blake2b(self.seed.encode(), digest_size=8).hexdigest()
            return f"sitemap:{scope}:{self.url}"
        return f"{self.kind}:{self.url}"

    @property
    def level(self) -> int:
        """How far it is from its seed. An extra hop counts for more than any depth."""
        return self.hops * LEVELS_PER_HOP + min(self.depth, LEVELS_PER_HOP - 1)

    @property
    def rank(self) -> int:
        """Its place in the queue, lowest first: expiring URLs, most pages, and deferred ones.

        Within each of the three, the order is breadth first.
        """
        if self.is_deferred:
            return self.level + LEVELS
        return self.level - LEVELS if is_expiring(self.url) else self.level

    @property
    def is_seed(self) -> bool:
        return self.kind == "page" and self.depth == 0


@dataclass(slots=True)
class Sighting:
    """A URL that was found, to be queued, or to be recorded as skipped if it has a `skip`."""

    entry: Entry
    skip: Skip | None = None
    detail: str | None = None
    by_request: bool = False
    """A user asked for it, as opposed to a worker having found it."""
    in_sitemap: bool = False


@dataclass(slots=True, frozen=True)
class Fault:
    """Something that does not work in a page's replay."""

    kind: Literal["request", "media", "control"]
    subject: str
    """A URL, or the label of a control."""
    message: str


@dataclass(slots=True)
class Scores:
    """How a page's replay compares with its capture."""

    screenshot_match: float | None = None
    text_match: float | None = None
    resource_counts: dict[str, int] | None = None
    behavior_match: float | None = None
    faults: list[Fault] | None = None


@dataclass(slots=True)
class PageRecord:
    """What a worker reports of one page, which becomes the page's row."""

    id: str
    url: str
    """Where the entry's redirects, if any, ended."""
    ts: datetime
    load_state: LoadState
    status: int = 0
    mime: str | None = None
    title: str | None = None
    size: int = 0
    digest: str | None = None
    lane: str = "http"
    scores: Scores | None = None
    text_digest: str | None = None
    asks_for_password: bool = False
    """Or shows another sign of wanting a login. Looked for only in a crawl that has one."""
    not_found_digest: str | None = None
    """Of its text without its own path, if it says that this path was not found."""
    forwards: bool = False
    """It sends its reader on to another page."""
    failure_cause: str | None = None
    """Why it gave no response, as a `Cause`."""
    addresses: dict[str, Address] | None = None
    """Of all its records, by kind. Workers of the first release send none."""

    @property
    def is_archived(self) -> bool:
        """Whether the archive has a response for the page, though it may be an error page."""
        return self.load_state != LoadState.FAILED


@dataclass(slots=True)
class Served:
    """What a URL answered. The size is its body's, as it was sent."""

    status: int
    mime: str | None
    size: int
    address: Address | None = None
    """A page's is in the page's own row instead."""


@dataclass(slots=True)
class Settled:
    """The outcome of one URL. A page entry has no `page` if it was skipped or only redirected."""

    entry: Entry
    outcome: Outcome
    reason: str | None = None
    attempts: int = 1
    page: PageRecord | None = None
    served: Served | None = None
    """For what is not a page."""
    detail: str | None = None
    """The evidence for a skip."""
    redirects_to: str | None = None
    """Where the URL led, if that is all that came of it."""
    flaw: Flaw | None = None
    """It comes with a `reason`, which says the same in words."""

    def __post_init__(self) -> None:
        # Workers of the first release go on during an upgrade, and send the target in a sentence.
        if self.reason and self.page is None and self.reason.startswith(_OLD_REDIRECT_REASON):
            self.redirects_to, self.reason = self.reason.removeprefix(_OLD_REDIRECT_REASON), None
