"""Routes that stream a row for each crawl as CSV."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi.responses import StreamingResponse

from crawlyard.actions.orgs.statistics import CrawlRow, OrgStatistics
from crawlyard.api.access import Crawler, Superuser
from crawlyard.api.csv_text import as_text, csv_lines
from crawlyard.api.download_names import attachment
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use

router = public_router("crawls", "/orgs")
_COLUMNS = (
    "id oid org cid name state userid user started finished duration pages filesize avg_page_time"
)


@router.get("/all/crawls/stats", response_class=StreamingResponse)
async def export_stats_of_all_orgs(
    user: Superuser, statistics: Use[OrgStatistics]
) -> StreamingResponse:
    return _export(await statistics.crawls_of_all_orgs(user), "crawling-stats.csv")


@router.get("/{oid}/crawls/stats", response_class=StreamingResponse)
async def export_stats(actor: Crawler, statistics: Use[OrgStatistics]) -> StreamingResponse:
    return _export(await statistics.crawls(actor), f"crawling-stats-{actor.org_id}.csv")


def _export(batches: AsyncIterator[list[CrawlRow]], name: str) -> StreamingResponse:
    async def chunks() -> AsyncIterator[str]:
        yield csv_lines([_COLUMNS.split()])
        async for crawls in batches:
            yield csv_lines([_cells(it) for it in crawls])

    return StreamingResponse(chunks(), headers=attachment(name), media_type="text/csv")


def _cells(crawl: CrawlRow) -> list[Any]:
    row = crawl.fields
    seconds, pages = row["milliseconds"] // 1000, row["page_count"]
    return [
        row["_id"],
        row["org_id"],
        as_text(crawl.org_slug),
        row["workflow_id"] or "",
        as_text(row["name"] or ""),
        row["state"],
        row["user_id"],
        as_text(crawl.user_email),
        row["started"],
        row["finished"] or "",
        seconds,
        pages,
        row["file_size"],
        seconds // pages if pages else 0,
    ]
