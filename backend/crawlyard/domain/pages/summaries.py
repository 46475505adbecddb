"""Sums up the pages of several items, as a collection shows them."""

from collections.abc import Collection
from uuid import UUID

from crawlyard.domain.pages.page import PAGES
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import literal

TOP_HOSTS = 10
MAX_CAPTURES_LISTED = 100
_SPAN = {"date_earliest": {"$min": "$date_earliest"}, "date_latest": {"$max": "$date_latest"}}


class PageSummaries:
    def __init__(self, database: Database) -> None:
        self._pages = database[PAGES]

    async def describe(self, org_id: UUID, item_ids: Collection[str]) -> Row:
        """Says how many URLs were captured, from when, and on which hosts."""
        by_url = {
            "_id": "$url",
            "count": {"$sum": 1},
            "date_earliest": {"$min": "$ts"},
            "date_latest": {"$max": "$ts"},
        }
        host = {"$arrayElemAt": [{"$split": ["$_id", "/"]}, 2]}
        by_host = {"_id": host, "count": {"$sum": "$count"}, "urls": {"$sum": 1}, **_SPAN}
        top = {
            "n": TOP_HOSTS,
            "sortBy": {"count": -1, "_id": 1},
            "output": {"host": {"$ifNull": ["$_id", ""]}, "count": "$count"},
        }
        whole = {"unique_page_count": {"$sum": "$urls"}, "top_page_hosts": {"$topN": top}, **_SPAN}
        where = {"org_id": org_id, "item_id": {"$in": list(item_ids)}, "is_failed": {"$ne": True}}
        rows = await self._pages.aggregate(
            [
                {"$match": where},
                *({"$group": group} for group in (by_url, by_host, {"_id": None, **whole})),
                {"$unset": "_id"},
            ]
        )
        nothing: Row = {"unique_page_count": 0, "top_page_hosts": [], **dict.fromkeys(_SPAN)}
        return rows[0] if rows else nothing

    async def captures_by_url(
        self, org_id: UUID, item_ids: Collection[str], url_prefix: str, count: int
    ) -> list[Row]:
        """Lists the URLs that were captured most often, each with its latest captures."""
        where: Row = {"org_id": org_id, "item_id": {"$in": list(item_ids)}, "is_error": False}
        if url_prefix:
            where["url"] = {"$regex": f"^{literal(url_prefix)}"}
        capture = {"page_id": "$_id", "ts": "$ts", "status": "$status"}
        latest = {"n": MAX_CAPTURES_LISTED, "sortBy": {"ts": -1}, "output": capture}
        return await self._pages.aggregate(
            [
                {"$match": where},
                {"$group": {"_id": "$url", "count": {"$sum": 1}, "snapshots": {"$topN": latest}}},
                {"$sort": {"count": -1, "_id": 1}},
                {"$limit": count},
                {"$set": {"url": "$_id"}},
            ]
        )
