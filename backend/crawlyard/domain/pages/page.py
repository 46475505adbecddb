"""A page of an archived item: what was captured, and what reviewers and QA runs say of it."""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID, uuid4

from pydantic import BaseModel, Field

from crawlyard.archive.load_state import LoadState
from crawlyard.archive.segment import Address
from crawlyard.clock import now
from crawlyard.content.markdown.conversion import TEXT_VERSION
from crawlyard.protocol.entries import PageRecord, Scores, Settled
from crawlyard.storage.mongo import Row
from crawlyard.storage.records import Record
from crawlyard.storage.schema import CollectionSchema, Owner, index

_INDEXED_ORDERS = ("order", "url _id", "title _id", "approved _id", "note_count _id")
PAGES = CollectionSchema(
    "pages",
    owner=Owner.item(),
    exported=True,
    indexes=[index(f"org_id item_id {order}") for order in _INDEXED_ORDERS],
)


class Note(BaseModel):
    """A reviewer's comment on a page."""

    id: UUID = Field(default_factory=uuid4)
    text: str
    created: datetime = Field(default_factory=now)
    user_id: UUID
    user_name: str


@dataclass(slots=True)
class StoredScores(Scores):
    """A page's scores in one QA run, and where that run's records of the page lie."""

    sequence: int = 0
    """The QA run's commit that brought them."""
    addresses: dict[str, Address] | None = None


class Page(Record):
    """One row of an item's page list."""

    id: UUID
    org_id: UUID
    item_id: str
    order: int
    sequence: int
    """The commit that brought it, which tells which file holds it."""
    run_id: str | None = None
    """Of that commit, unless it is the crawl's own run."""
    file_id: UUID | None = None
    """For an upload, which has no commits."""
    url: str
    title: str | None
    ts: datetime
    load_state: int
    status: int
    mime: str | None
    depth: int
    is_seed: bool
    is_file: bool
    is_error: bool
    """The archive has no response for it."""
    is_failed: bool = False
    """It does not count as a page: it has no response, an error status or a broken body."""
    size: int
    digest: str | None
    addresses: dict[str, Address] | None = None
    """Of all its records, by kind. None for an upload, and for a capture by the first release."""
    text_digest: str | None = None
    frames: list[str] = []
    """The URLs of the frames whose text is part of its own. `digest` does not cover them."""
    asks_for_password: bool = False
    has_partial_text: bool = False
    """It is a document whose text was read only in part."""
    lane: str
    problem: str | None
    failure_cause: str | None = None
    """The kind of problem that left it without a response, if that is a known one."""

    approved: bool | None = None
    reviewer_id: UUID | None = None
    modified: datetime | None = None
    notes: list[Note] = []
    qa: dict[str, StoredScores] = {}
    """By QA run."""


def address_rows(page: PageRecord) -> Row | None:
    if page.addresses is None:
        return None
    return {kind: address.to_row() for kind, address in page.addresses.items()}


def page_fields(settled: Settled) -> Row:
    """Makes a page's row. It is no model, because a commit writes hundreds at once."""
    page = settled.page
    assert page is not None
    not_a_document = "html" not in (page.mime or "") or (not page.title and page.status == 200)
    return {
        "_id": UUID(page.id),
        "url": page.url,
        "title": page.title,
        "ts": page.ts,
        "load_state": page.load_state,
        "status": page.status,
        "mime": page.mime,
        "depth": settled.entry.depth,
        "is_seed": settled.entry.is_seed,
        "is_file": page.load_state == LoadState.LOADED and not_a_document,
        "is_error": not page.is_archived,
        "is_failed": settled.outcome == "failed",
        "size": page.size,
        "digest": page.digest,
        "addresses": address_rows(page),
        "text_digest": page.text_digest,
        **({"asks_for_password": True} if page.asks_for_password else {}),
        **({"frames": page.frames} if page.frames else {}),
        **({"forwards": True} if page.forwards else {}),
        **({"not_found_digest": page.not_found_digest} if page.not_found_digest else {}),
        **({"failure_cause": page.failure_cause} if page.failure_cause else {}),
        "lane": page.lane,
        "text_version": TEXT_VERSION,
        "problem": settled.reason,
        "note_count": 0,
    }
