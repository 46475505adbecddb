"""Reads a crawl's ledger for people: in sums, and URL by URL."""

import asyncio
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass
from functools import partial
from typing import get_args
from uuid import UUID

from crawlyard.domain.runs.ledger import LEDGER, rows_of
from crawlyard.domain.runs.ledger_update import LOST, REDIRECTS_TO, TAKEN_OUT
from crawlyard.protocol.entries import Outcome
from crawlyard.protocol.report import Group, Report, SitemapAccount, Tally, UrlAccount
from crawlyard.protocol.states import State
from crawlyard.storage.mongo import Database, Row
from crawlyard.storage.records import Listing, Window, literal

MAX_GROUPS = 1000
MAX_EXAMPLES = 20
BATCH = 2000
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)

_HOST = {"$arrayElemAt": [{"$split": ["$url", "/"]}, 2]}
# A link that only led to another URL has no page, so that pages here are the item's pages.
_ANSWERED = {"$or": [{"$eq": ["$outcome", "captured"]}, "$is_lost"]}
_ONLY_LED_ON = [{"$eq": ["$kind", "page"]}, _ANSWERED, {"$not": "$page_id"}]
_KIND = {"$cond": [{"$and": _ONLY_LED_ON}, "redirect", "$kind"]}
SHOWN_REASON = {
    "$ifNull": [
        {"$concat": [REDIRECTS_TO, "$redirects_to"]},  # Null without a target.
        {"$cond": ["$is_lost", LOST, "$reason"]},
    ]
}
_GROUPINGS = {
    "by_outcome": "$outcome",
    "by_kind": _KIND,
    "by_reason": {"$cond": [{"$eq": ["$outcome", "captured"]}, None, SHOWN_REASON]},
    "by_host": _HOST,
    "by_type": "$served.mime",
    "by_status": "$served.status",
}
_SUMS: Row = {
    "count": {"$sum": "$count"},
    "size": {"$sum": "$size"},
    **{it: {"$sum": {"$cond": [{"$eq": ["$_id.by_outcome", it]}, "$count", 0]}} for it in OUTCOMES},
}
_ACCOUNT: Row = {
    "_id": 0,
    **dict.fromkeys(("order", "url", "outcome", "via", "depth", "attempts"), 1),
    "reason": SHOWN_REASON,
    "detail": {"$ifNull": ["$detail", {"$cond": ["$was_dequeued", TAKEN_OUT, None]}]},
    "kind": _KIND,
    "status": {"$ifNull": ["$served.status", None]},
    "mime": {"$ifNull": ["$served.mime", None]},
    "bytes": {"$ifNull": ["$served.size", 0]},
    "inSitemap": {"$ifNull": ["$in_sitemap", False]},
    "pageId": "$page_id",
}
_IN_ORDER = [("order", 1)]


@dataclass(frozen=True, kw_only=True)
class UrlFilter:
    """Which rows of the report a user has asked for."""

    outcomes: Collection[str] = ()
    kinds: Collection[str] = ()
    reason: str | None = None
    host: str | None = None
    search: str | None = None
    in_sitemap: bool | None = None
    status: int | None = None
    mime: str | None = None

    def condition(self) -> Row:
        """The filter as a MongoDB query."""
        # With the outcomes named, the index gives the rows in order.
        where: Row = {"outcome": {"$in": list(self.outcomes or OUTCOMES)}}
        exact = {"served.status": self.status, "served.mime": self.mime}
        where |= {name: value for name, value in exact.items() if value}
        if self.in_sitemap is not None:
            where["in_sitemap"] = True if self.in_sitemap else {"$ne": True}
        computed: list[Row] = [{"$in": [_KIND, list(self.kinds)]}] if self.kinds else []
        if self.reason:
            computed.append({"$eq": [SHOWN_REASON, {"$literal": self.reason}]})
        if computed:
            where["$expr"] = {"$and": computed}
        patterns = [literal(self.search)] if self.search else []
        if self.host:
            patterns.append(rf"^https?://{literal(self.host)}(:\d+)?/")
        if patterns:
            where["$and"] = [{"url": {"$regex": it, "$options": "i"}} for it in patterns]
        return where


