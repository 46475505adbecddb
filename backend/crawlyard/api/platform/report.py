"""The routes that say what became of each URL that a crawl met."""

from collections.abc import AsyncIterator, Sequence
from typing import Annotated, Any, Literal, get_args

from fastapi import Depends, Query
from fastapi.responses import StreamingResponse

from crawlyard.actions.items.catalog import ItemCatalog
from crawlyard.actions.runs.report import CrawlReports
from crawlyard.api.access import Viewer
from crawlyard.api.csv_text import as_text, csv_lines
from crawlyard.api.download_names import attachment, item_stem
from crawlyard.api.paging import Paged, Paging, paged, split_commas
from crawlyard.api.platform.filters import Several
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.runs.report import OUTCOMES, UrlFilter
from crawlyard.errors import Invalid
from crawlyard.protocol.entries import Kind
from crawlyard.protocol.report import Report, UrlAccount
from crawlyard.storage.mongo import Row

router = public_router("completeness", "/orgs/{oid}/crawls/{crawl_id}")
Phrase = Annotated[str | None, Query(max_length=2000)]
_COLUMNS = [field.alias or name for name, field in UrlAccount.model_fields.items()]


def some_of(known: Sequence[str], parameter: str, values: list[str] | None) -> list[str]:
    named = split_commas(values)
    if unknown := set(named) - set(known):
        raise Invalid(f"invalid_{parameter}", f"{min(unknown)!r} is none of: {', '.join(known)}.")
    return named


async def _url_filter(
    outcome: Several = None,
    kind: Several = None,
    reason: Phrase = None,
    host: Phrase = None,
    search: Phrase = None,
    in_sitemap: Annotated[bool | None, Query(alias="inSitemap")] = None,
    status: Annotated[int | None, Query(ge=100, le=999)] = None,
    mime: Phrase = None,
) -> UrlFilter:
    return UrlFilter(
        outcomes=some_of(OUTCOMES, "outcome", outcome),
        kinds=some_of(get_args(Kind), "kind", kind),
        reason=reason,
        host=host,
        search=search,
        in_sitemap=in_sitemap,
        status=status,
        mime=mime,
    )


@router.get("/report")
async def get_report(crawl_id: str, actor: Viewer, reports: Use[CrawlReports]) -> Report:
    return await reports.summary(actor, crawl_id)


@router.get("/urls", response_model=Paged[UrlAccount])
async def list_urls(
    crawl_id: str,
    actor: Viewer,
    wanted: Annotated[UrlFilter, Depends(_url_filter)],
    window: Paging,
    reports: Use[CrawlReports],
    catalog: Use[ItemCatalog],
    form: Annotated[Literal["json", "csv"], Query(alias="format")] = "json",
) -> Paged[UrlAccount] | StreamingResponse:
    """In the order of their discovery. With `format=csv` the answer is CSV, and not paged."""
    if form == "csv":
        chunks = _as_csv(await reports.all_urls(actor, crawl_id, wanted))
        item = await catalog.get(actor, crawl_id, ("crawl",))
        headers = attachment(f"{item_stem(item)}-urls.csv")
        return StreamingResponse(chunks, headers=headers, media_type="text/csv")
    found = await reports.urls(actor, crawl_id, wanted, window)
    return paged(found.entries, found.total, window)


async def _as_csv(batches: AsyncIterator[list[Row]]) -> AsyncIterator[str]:
    yield csv_lines([_COLUMNS])
    async for rows in batches:
        yield csv_lines([[_cell(row[name]) for name in _COLUMNS] for row in rows])


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, str) else value
