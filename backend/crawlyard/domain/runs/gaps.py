"""Finds in a crawl's ledger what its archive lacks, leaving out what the user chose not to have."""

from collections.abc import Collection
from uuid import UUID

from crawlyard.domain.runs.ledger import LEDGER, NOT_FOLLOWED, rows_of
from crawlyard.domain.runs.report import SHOWN_REASON
from crawlyard.protocol.concerns import MAX_EXAMPLES, ConcernCode, Finding
from crawlyard.storage.mongo import Database, Row
from crawlyard.urls.scope import Skip

_CHOSEN = [Skip.OUT_OF_SCOPE, Skip.EXCLUDED, Skip.ROBOTS, Skip.ACTION]
_CAPTURED, _FAILED, _SKIPPED = ({"outcome": it} for it in ("captured", "failed", "skipped"))
_VISITED: Row = {"kind": {"$in": ["page", "sitemap"]}}
_ABSENT: Row = {"served.status": {"$lt": 500, "$nin": [408, 429]}}
# Neither is missed where the site has none, since the crawler or the browser only guessed at it.
_GUESSED_SITEMAP: Row = {
    "via": {"$regex": r"/robots\.txt$"},
    "url": {"$regex": r"/sitemap(_index)?\.xml$"},
    **_ABSENT,
}
_GUESSED_ICON: Row = {"url": {"$regex": r"^https?://[^/]+/favicon\.ico$"}, **_ABSENT}
_EXPLAINED: dict[ConcernCode, Row] = {
    "failed_pages": {**_FAILED, "kind": "page"},
    "wall": {"flaw": "wall"},
    "needs_browser": {"flaw": "needs_browser"},
    "not_replayable": {"flaw": "not_replayable"},
    "partly_read": {**_CAPTURED, "reason": {"$ne": None}, "flaw": None},
    "failed_resources": {**_FAILED, "kind": "resource", "$nor": [_GUESSED_ICON]},
    "failed_sitemaps": {
        "kind": "sitemap",
        "$or": [{**_FAILED, "$nor": [_GUESSED_SITEMAP]}, {**_SKIPPED, "reason": Skip.DEPTH}],
    },
}
_ONCE_FOR_EACH_URL: list[Row] = [
    {"$group": {"_id": "$url", "row": {"$first": "$$ROOT"}}},
    {"$replaceWith": "$row"},
]
_SMALLEST_PICTURE = 200
"""Bytes. A smaller one with a query is a counter, which a block page has too."""


class LedgerGaps:
    def __init__(self, database: Database) -> None:
        self._rows = database[LEDGER]

    async def find(self, org_id: UUID, crawl_id: str, *, has_ended: bool) -> list[Finding]:
        """Counts each kind of gap, in one pass. A queued URL is one only once the crawl has ended.

        The URLs that it did not reach are all given as `ended_early`.
        """
        left = {"outcome": {"$in": ["queued"] if has_ended else []}}
        unreached = [left, {**_SKIPPED, "reason": Skip.STOPPED}]
        missed = [left, _FAILED, {**_SKIPPED, "reason": {"$nin": _CHOSEN}}]
        conditions: dict[ConcernCode, Row] = {
            **_EXPLAINED,
            "limit_reached": {**_VISITED, **_SKIPPED, "reason": Skip.LIMIT},
            "ended_early": {**_VISITED, "$or": unreached},
            "unfollowed_links": {**_SKIPPED, "reason": Skip.DEPTH, "detail": NOT_FOLLOWED},
            "skipped_seeds": {**_SKIPPED, "kind": "page", "depth": 0, "reason": {"$in": _CHOSEN}},
            "sitemap_missed": {"in_sitemap": True, "$or": missed},
        }
        facets = {
            code: [{"$match": condition}, *_summed(by_cause=code in _EXPLAINED)]
            for code, condition in conditions.items()
        }
        facets["failed_sitemaps"][1:1] = _ONCE_FOR_EACH_URL  # Each seed has a row for it.
        where = {**rows_of(crawl_id), "org_id": org_id, "$or": list(conditions.values())}
        [found] = await self._rows.aggregate([{"$match": where}, {"$facet": facets}])
        return [_finding(code, found[code][0]) for code in conditions if found[code]]

    async def with_own_media(self, org_id: UUID, crawl_id: str, pages: Collection[str]) -> set[str]:
        """Picks the pages that were the first to load some picture, recording or frame."""
        where = {
            **rows_of(crawl_id),
            "org_id": org_id,
            "kind": "resource",
            "via": {"$in": list(pages)},
            "served.mime": {"$regex": "^(image|video|audio)/|html|pdf"},
            "$or": [{"served.size": {"$gte": _SMALLEST_PICTURE}}, {"url": {"$regex": r"^[^?]*$"}}],
        }
        return set(await self._rows.count_by(where, "via"))


def _summed(*, by_cause: bool) -> list[Row]:
    """Makes the stages that count rows, and give examples of the commonest causes first."""
    first = {"$topN": {"n": MAX_EXAMPLES, "sortBy": {"order": 1}, "output": "$url"}}
    causes = {"$topN": {"n": MAX_EXAMPLES, "sortBy": {"count": -1, "_id": 1}, "output": "$$ROOT"}}
    cause = SHOWN_REASON if by_cause else None
    return [
        {"$group": {"_id": cause, "count": {"$sum": 1}, "urls": first}},
        {"$group": {"_id": None, "count": {"$sum": "$count"}, "causes": causes}},
    ]


def _finding(code: ConcernCode, row: Row) -> Finding:
    causes = row["causes"]
    # One of each cause comes before a second of any.
    ranked = [(rank, url) for it in causes for rank, url in enumerate(it["urls"])]
    return Finding(
        code=code,
        count=row["count"],
        examples=[url for _, url in sorted(ranked, key=lambda it: it[0])[:MAX_EXAMPLES]],
        cause=causes[0]["_id"],
        has_other_causes=len(causes) > 1,
    )
