"""Shapes collections for replies, to members and visitors alike."""

from typing import Any
from uuid import UUID

from fastapi import Request, Response
from pydantic import Field

from crawlyard.actions.collections.contents import (
    CollectionDownload,
    CollectionView,
)
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.api.download_names import attachment, safe_stem
from crawlyard.api.files import NOT_CACHED
from crawlyard.api.platform.crawl_models import DedupeStatsOut
from crawlyard.api.platform.pages import Replayable, page_out
from crawlyard.api.ranges import Content, serve_content
from crawlyard.domain.collections.collection import Access, HostCount, IndexState
from crawlyard.protocol.wire import Timestamp, WireModel


class ThumbnailOut(WireModel):
    name: str
    path: str
    sha256: str = Field(alias="hash")
    size: int
    mime: str


class CollectionOut(Replayable):
    id: UUID
    org_id: UUID = Field(alias="oid")
    name: str
    slug: str
    description: str | None
    caption: str | None
    created: Timestamp
    modified: Timestamp
    access: Access
    is_public: bool
    allow_public_download: bool
    crawl_count: int
    page_count: int
    unique_page_count: int
    total_size: int
    tags: list[str]
    date_earliest: Timestamp | None
    date_latest: Timestamp | None
    top_page_hosts: list[HostCount]
    home_url: str | None
    home_url_ts: Timestamp | None
    home_url_page_id: UUID | None
    thumbnail: ThumbnailOut | None


class IndexStatsOut(DedupeStatsOut):
    total_crawls: int
    total_crawl_size: int
    removed_crawls: int
    removed_crawl_size: int
    update_progress: float
    estimated_redundant_size: int


class OwnCollection(CollectionOut):
    """A collection with what only its organisation's members see."""

    index_state: IndexState | None = None
    index_last_saved_at: Timestamp | None = None
    index_stats: IndexStatsOut | None = None


def collection_out(view: CollectionView) -> CollectionOut:
    return CollectionOut.model_validate(_fields(view))


def own_collection(view: CollectionView) -> OwnCollection:
    fields = _fields(view)
    if index := view.collection.dedupe_index:
        fields |= {
            "index_state": index.state,
            "index_last_saved_at": index.last_saved_at,
            "index_stats": vars(index.stats),
        }
    return OwnCollection.model_validate(fields)


def _fields(view: CollectionView) -> dict[str, Any]:
    collection = view.collection
    fields: dict[str, Any] = {
        **vars(collection),
        "is_public": collection.is_public,
        "resources": view.files,
        "initial_pages": [page_out(it) for it in view.first_pages],
    }
    if collection.thumbnail:
        fields["thumbnail"] = {**vars(collection.thumbnail), "path": view.thumbnail_path}
    return fields


async def serve_download(
    request: Request, streams: CheckedStreams, download: CollectionDownload
) -> Response:
    headers = {
        "Content-Type": "application/wacz+zip",
        **NOT_CACHED,
        **attachment(f"{safe_stem(download.name, 'collection')}.wacz"),
    }
    content = Content(download.pieces, download.files, download.etag)
    return await serve_content(request, streams, content, headers)
