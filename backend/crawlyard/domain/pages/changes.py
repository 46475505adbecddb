"""Judges how two crawls' pages differ, and keeps the result for a while, so paging is cheap."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from crawlyard.archive.load_state import LoadState
from crawlyard.content.text_digest import is_same_text
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Record, Window
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

ChangeKind = Literal["added", "changed", "removed", "unchecked"]
GONE_STATUSES = (404, 410)

COMPARISONS = CollectionSchema(
    "comparisons", owner=Owner.org(), exported=False, indexes=[index("org_id key"), EXPIRING]
)
PAGE_CHANGES = CollectionSchema(
    "page_changes",
    owner=Owner.org(),
    exported=False,
    indexes=[index("org_id comparison_id kind order"), EXPIRING],
)


class Comparison(Record):
    """The totals of one comparison of two crawls. Its changes are rows of their own."""

    id: UUID
    org_id: UUID
    key: str
    """Names the two crawls as they stood, so a patch makes for a new comparison."""
    counts: dict[str, int]
    expires: datetime


def is_good(page: Row | None) -> bool:
    """Tells whether a page loaded, with a status that is no error."""
    return page is not None and page["load_state"] != LoadState.FAILED and page["status"] < 400


def compare(old: Row | None, new: Row | None) -> ChangeKind | Literal["unchanged"] | None:
    """Says how a page changed between two crawls. None if neither has it.

    One that a crawl has no row for stays `unchecked` here.
    """
    if old is None or not is_good(old):
        if not is_good(new):
            return None
        return "added" if old and old["status"] in GONE_STATUSES else "unchecked"
    if new is None or not is_good(new):
        return "removed" if new and new["status"] in GONE_STATUSES else "unchecked"
    # A file has no text, so its bytes speak for it.
    texts = old.get("text_digest"), new.get("text_digest")
    if is_same_text(*texts) if any(texts) else old.get("digest") == new.get("digest"):
        return "unchanged"
    # One of them may only have been cut short.
    return "unchecked" if old["problem"] or new["problem"] else "changed"


class ChangeStore:
    """Keeps comparisons and their changed pages until they expire."""

    def __init__(self, database: Database) -> None:
        self._comparisons = database[COMPARISONS]
        self._changes = database[PAGE_CHANGES]

    async def find(self, org_id: UUID, key: str, lasting_until: datetime) -> Comparison | None:
        where = {"org_id": org_id, "key": key, "expires": {"$gt": lasting_until}}
        return Comparison.maybe(await self._comparisons.find_one(where))

    async def add_changes(self, comparison: Comparison, changes: Sequence[Row]) -> None:
        owner = {
            "org_id": comparison.org_id,
            "comparison_id": comparison.id,
            "expires": comparison.expires,
        }
        await self._changes.insert_many([{**owner, **change} for change in changes])

    async def publish(self, comparison: Comparison) -> None:
        """Makes a comparison findable. It comes after its changes, so nobody reads half of one."""
        await self._comparisons.insert(comparison.to_row())

    async def page(
        self, comparison: Comparison, kinds: Collection[str], window: Window
    ) -> list[Row]:
        where = {
            "org_id": comparison.org_id,
            "comparison_id": comparison.id,
            "kind": {"$in": list(kinds)},
        }
        return await self._changes.find(where, [("order", 1)], skip=window.skip, limit=window.size)
