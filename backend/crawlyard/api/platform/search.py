"""Serves full-text search over an organisation's pages."""

from typing import Annotated
from uuid import UUID

from fastapi import Query
from pydantic import Field

from crawlyard.actions.pages.search import PageSearch
from crawlyard.api.access import Viewer
from crawlyard.api.paging import MAX_PAGE_SIZE, Paged
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.protocol.wire import Timestamp, WireModel
from crawlyard.storage.records import Window

router = public_router("search", "/orgs/{oid}")


class SearchHit(WireModel):
    url: str
    title: str
    snippet: str = Field(description="Plain text.")
    highlights: list[tuple[int, int]] = Field(
        description="The start and end of each match in the snippet, in code points."
    )
    crawl_id: str = Field(alias="crawl_id")
    ts: Timestamp
    offset_ms: int | None = Field(description="In a recording, when the passage begins.")


class SearchResults(Paged[SearchHit]):
    indexing: bool = Field(description="Some archives are not indexed yet, so more may be found.")


@router.get("/search")
async def search_text(
    actor: Viewer,
    page_search: Use[PageSearch],
    q: Annotated[str, Query(max_length=500)],
    crawl_id: Annotated[str | None, Query(alias="crawlId")] = None,
    collection_id: Annotated[UUID | None, Query(alias="collectionId")] = None,
    page: Annotated[int, Query(ge=1, le=10**7)] = 1,
    # Fewer than in other lists, because each hit's snippet is made on demand.
    page_size: Annotated[int, Query(alias="pageSize", ge=1, le=MAX_PAGE_SIZE)] = 25,
) -> SearchResults:
    """Pages that have every word and every "quoted phrase", the best first."""
    window = Window(page, page_size)
    answer = await page_search.search(actor, q, crawl_id, collection_id, window)
    return SearchResults(
        items=[SearchHit.model_validate(it) for it in answer.hits],
        total=answer.total,
        page=page,
        page_size=page_size,
        indexing=answer.indexing,
    )
