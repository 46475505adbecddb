"""The account of an item's URLs, as the API and the WACZ both give it."""

from pydantic import Field

from crawlyard.protocol.entries import Kind, Outcome
from crawlyard.protocol.states import State
from crawlyard.protocol.wire import WireModel


class UrlAccount(WireModel):
    url: str
    outcome: Outcome
    reason: str | None
    via: str | None
    kind: Kind
    detail: str | None
    depth: int
    attempts: int
    status: int | None
    mime: str | None
    size: int = Field(alias="bytes")
    in_sitemap: bool
    page_id: str | None


class Tally(WireModel):
    """The four outcomes add up to `count`."""

    count: int = 0
    size: int = Field(0, alias="bytes")
    captured: int = 0
    failed: int = 0
    skipped: int = 0
    queued: int = 0


class Group(Tally):
    key: str | None
    """Null for URLs that have no such value, and `(other)` for the smallest groups together."""


class SitemapAccount(Tally):
    missed: int
    """Listed, but not captured."""
    examples: list[UrlAccount]
    """The first of those."""


class Report(WireModel):
    """Each list of groups adds up to `total`."""

    id: str
    state: State
    total: Tally
    by_outcome: list[Group]
    by_kind: list[Group]
    by_reason: list[Group]
    by_host: list[Group]
    by_type: list[Group]
    by_status: list[Group]
    sitemap: SitemapAccount
