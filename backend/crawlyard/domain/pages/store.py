"""Lists an item's pages, and keeps their reviews and notes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from crawlyard.clock import now
from crawlyard.domain.pages.page import PAGES, Note, Page
from crawlyard.domain.pages.scores import LOWEST, SCORE_FIELDS, Scored
from crawlyard.errors import Invalid, NotFound
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import (
    Listing,
    Window,
    as_typed,
    list_records,
    literal,
    setting,
    stored,
)

MAX_NOTES = 200
_SORTS = {
    "order": "item_id order",
    "url": "url",
    "title": "title",
    "notes": "note_count",
    "approved": "approved",
}
_REVIEWED = [{"approved": {"$ne": None}}, {"note_count": {"$gt": 0}}]


@dataclass(frozen=True, kw_only=True)
class PageFilter:
    """The conditions by which a user narrows a list of pages."""

    search: str | None = None
    url: str | None = None
    url_prefix: str | None = None
    ts: datetime | None = None
    is_seed: bool | None = None
    depth: int | None = None
    reviewed: bool | None = None
    approved: Collection[bool | None] = ()
    has_notes: bool | None = None
    is_error: bool | None = None

    def conditions(self) -> list[Row]:
        """Turns all but `url` into a query. Users' text is escaped, so it is never a pattern."""
        exact = {"is_seed": self.is_seed, "depth": self.depth, "is_error": self.is_error}
        found: list[Row] = [{name: value} for name, value in exact.items() if value is not None]
        if self.search:
            text = {"$regex": literal(self.search), "$options": "i"}
            found.append({"$or": [{"url": text}, {"title": text}]})
        if self.url_prefix:
            found.append({"url": {"$regex": f"^{literal(self.url_prefix)}"}})
        if self.ts:  # Replies show whole seconds.
            second = self.ts.replace(microsecond=0)
            found.append({"ts": {"$gte": second, "$lt": second + timedelta(seconds=1)}})
        if self.reviewed is not None:
            found.append({"$or" if self.reviewed else "$nor": _REVIEWED})
        if self.approved:
            found.append({"approved": {"$in": list(self.approved)}})
        if self.has_notes is not None:
            found.append({"note_count": {"$gt": 0} if self.has_notes else 0})
        return found


