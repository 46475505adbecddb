"""Reads from a crawl's ledger what it has left out as traps, by pattern."""

from dataclasses import dataclass
from typing import Literal
from uuid import UUID

from crawlyard.domain.runs.ledger import LEDGER
from crawlyard.storage.mongo import Database, Row
from crawlyard.urls.scope import Skip
from crawlyard.urls.shapes import regex_of
from crawlyard.urls.suspicion import Suspicion, Trap
from crawlyard.urls.traps import TOO_LONG

MAX_PATTERNS = 200
MAX_EXAMPLES = 5
LeftOutKind = Trap | Literal["path"]
_WHY: dict[LeftOutKind, str] = {
    "views": "These are histories, forms, orderings or other views of pages in the crawl.",
    "paging": "The pages before these had stopped bringing anything new.",
    "calendar": "These dates lie far beyond the last that had anything on it.",
    "session": "These are pages in the crawl, under another session id.",
    "duplicates": "The pages before these all had the same text.",
    "path": "These paths keep growing, and the site answers them with the same page.",
}


@dataclass(frozen=True)
class LeftOut:
    """The URLs of one pattern that a crawl has left out."""

    pattern: str
    kind: LeftOutKind
    why: str
    count: int
    examples: list[str]
    regex: str | None


class LeftOutStore:
    def __init__(self, database: Database) -> None:
        self._rows = database[LEDGER]

    async def patterns(self, org_id: UUID, run_id: str) -> list[LeftOut]:
        """The largest patterns, the largest first."""
        group = {
            "_id": "$detail",
            "count": {"$sum": 1},
            "examples": {"$firstN": {"input": "$url", "n": MAX_EXAMPLES}},
            "lineage": {"$first": "$lineage"},
        }
        rows = await self._rows.aggregate(
            [
                {"$match": _traps(org_id, run_id)},
                {"$group": group},
                {"$sort": {"count": -1, "_id": 1}},
                {"$limit": MAX_PATTERNS},
            ]
        )
        return [_left_out(it) for it in rows]

    async def proven_patterns(self, org_id: UUID, run_id: str) -> list[str]:
        """Those that were judged as a whole, which shows in URLs that were queued before that."""
        where = {**_traps(org_id, run_id), "was_dequeued": True}
        return list(await self._rows.count_by(where, "detail"))

    async def urls(self, org_id: UUID, run_id: str, pattern: str, most: int) -> list[str]:
        where = {**_traps(org_id, run_id), "detail": pattern}
        rows = await self._rows.find(where, [("order", 1)], limit=most, fields=["url"])
        return [row["url"] for row in rows]


def _traps(org_id: UUID, run_id: str) -> Row:
    return {"run_id": run_id, "org_id": org_id, "outcome": "skipped", "reason": Skip.TRAP}


def _left_out(row: Row) -> LeftOut:
    pattern, suspicion = row["_id"], Suspicion.of(row["lineage"])
    kind: LeftOutKind = suspicion.trap if suspicion and suspicion.trap else "path"
    why = "These URLs are too long to fetch." if pattern == TOO_LONG else _WHY[kind]
    regex = None if pattern == TOO_LONG else regex_of(pattern)
    return LeftOut(pattern, kind, why, row["count"], row["examples"], regex)
