"""Replaces the capture that a page stands for, after a patch or a loss, and reads it to compare."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from crawlyard.archive.load_state import LoadState
from crawlyard.domain.pages.page import PAGES, Page
from crawlyard.storage.mongo import Database, Row

_COMPARED = (
    *("org_id", "item_id", "run_id", "order", "url", "title", "ts", "status", "mime", "size"),
    *("load_state", "is_error", "is_failed", "problem", "lane", "frames"),
    *("digest", "addresses.markup.digest", "text_digest", "text_version", "markdown_hashes"),
)
_ITEMS_PER_QUERY = 100
"""MongoDB merges the index ranges of up to 200 items, and would sort all the rows of more."""
_OF_NO_CAPTURE: Row = {
    "approved": None,
    "reviewer_id": None,
    "qa": {},
    "asks_for_password": False,
    "has_partial_text": False,
    "frames": [],
    "markdown_hashes": {},
}


class CaptureStore:
    """Reads and changes the fields of page rows that come from a capture, not from a review."""

    def __init__(self, database: Database) -> None:
        self._pages = database[PAGES]

    async def next_place(self, org_id: UUID, item_id: str) -> int:
        """Finds the `order` for a new page. A patch can leave gaps, so it is not the count."""
        last = await self._pages.find_one({"org_id": org_id, "item_id": item_id}, [("order", -1)])
        return last["order"] + 1 if last else 0

    async def supersede(
        self, org_id: UUID, item_id: str, pages: Sequence[Row], gone: Sequence[UUID]
    ) -> list[Row]:
        """Writes newer captures over the item's, and returns the rows as they were.

        A page keeps its place and its notes, but not its verdict or its QA scores.
        """
        owner = {"org_id": org_id, "item_id": item_id}
        ids = [*(page["_id"] for page in pages), *gone]
        before = await self._pages.find(
            {"_id": {"$in": ids}, **owner}, fields=["is_error", "is_failed", "is_file", "sequence"]
        )
        known = {row["_id"] for row in before}
        await self._pages.update_each(
            ({"_id": page["_id"], **owner}, {"$set": _OF_NO_CAPTURE | _of_capture(page)})
            for page in pages
            if page["_id"] in known
        )
        new = [page for page in pages if page["_id"] not in known]
        first = await self.next_place(org_id, item_id)
        await self._pages.insert_many(
            [{**page, **owner, "order": order} for order, page in enumerate(new, first)]
        )
        await self._pages.delete({"_id": {"$in": list(gone)}, **owner})
        return before

    async def urls_of_commit(self, org_id: UUID, item_id: str, sequence: int) -> list[str]:
        """Lists the pages that one commit captured."""
        where = {"org_id": org_id, "item_id": item_id, "sequence": sequence, "is_error": False}
        return [row["url"] for row in await self._pages.find(where, fields=["url"])]

    async def lose(
        self, org_id: UUID, item_id: str, urls: Sequence[str], since: int, problem: str
    ) -> list[Row]:
        """Turns pages that were committed after `since` into errors. Returns them as they were."""
        where: Row = {"org_id": org_id, "item_id": item_id, "url": {"$in": list(urls)}}
        where |= {"sequence": {"$gt": since}, "is_error": False}
        before = await self._pages.find(where, fields=["url", "is_failed", "is_file", "sequence"])
        error: Row = {
            "is_error": True,
            "is_failed": True,
            "is_file": False,
            "load_state": LoadState.FAILED,
            "problem": problem,
        }
        error |= {"addresses": None}
        await self._pages.update_each(({"_id": it["_id"]}, {"$set": error}) for it in before)
        return before

    async def mark_as_files(self, org_id: UUID, types: dict[UUID, str | None]) -> int:
        """Makes files, of these types, of the pages that were taken for HTML. Says how many."""
        where = {"_id": {"$in": list(types)}, "org_id": org_id, "is_file": False}
        ids = [it["_id"] for it in await self._pages.find(where, fields=["_id"])]
        await self._pages.update_each(
            ({"_id": it}, {"$set": {"is_file": True, "mime": types[it]}}) for it in ids
        )
        return len(ids)

    async def at_urls(
        self, org_id: UUID, item_ids: Sequence[str], urls: Sequence[str]
    ) -> list[Row]:
        """Finds these items' pages at these URLs, with the fields that a comparison needs."""
        where = {"org_id": org_id, "item_id": {"$in": list(item_ids)}, "url": {"$in": list(urls)}}
        return await self._pages.find(where, fields=_COMPARED)

    async def next_urls(
        self, org_id: UUID, item_ids: Sequence[str], after: str | None, count: int = 2000
    ) -> list[list[Row]]:
        """Reads about `count` of these items' pages, grouped by URL and in the order of URLs.

        It keeps no cursor, which would expire while a slow reader works through a batch.
        """
        rows: list[Row] = []
        for first in range(0, len(item_ids), _ITEMS_PER_QUERY):
            some = list(item_ids[first : first + _ITEMS_PER_QUERY])
            where = {"org_id": org_id, "item_id": {"$in": some}, "url": {"$gt": after or ""}}
            rows += await self._pages.find(where, [("url", 1)], limit=count, fields=_COMPARED)
            rows = sorted(rows, key=lambda it: it["url"])[:count]
        groups = defaultdict(list)
        for row in rows:
            groups[row["url"]].append(row)
        if len(rows) == count:  # The last URL may have more captures.
            groups[rows[-1]["url"]] = await self.at_urls(org_id, item_ids, [rows[-1]["url"]])
        return [it for it in groups.values() if it]

    async def keep_markdown_hash(self, page: Page, name: str, value: str) -> None:
        """Keeps a hash of the page's markdown, unless a patch has replaced its capture."""
        where = {"_id": page.id, "org_id": page.org_id, "ts": page.ts}
        await self._pages.update(where, {"$set": {f"markdown_hashes.{name}": value}})


def _of_capture(page: Row) -> Row:
    return {name: value for name, value in page.items() if name not in ("_id", "note_count")}