class PageStore:
    """The rows of all pages, of crawls and uploads alike."""

    def __init__(self, database: Database) -> None:
        self._pages = database[PAGES]

    async def add(
        self, org_id: UUID, item_id: str, sequence: int, first_order: int, pages: Sequence[Row]
    ) -> None:
        owner = {"org_id": org_id, "item_id": item_id, "sequence": sequence}
        await self._pages.insert_many(
            [{**page, **owner, "order": order} for order, page in enumerate(pages, first_order)]
        )

    async def get(self, org_id: UUID, item_id: str, page_id: UUID) -> Page:
        return await self.find_among(org_id, [item_id], page_id)

    async def find_among(self, org_id: UUID, item_ids: Collection[str], page_id: UUID) -> Page:
        where = {"_id": page_id, "org_id": org_id, "item_id": {"$in": list(item_ids)}}
        if row := await self._pages.find_one(where):
            return Page.from_row(row)
        raise page_not_found()

    async def page(
        self,
        org_id: UUID,
        item_ids: Collection[str],
        wanted: PageFilter,
        window: Window,
        scored: Scored | None = None,
    ) -> Listing[Page]:
        """Reads one window of the pages that match."""
        if window.sort_by in (*SCORE_FIELDS, LOWEST) and not scored:
            raise Invalid("qa_run_id_missing_for_qa_sort", "Only a QA run's pages have scores.")
        by_score = scored.sorts() if scored else {}
        sort = window.sort(_SORTS | by_score, [("item_id", 1), ("order", 1)])
        if window.sort_by == "order":  # It has no ties, and its index has no id.
            sort = sort[:-1]
        where: Row = {"org_id": org_id, "item_id": {"$in": list(item_ids)}}
        where |= await as_typed(self._pages, where, url=wanted.url)
        if conditions := wanted.conditions() + ([scored.condition()] if scored else []):
            where["$and"] = conditions
        return await list_records(Page, self._pages, where, sort, window)

    async def first(self, org_id: UUID, item_ids: Collection[str], count: int) -> list[Page]:
        """Lists each item's earliest pages, which are its seeds."""
        where = {"org_id": org_id, "item_id": {"$in": list(item_ids)}, "order": {"$lt": count}}
        rows = await self._pages.find({**where, "is_error": False}, [("order", 1)], limit=count)
        return [Page.from_row(row) for row in rows]

    async def in_order(self, org_id: UUID, item_id: str, first: int, count: int) -> list[Page]:
        where = {"org_id": org_id, "item_id": item_id, "order": {"$gte": first}}
        return [
            Page.from_row(it) for it in await self._pages.find(where, [("order", 1)], limit=count)
        ]

    async def files_in_commits(
        self, org_id: UUID, item_id: str, run_id: str, commits: range, first: int, count: int
    ) -> list[Page]:
        """Lists the files, such as PDFs, that some commits of a run captured."""
        source = {
            "run_id": None if run_id == item_id else run_id,
            "sequence": {"$gte": commits.start, "$lt": commits.stop},
        }
        return await self._files_from(org_id, item_id, source, first, count)

    async def files_in_upload(
        self, org_id: UUID, item_id: str, file_id: UUID, first: int, count: int
    ) -> list[Page]:
        """Lists the files, such as PDFs, in one WACZ of an upload."""
        return await self._files_from(org_id, item_id, {"file_id": file_id}, first, count)

    async def _files_from(
        self, org_id: UUID, item_id: str, source: Row, first: int, count: int
    ) -> list[Page]:
        where = {
            "org_id": org_id,
            "item_id": item_id,
            "order": {"$gte": first},
            **source,
            "is_file": True,
            "status": {"$lt": 400},
        }
        return [
            Page.from_row(it) for it in await self._pages.find(where, [("order", 1)], limit=count)
        ]

    async def by_id(
        self, org_id: UUID, item_id: str, page_ids: Collection[UUID]
    ) -> dict[UUID, Page]:
        where = {"_id": {"$in": list(page_ids)}, "org_id": org_id, "item_id": item_id}
        return {row["_id"]: Page.from_row(row) for row in await self._pages.find(where)}

    async def lately_loaded(self, org_id: UUID, item_id: str, count: int) -> list[str]:
        """Lists small pages that answered 200 and asked for no password, from among the latest."""
        where = {"org_id": org_id, "item_id": item_id}
        fields = ["url", "status", "size", "asks_for_password"]
        rows = await self._pages.find(where, [("order", -1)], limit=count, fields=fields)
        return [
            row["url"]
            for row in rows
            if row["status"] == 200 and row["size"] < 2**20 and not row.get("asks_for_password")
        ]

    async def review(self, page: Page, approved: bool | None, user_id: UUID) -> None:
        update = setting(approved=approved, reviewer_id=user_id, modified=now())
        await self._pages.update(_only(page), update)

    async def add_note(self, page: Page, note: Note) -> None:
        update = {
            "$push": {"notes": stored(note)},
            "$inc": {"note_count": 1},
            **setting(modified=now()),
        }
        if not await self._pages.update({**_only(page), "note_count": {"$lt": MAX_NOTES}}, update):
            raise Invalid("too_many_notes", f"A page may have at most {MAX_NOTES} notes.")

    async def replace_note(self, page: Page, note: Note) -> None:
        update = {"$set": {"notes.$": stored(note), "modified": now()}}
        if not await self._pages.update({**_only(page), "notes.id": note.id}, update):
            raise NotFound("page_note_not_found", "There is no such note.")

    async def delete_notes(self, page: Page, note_ids: Sequence[UUID]) -> None:
        kept = {
            "input": {"$ifNull": ["$notes", []]},
            "cond": {"$not": {"$in": ["$$this.id", list(note_ids)]}},
        }
        update: list[Row] = [
            {"$set": {"notes": {"$filter": kept}, "modified": now()}},
            {"$set": {"note_count": {"$size": "$notes"}}},
        ]
        await self._pages.update(_only(page), update)

    async def take_out(
        self, org_id: UUID, item_id: str, file_ids: Collection[UUID], urls: Collection[str]
    ) -> list[Row]:
        """Deletes the pages that some files of an upload have at these URLs, and returns them."""
        where: Row = {"org_id": org_id, "item_id": item_id, "url": {"$in": list(urls)}}
        where["file_id"] = {"$in": list(file_ids)}
        rows = await self._pages.find(where)
        await self._pages.delete(where)
        return rows

    async def move(self, org_id: UUID, from_id: str, to_id: str) -> None:
        await self._pages.update_many(
            {"org_id": org_id, "item_id": from_id}, setting(item_id=to_id)
        )

    async def delete_of_run(self, org_id: UUID, item_id: str, run_id: str) -> None:
        await self._pages.delete({"org_id": org_id, "item_id": item_id, "run_id": run_id})


def page_not_found() -> NotFound:
    return NotFound("page_not_found", "There is no such page.")


def _only(page: Page) -> Row:
    return {"_id": page.id, "org_id": page.org_id}
