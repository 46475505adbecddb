"""Routes for collections, as their organisation's members see them."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Query, Request, Response

from crawlyard.actions.collections.catalog import CollectionCatalog
from crawlyard.actions.collections.changes import CollectionChange, CollectionIn, ItemIds
from crawlyard.actions.collections.index_service import IndexService
from crawlyard.actions.collections.service import CollectionService
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.links import FileOut
from crawlyard.api.access import Crawler, Owner, Viewer
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.collection_models import OwnCollection, own_collection, serve_download
from crawlyard.api.platform.pages import PageOut, Wanted, page_out
from crawlyard.api.platform.replies import Added, Deleted, Success, Updated
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.collections.collection import Access
from crawlyard.protocol.wire import Timestamp, WireModel

router = public_router("collections", "/orgs/{oid}/collections")

_IMAGE_BODY: dict[str, Any] = {
    "requestBody": {"content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}
}


class Members(WireModel):
    crawl_ids: ItemIds


class HomePage(WireModel):
    page_id: UUID | None = None


class IndexDeletion(WireModel):
    remove_from_workflows: bool = False


class CollectionAdded(Added):
    id: UUID
    name: str


class CollectionNames(WireModel):
    names: list[str]


class Capture(WireModel):
    page_id: UUID
    ts: Timestamp
    status: int


class UrlCount(WireModel):
    url: str
    count: int
    snapshots: list[Capture]


class UrlCounts(WireModel):
    items: list[UrlCount]


@router.post("")
async def create_collection(
    body: CollectionIn, actor: Crawler, collections: Use[CollectionService]
) -> CollectionAdded:
    return CollectionAdded(id=await collections.create(actor, body), name=body.name)


@router.get("")
async def list_collections(
    actor: Viewer,
    window: Sorting,
    catalog: Use[CollectionCatalog],
    name: str | None = None,
    prefix: Annotated[str | None, Query(alias="namePrefix", max_length=200)] = None,
    access: Access | None = None,
    has_index: Annotated[bool | None, Query(alias="hasDedupeIndex")] = None,
) -> Paged[OwnCollection]:
    found = await catalog.matching(
        actor, window, name=name, name_prefix=prefix, access=access, has_dedupe_index=has_index
    )
    return paged(map(own_collection, found.entries), found.total, window)


@router.get("/search-values")
async def list_collection_names(actor: Viewer, catalog: Use[CollectionCatalog]) -> CollectionNames:
    return CollectionNames(names=await catalog.names(actor))


@router.get("/$all")
async def list_files_by_collection(
    actor: Viewer, catalog: Use[CollectionCatalog]
) -> dict[str, list[FileOut]]:
    """Of the first 1,000 collections."""
    return await catalog.files_by_collection(actor)


@router.get("/{coll_id}")
async def get_collection(
    coll_id: UUID, actor: Viewer, catalog: Use[CollectionCatalog]
) -> OwnCollection:
    return own_collection(await catalog.get(actor, coll_id))


@router.get("/{coll_id}/replay.json")
async def get_collection_with_files(
    coll_id: UUID, actor: Viewer, request: Request, catalog: Use[CollectionCatalog]
) -> OwnCollection:
    out = own_collection(await catalog.get_for_replay(actor, coll_id))
    url = f"{origin_asked(request)}/api/orgs/{actor.org_id}/collections/{coll_id}"
    out.pages_query_url, out.download_url = f"{url}/pages", f"{url}/download"
    return out


@router.patch("/{coll_id}")
async def update_collection(
    coll_id: UUID, body: CollectionChange, actor: Crawler, collections: Use[CollectionService]
) -> Updated:
    await collections.update(actor, coll_id, body)
    return Updated()


@router.delete("/{coll_id}")
async def delete_collection(
    coll_id: UUID, actor: Crawler, collections: Use[CollectionService]
) -> Success:
    """Its items stay."""
    await collections.delete(actor, coll_id)
    return Success()


@router.post("/{coll_id}/add")
async def add_to_collection(
    coll_id: UUID, body: Members, actor: Crawler, collections: Use[CollectionService]
) -> OwnCollection:
    return own_collection(await collections.add_items(actor, coll_id, body.crawl_ids))


@router.post("/{coll_id}/remove")
async def remove_from_collection(
    coll_id: UUID, body: Members, actor: Crawler, collections: Use[CollectionService]
) -> OwnCollection:
    return own_collection(await collections.remove_items(actor, coll_id, body.crawl_ids))


@router.head("/{coll_id}/download", include_in_schema=False)
@router.get("/{coll_id}/download", response_class=Response)
async def download_collection(
    coll_id: UUID,
    actor: Viewer,
    request: Request,
    catalog: Use[CollectionCatalog],
    streams: Use[CheckedStreams],
) -> Response:
    return await serve_download(request, streams, await catalog.download(actor, coll_id))


@router.get("/{coll_id}/pages")
async def list_collection_pages(
    coll_id: UUID, actor: Viewer, wanted: Wanted, window: Sorting, catalog: Use[CollectionCatalog]
) -> Paged[PageOut]:
    found = await catalog.pages(actor, coll_id, wanted, window)
    return paged(map(page_out, found.entries), found.total, window)


@router.get("/{coll_id}/pageUrlCounts")
async def count_captures_by_url(
    coll_id: UUID,
    actor: Viewer,
    catalog: Use[CollectionCatalog],
    prefix: Annotated[str, Query(alias="urlPrefix", max_length=4000)] = "",
    count: Annotated[int, Query(alias="pageSize", ge=1, le=1000)] = 25,
) -> UrlCounts:
    rows = await catalog.captures_by_url(actor, coll_id, prefix, count)
    return UrlCounts.model_validate({"items": rows})


@router.post("/{coll_id}/home-url")
async def set_home_page(
    coll_id: UUID, body: HomePage, actor: Crawler, collections: Use[CollectionService]
) -> Updated:
    """The page at which replay opens. Null goes back to the list of pages."""
    await collections.set_home_page(actor, coll_id, body.page_id)
    return Updated()


@router.put("/{coll_id}/thumbnail", openapi_extra=_IMAGE_BODY)
async def set_thumbnail(
    coll_id: UUID,
    request: Request,
    actor: Crawler,
    collections: Use[CollectionService],
    filename: Annotated[str, Query(max_length=500)] = "thumbnail",
) -> Added:
    await collections.set_thumbnail(actor, coll_id, filename, await request.body())
    return Added()


@router.delete("/{coll_id}/thumbnail")
async def delete_thumbnail(
    coll_id: UUID, actor: Crawler, collections: Use[CollectionService]
) -> Deleted:
    await collections.delete_thumbnail(actor, coll_id)
    return Deleted()


@router.post("/{coll_id}/dedupeIndex/create")
async def create_dedupe_index(coll_id: UUID, actor: Crawler, indexes: Use[IndexService]) -> Success:
    """The collection's `indexState` is `ready` once its crawls are indexed."""
    await indexes.create(actor, coll_id)
    return Success()


@router.post("/{coll_id}/dedupeIndex/purge")
async def purge_dedupe_index(coll_id: UUID, actor: Owner, indexes: Use[IndexService]) -> Updated:
    """Drops from the index the crawls that have left the collection."""
    await indexes.purge(actor, coll_id)
    return Updated()


@router.post("/{coll_id}/dedupeIndex/delete")
async def delete_dedupe_index(
    coll_id: UUID, actor: Owner, indexes: Use[IndexService], body: IndexDeletion | None = None
) -> Deleted:
    """No crawl loses anything by it."""
    await indexes.delete(actor, coll_id, from_workflows=bool(body and body.remove_from_workflows))
    return Deleted()
