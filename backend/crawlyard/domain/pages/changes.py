"""Judges how two crawls' pages differ, and keeps the result for a while, so paging is cheap."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal
from uuid import UUID

from crawlyard.archive.load_state import LoadState
from crawlyard.content.text_digest import is_of_core_only, is_same_text
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Record, Window
from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner, index

ChangeKind = Literal["added", "changed", "removed", "unchecked"]
Finding = ChangeKind | Literal["unchanged"] | None
Extent = Literal["main", "whole"]
"""How much of a page its markdown covers: the main content, or all of it."""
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


def compare(old: Row | None, new: Row | None) -> Finding:
    """Says how a page changed between two crawls, by its digests. None if neither has it.

    One that a crawl has no row for stays `unchecked` here. See also `extents_to_compare`.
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
    return difference(old, new)


def difference(old: Row, new: Row) -> ChangeKind:
    """Names the difference between two good captures. One may only have been cut short."""
    return "unchecked" if old["problem"] or new["problem"] else "changed"


def extents_to_compare(old: Row | None, new: Row | None) -> tuple[Extent, ...]:
    """Says which of a page's markdown decides whether it changed. Nothing, if its digests do."""
    if not (old and new and is_good(old) and is_good(new)) or has_same_source(old, new):
        return ()
    texts = old.get("text_digest"), new.get("text_digest")
    if not any(texts) and not all("html" in (it["mime"] or "") for it in (old, new)):
        return ()
    if is_same_text(*texts):
        # Links and pictures around the main content often carry tokens, so only words count there.
        return ("main",)
    return () if are_texts_comparable(old, new) else ("main", "whole")


def has_same_source(old: Row, new: Row) -> bool:
    """Tells whether two captures' markdown is certain to be the same, without making it."""
    # The same bytes give another text if the server names another charset.
    is_decoded_alike = is_same_text(old.get("text_digest"), new.get("text_digest"))
    is_labelled_alike = all(old[name] == new[name] for name in ("mime", "title"))
    return old["_id"] == new["_id"] or (
        _has_same_bytes(old, new) and is_decoded_alike and is_labelled_alike
    )


def are_texts_comparable(old: Row, new: Row) -> bool:
    """Tells whether a difference in two stored texts is the page's, and not in how it was read."""
    readers = {
        (it.get("text_version"), is_of_core_only(it.get("text_digest"))) for it in (old, new)
    }
    # A crawler channel can keep an earlier release's workers in use.
    return len(readers) == 1 and not (old["lane"] == "http" and _has_same_bytes(old, new))


def _has_same_bytes(old: Row, new: Row) -> bool:
    """Tells whether all that the converter would read of two captures is the same."""

    def digest(page: Row) -> str | None:
        if page.get("frames"):
            return None
        is_rendered = page["lane"] == "browser"
        record = (page.get("addresses") or {}).get("markup", {}) if is_rendered else page
        return record.get("digest") and f"{page['lane']} {record['digest']}"

    return bool(digest(old)) and digest(old) == digest(new)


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
