"""Finds the pages of a crawl that were captured without fault, and may still lack their content."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.domain.pages.page import PAGES, Page
from crawlyard.protocol.concerns import MAX_EXAMPLES, Finding
from crawlyard.storage.mongo import Database, Row

MANY = 5
"""Up to four addresses are usual for one page, with and without a slash, `index.html` and `www`."""
_GROUPS, _SAMPLED = 10, 20


@dataclass(frozen=True)
class SameText:
    """Pages that all have one title and one text."""

    count: int
    sample: list[str]


class PageDoubts:
    def __init__(self, database: Database) -> None:
        self._pages = database[PAGES]

    async def sharing_text(self, org_id: UUID, item_id: str, pages: int) -> list[SameText]:
        """Finds the largest groups of pages that read the same, among the item's `pages`.

        URLs that differ only in their query are mostly views of one page. They count only if they
        are most of the crawl, and that page was not captured without a query.
        """
        where = {"org_id": org_id, "item_id": item_id, "problem": None, "text_digest": {"$gt": ""}}
        where |= {"forwards": None}  # Each says only "Redirecting", and leads to its own page.
        path = {"$regexFind": {"input": "$url", "regex": "^[^?;#]*"}}
        text = {"$ifNull": ["$not_found_digest", "$text_digest"]}
        by_path = {
            "_id": {"text": "$text", "path": "$path.match"},
            "count": {"$sum": 1},
            "is_bare": {"$max": {"$eq": ["$url", "$path.match"]}},
            "urls": {"$firstN": {"input": "$url", "n": MANY}},
            "order": {"$min": "$order"},
        }
        by_text = {
            "_id": "$_id.text",
            "count": {"$sum": "$count"},
            "paths": {"$sum": 1},
            "is_bare": {"$max": "$is_bare"},
            "urls": {"$topN": {"n": _SAMPLED, "sortBy": {"order": 1}, "output": "$urls"}},
        }
        mostly_queries = {"is_bare": False, "count": {"$gte": max(MANY, pages / 2)}}
        rows = await self._pages.aggregate(
            [
                {"$match": where},
                {"$project": {"url": 1, "text": text, "order": 1, "path": path}},
                *({"$group": group} for group in (by_path, by_text)),
                {"$match": {"$or": [{"paths": {"$gte": MANY}}, mostly_queries]}},
                {"$sort": {"count": -1, "_id": 1}},
                {"$limit": _GROUPS},
            ]
        )
        return [SameText(it["count"], [url for urls in it["urls"] for url in urls]) for it in rows]

    async def mark_partial_text(self, page: Page, is_partial: bool) -> None:
        where = {"_id": page.id, "org_id": page.org_id}
        await self._pages.update(where, {"$set": {"has_partial_text": is_partial}})

    async def with_partial_text(self, org_id: UUID, item_id: str) -> Finding | None:
        where: Row = {"org_id": org_id, "item_id": item_id, "has_partial_text": True}
        first = await self._pages.find(where, [("order", 1)], limit=MAX_EXAMPLES, fields=["url"])
        if not first:
            return None
        count = await self._pages.count(where)
        return Finding(code="partial_text", count=count, examples=[it["url"] for it in first])