class ReportStore:
    """Reads the ledger's rows in the words and under the names that the API gives them."""

    def __init__(self, database: Database) -> None:
        self._rows = database[LEDGER]
        self._transaction = database.transaction

    async def summary(self, org_id: UUID, crawl_id: str, state: State) -> Report:
        """Sums up a crawl's URLs in one pass, so that the sums agree while the ledger changes."""
        cells = {
            "_id": {**_GROUPINGS, "in_sitemap": "$in_sitemap"},
            "count": {"$sum": 1},
            "size": {"$sum": "$served.size"},
        }
        largest = [{"$sort": {"count": -1, "_id": 1}}, {"$limit": MAX_GROUPS}]
        everything = {"$group": {"_id": None, **_SUMS}}
        facets = {
            **{it: [{"$group": {"_id": f"$_id.{it}", **_SUMS}}, *largest] for it in _GROUPINGS},
            "total": [everything],
            "sitemap": [{"$match": {"_id.in_sitemap": True}}, everything],
        }
        where = {**rows_of(crawl_id), "org_id": org_id}
        [sums] = await self._rows.aggregate(
            [{"$match": where}, {"$group": cells}, {"$facet": facets}]
        )
        total, listed = (Tally(**(sums[it] or [{}])[0]) for it in ("total", "sitemap"))
        missed, examples = listed.count - listed.captured, []
        if missed:
            wanted = UrlFilter(outcomes=("failed", "skipped", "queued"), in_sitemap=True)
            examples = await self._find(_where(org_id, crawl_id, wanted), min(missed, MAX_EXAMPLES))
        return Report(
            id=crawl_id,
            state=state,
            total=total,
            sitemap=SitemapAccount(**vars(listed), missed=missed, examples=_accounts(examples)),
            **{name: _groups(sums[name], total) for name in _GROUPINGS},
        )

    async def page(
        self, org_id: UUID, crawl_id: str, wanted: UrlFilter, window: Window
    ) -> Listing[UrlAccount]:
        where = _where(org_id, crawl_id, wanted)
        rows, total = await asyncio.gather(
            self._find(where, window.size, window.skip), self._rows.count(where)
        )
        return Listing(_accounts(rows), total)

    async def batches(
        self, org_id: UUID, crawl_id: str, wanted: UrlFilter
    ) -> AsyncIterator[list[Row]]:
        """Yields plain rows under the names of `UrlAccount`, in the order of their discovery."""
        where, place = _where(org_id, crawl_id, wanted), 0
        # Each batch is read at one moment, or a row could slip between two outcomes.
        while rows := await self._transaction(
            partial(self._find, {**where, "order": {"$gt": place}}, BATCH)
        ):
            for row in rows:
                place = row.pop("order")
            yield rows

    async def _find(self, where: Row, count: int, skip: int = 0) -> list[Row]:
        return await self._rows.find(where, _IN_ORDER, skip=skip, limit=count, fields=_ACCOUNT)


def _where(org_id: UUID, crawl_id: str, wanted: UrlFilter) -> Row:
    return {"run_id": crawl_id, "org_id": org_id, **wanted.condition()}


def _accounts(rows: list[Row]) -> list[UrlAccount]:
    return [UrlAccount.model_validate(row) for row in rows]


def _groups(rows: list[Row], total: Tally) -> list[Group]:
    groups = [Group(key=None if it["_id"] is None else str(it["_id"]), **it) for it in rows]
    rest = {name: whole - sum(row[name] for row in rows) for name, whole in vars(total).items()}
    return [*groups, Group(key="(other)", **rest)] if rest["count"] else groups
