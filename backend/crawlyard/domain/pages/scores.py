"""Keeps QA scores, which lie in the page's own row under the id of the QA run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal
from uuid import UUID

from crawlyard.domain.pages.page import PAGES, Page, address_rows
from crawlyard.protocol.entries import PageRecord, Scores
from crawlyard.storage.mongo import Database, Row

ScoreName = Literal["screenshotMatch", "textMatch", "behaviorMatch"]
SCORE_FIELDS: dict[ScoreName, str] = {
    "screenshotMatch": "screenshot_match",
    "textMatch": "text_match",
    "behaviorMatch": "behavior_match",
}
LOWEST = "lowestMatch"

_DOCUMENTS = {"is_file": False, "is_error": False}


@dataclass(frozen=True)
class Scored:
    """Narrows a list to the pages that one QA run scored."""

    run_id: str
    name: ScoreName | None
    bounds: dict[str, float]
    """By `gt`, `gte`, `lt` and `lte`."""

    def field(self, name: ScoreName) -> str:
        return f"qa.{self.run_id}.{SCORE_FIELDS[name]}"

    def sorts(self) -> dict[str, str]:
        """Maps the names that a list can be sorted by to their stored fields."""
        lowest = f"qa.{self.run_id}.lowest_match {self.field('textMatch')}"
        return {LOWEST: lowest} | {name: self.field(name) for name in SCORE_FIELDS}

    def condition(self) -> Row:
        if self.name is None:
            return {f"qa.{self.run_id}": {"$exists": True}}
        return {self.field(self.name): {f"${it}": bound for it, bound in self.bounds.items()}}


class ScoreStore:
    """Writes, removes and sums up the scores of QA runs."""

    def __init__(self, database: Database) -> None:
        self._pages = database[PAGES]

    async def to_replay(self, org_id: UUID, item_id: str, first: int, count: int) -> list[Page]:
        """Lists the HTML pages among the `count` places from `first`."""
        places = {"$gte": first, "$lt": first + count}
        where = {"org_id": org_id, "item_id": item_id, "order": places, **_DOCUMENTS}
        return [Page.from_row(row) for row in await self._pages.find(where, [("order", 1)])]

    async def add(
        self, org_id: UUID, item_id: str, run_id: str, sequence: int, pages: Sequence[PageRecord]
    ) -> None:
        owner = {"org_id": org_id, "item_id": item_id}
        await self._pages.update_each(
            (
                {"_id": UUID(it.id), **owner},
                {"$set": {f"qa.{run_id}": _row(it, sequence)}},
            )
            for it in pages
        )

    async def drop(self, org_id: UUID, item_id: str, run_id: str) -> None:
        where = {"org_id": org_id, "item_id": item_id, f"qa.{run_id}": {"$exists": True}}
        await self._pages.update_many(where, {"$unset": {f"qa.{run_id}": ""}})

    async def drop_of_pages(
        self, org_id: UUID, item_id: str, run_id: str, page_ids: Sequence[UUID]
    ) -> None:
        where = {"_id": {"$in": list(page_ids)}, "org_id": org_id, "item_id": item_id}
        await self._pages.update_many(where, {"$unset": {f"qa.{run_id}": ""}})

    async def histogram(
        self, org_id: UUID, item_id: str, field: str, bounds: Sequence[float]
    ) -> dict[float | None, int]:
        """Counts pages by the lower bound of their score. None counts those with no score."""
        buckets = {"groupBy": f"${field}", "boundaries": [*bounds, 2], "default": "none"}
        rows = await self._pages.aggregate(
            [{"$match": {"org_id": org_id, "item_id": item_id, **_DOCUMENTS}}, {"$bucket": buckets}]
        )
        return {None if row["_id"] == "none" else row["_id"]: row["count"] for row in rows}


def _row(page: PageRecord, sequence: int) -> Row:
    scores = page.scores or Scores()
    all_three = (scores.screenshot_match, scores.text_match, scores.behavior_match)
    known = (it for it in all_three if it is not None)
    place = {"sequence": sequence, "addresses": address_rows(page)}
    return {**asdict(scores), "lowest_match": min(known, default=None), **place}
