"""A row for each crawl as CSV, streamed."""

from collections.abc import AsyncIterator, Mapping
from typing import Any
from uuid import UUID

from fastapi.responses import StreamingResponse

from crawlyard.actions.actor_names import ActorNames
from crawlyard.api.access import Crawler, Superuser
from crawlyard.api.csv_text import as_text, csv_lines
from crawlyard.api.ranges import attachment
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.storage.mongo import Row

router = public_router("crawls", "/orgs")
_COLUMNS = (
    "id oid org cid name state userid user started finished duration pages filesize avg_page_time"
)


@router.get("/all/crawls/stats", response_class=StreamingResponse)
async def export_stats_of_all_orgs(
    _: Superuser, item_store: Use[ItemStore], org_store: Use[OrgStore], actor_names: Use[ActorNames]
) -> StreamingResponse:
    slugs = await org_store.slugs_of_all_orgs()
    return _export(actor_names, item_store.crawl_rows_in_all_orgs(), slugs, "crawling-stats.csv")


@router.get("/{oid}/crawls/stats", response_class=StreamingResponse)
async def export_stats(
    actor: Crawler, item_store: Use[ItemStore], actor_names: Use[ActorNames]
) -> StreamingResponse:
    batches = item_store.crawl_rows(actor.org_id)
    name = f"crawling-stats-{actor.org_id}.csv"
    return _export(actor_names, batches, {actor.org_id: actor.org.slug}, name)


def _export(
    actor_names: ActorNames, batches: AsyncIterator[list[Row]], slugs: Mapping[UUID, str], name: str
) -> StreamingResponse:
    async def chunks() -> AsyncIterator[str]:
        yield csv_lines([_COLUMNS.split()])
        orgs, people = {str(it): as_text(slug) for it, slug in slugs.items()}, dict[str, str]()
        async for rows in batches:
            if unknown := {row["user_id"] for row in rows} - people.keys():
                found = await actor_names.actors(map(UUID, unknown))
                people |= {str(it): as_text(actor.email) for it, actor in found.items()}
            # An organisation that was just deleted has rows until they are purged.
            yield csv_lines([_cells(row, orgs, people) for row in rows if row["org_id"] in orgs])

    return StreamingResponse(chunks(), headers=attachment(name), media_type="text/csv")


def _cells(row: Row, orgs: Mapping[str, str], people: Mapping[str, str]) -> list[Any]:
    seconds, pages = row["milliseconds"] // 1000, row["page_count"]
    return [
        row["_id"],
        row["org_id"],
        orgs[row["org_id"]],
        row["workflow_id"] or "",
        as_text(row["name"] or ""),
        row["state"],
        row["user_id"],
        people[row["user_id"]],
        row["started"],
        row["finished"] or "",
        seconds,
        pages,
        row["file_size"],
        seconds // pages if pages else 0,
    ]
