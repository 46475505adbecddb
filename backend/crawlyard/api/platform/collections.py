"""Collections, as their organisation's members see them."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query, Request, Response
from pydantic import Field

from crawlyard.actions.actor import Actor
from crawlyard.actions.collections.files import CollectionFiles, lay_out_collection
from crawlyard.actions.collections.membership import CollectionMembership
from crawlyard.actions.collections.service import CollectionService
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.links import FileLinks, FileOut, Holder
from crawlyard.actions.transactions import Transactions
from crawlyard.api.access import Crawler, Viewer
from crawlyard.api.files import NOT_CACHED
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.collection_models import (
    CollectionOut,
    collection_out,
    collection_pages,
    replayable,
)
from crawlyard.api.platform.pages import PageOut, Wanted
from crawlyard.api.platform.replies import Added, Deleted, Success, Updated
from crawlyard.api.ranges import Content, attachment, serve_content
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.collections.collection import Access, ItemCollection
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.domain.pages.summaries import PageSummaries
from crawlyard.errors import Invalid, TooLarge
from crawlyard.protocol.wire import Label, Name, Text, Timestamp, WireModel
from crawlyard.storage.records import Window

router = public_router("collections", "/orgs/{oid}/collections")

MAX_THUMBNAIL_BYTES = 2 * 2**20
ItemIds = Annotated[list[Name], Field(max_length=1000)]
_IMAGE_BODY: dict[str, Any] = {
    "requestBody": {"content": {"image/*": {"schema": {"type": "string", "format": "binary"}}}}
}


class _Described(WireModel):
    slug: Name | None = None
    description: Text | None = None
    caption: Annotated[str, Field(max_length=1000)] | None = None
    access: Access | None = None
    is_public: bool | None = None
    allow_public_download: bool | None = None

    def sent(self, stored: ItemCollection | None = None) -> dict[str, Any]:
        """Null clears a text, and leaves any other field as it is."""
        fields = self.model_dump(
            by_alias=False, exclude_unset=True, exclude={"is_public", "crawl_ids"}
        )
        # A collection that is read, edited and sent back has both. Beside `access` the flag never
        # publishes, or a repeat of a request that made the collection private would undo it.
        flag_wins = self.is_public is False and stored is not None and stored.is_public
        if self.is_public is not None and (self.access is None or flag_wins):
            fields["access"] = "public" if self.is_public else "private"
        return {k: v for k, v in fields.items() if v is not None or k in ("description", "caption")}


class CollectionIn(_Described):
    name: Label
    crawl_ids: ItemIds | None = None


class CollectionChange(_Described):
    name: Label | None = None


class Members(WireModel):
    crawl_ids: ItemIds


class HomePage(WireModel):
    page_id: UUID | None = None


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


async def _viewed(
    coll_id: UUID, actor: Viewer, collection_store: Use[CollectionStore]
) -> ItemCollection:
    return await collection_store.get(actor.org_id, coll_id)


Viewed = Annotated[ItemCollection, Depends(_viewed)]


@router.post("")
async def create_collection(
    body: CollectionIn, actor: Crawler, collection_service: Use[CollectionService]
) -> CollectionAdded:
    made = await collection_service.create_collection(
        actor.org_id, body.sent(), body.crawl_ids or ()
    )
    actor.audited.update(coll_id=str(made), name=body.name, access=body.sent().get("access"))
    return CollectionAdded(id=made, name=body.name)


@router.get("")
async def list_collections(
    actor: Viewer,
    window: Sorting,
    collection_store: Use[CollectionStore],
    file_links: Use[FileLinks],
    name: str | None = None,
    prefix: Annotated[str | None, Query(alias="namePrefix", max_length=200)] = None,
    access: Access | None = None,
) -> Paged[CollectionOut]:
    found = await collection_store.page(
        actor.org_id, window, name=name, name_prefix=prefix, access=access
    )
    shown = (collection_out(file_links, it, Holder.of(actor)) for it in found.entries)
    return paged(shown, found.total, window)


@router.get("/search-values")
async def list_collection_names(
    actor: Viewer, collection_store: Use[CollectionStore]
) -> CollectionNames:
    return CollectionNames(names=await collection_store.all_names(actor.org_id))


@router.get("/$all")
async def list_files_by_collection(
    actor: Viewer, collection_store: Use[CollectionStore], collection_files: Use[CollectionFiles]
) -> dict[str, list[FileOut]]:
    """Of the first 1,000 collections."""
    found = await collection_store.page(actor.org_id, Window())
    return {
        it.name: collection_files.links_to(
            await collection_files.files_by_name(it), Holder.of(actor)
        )
        for it in found.entries
    }


@router.get("/{coll_id}")
async def get_collection(
    collection: Viewed, actor: Viewer, file_links: Use[FileLinks]
) -> CollectionOut:
    return collection_out(file_links, collection, Holder.of(actor))


@router.get("/{coll_id}/replay.json")
async def get_collection_with_files(
    collection: Viewed,
    actor: Viewer,
    request: Request,
    file_store: Use[FileStore],
    page_store: Use[PageStore],
    collection_files: Use[CollectionFiles],
    file_links: Use[FileLinks],
) -> CollectionOut:
    url = f"{origin_asked(request)}/api/orgs/{collection.org_id}/collections/{collection.id}"
    files = await collection_files.files_by_name(collection)
    out = await replayable(
        file_store, page_store, collection_files, file_links, collection, files, Holder.of(actor)
    )
    out.pages_query_url, out.download_url = f"{url}/pages", f"{url}/download"
    return out


@router.patch("/{coll_id}")
async def update_collection(
    coll_id: UUID,
    body: CollectionChange,
    actor: Crawler,
    collection_store: Use[CollectionStore],
    collection_service: Use[CollectionService],
) -> Updated:
    if not (fields := body.sent(await collection_store.get(actor.org_id, coll_id))):
        raise Invalid("no_update_data", "Give at least one field to change.")
    actor.audited.update(fields=sorted(fields), access=fields.get("access"))
    await collection_service.update_collection(actor.org_id, coll_id, fields)
    return Updated()


@router.delete("/{coll_id}")
async def delete_collection(
    coll_id: UUID, actor: Crawler, collection_service: Use[CollectionService]
) -> Success:
    """Its items stay."""
    await collection_service.delete_collection(actor.org_id, coll_id)
    return Success()


@router.post("/{coll_id}/add")
async def add_to_collection(
    coll_id: UUID,
    body: Members,
    actor: Crawler,
    transactions: Use[Transactions],
    collection_store: Use[CollectionStore],
    collection_membership: Use[CollectionMembership],
    file_links: Use[FileLinks],
) -> CollectionOut:
    return await _move(
        transactions,
        collection_store,
        collection_membership,
        file_links,
        actor,
        coll_id,
        body,
        inside=True,
    )


@router.post("/{coll_id}/remove")
async def remove_from_collection(
    coll_id: UUID,
    body: Members,
    actor: Crawler,
    transactions: Use[Transactions],
    collection_store: Use[CollectionStore],
    collection_membership: Use[CollectionMembership],
    file_links: Use[FileLinks],
) -> CollectionOut:
    return await _move(
        transactions,
        collection_store,
        collection_membership,
        file_links,
        actor,
        coll_id,
        body,
        inside=False,
    )


@router.head("/{coll_id}/download", include_in_schema=False)
@router.get("/{coll_id}/download", response_class=Response)
async def download_collection(
    collection: Viewed,
    actor: Viewer,
    request: Request,
    checked_streams: Use[CheckedStreams],
    collection_files: Use[CollectionFiles],
) -> Response:
    files = await collection_files.files_by_name(collection)
    return await serve_collection(checked_streams, actor.org.slug, collection, files, request)


@router.get("/{coll_id}/pages")
async def list_collection_pages(
    collection: Viewed,
    wanted: Wanted,
    window: Sorting,
    file_store: Use[FileStore],
    page_store: Use[PageStore],
    collection_files: Use[CollectionFiles],
) -> Paged[PageOut]:
    return await collection_pages(
        file_store, page_store, collection_files, collection, wanted, window
    )


@router.get("/{coll_id}/pageUrlCounts")
async def count_captures_by_url(
    collection: Viewed,
    item_store: Use[ItemStore],
    page_summaries: Use[PageSummaries],
    prefix: Annotated[str, Query(alias="urlPrefix", max_length=4000)] = "",
    count: Annotated[int, Query(alias="pageSize", ge=1, le=1000)] = 25,
) -> UrlCounts:
    org_id = collection.org_id
    item_ids = [it.id for it in await item_store.in_collection(org_id, collection.id)]
    rows = await page_summaries.captures_by_url(org_id, item_ids, prefix, count)
    return UrlCounts.model_validate({"items": rows})


@router.post("/{coll_id}/home-url")
async def set_home_page(
    coll_id: UUID, body: HomePage, actor: Crawler, collection_service: Use[CollectionService]
) -> Updated:
    """The page at which replay opens. Null goes back to the list of pages."""
    await collection_service.set_home_page(actor.org_id, coll_id, body.page_id)
    return Updated()


@router.put("/{coll_id}/thumbnail", openapi_extra=_IMAGE_BODY)
async def set_thumbnail(
    coll_id: UUID,
    request: Request,
    actor: Crawler,
    collection_service: Use[CollectionService],
    filename: Annotated[str, Query(max_length=500)] = "thumbnail",
) -> Added:
    if refusal := actor.org.refusal_to_write(uses_time=False):
        raise refusal
    if len(image := await request.body()) > MAX_THUMBNAIL_BYTES:
        message = f"A thumbnail may have at most {MAX_THUMBNAIL_BYTES} bytes."
        raise TooLarge("thumbnail_too_large", message)
    await collection_service.set_thumbnail(actor.org_id, coll_id, actor.user_id, filename, image)
    return Added()


@router.delete("/{coll_id}/thumbnail")
async def delete_thumbnail(
    coll_id: UUID, actor: Crawler, collection_service: Use[CollectionService]
) -> Deleted:
    await collection_service.delete_thumbnail(actor.org_id, coll_id)
    return Deleted()


async def serve_collection(
    checked_streams: CheckedStreams,
    org_slug: str,
    collection: ItemCollection,
    files: dict[str, WaczFile],
    request: Request,
) -> Response:
    pieces, etag = lay_out_collection(org_slug, collection, files)
    name = attachment(f"{collection.name}.wacz")
    headers = {"Content-Type": "application/wacz+zip", **NOT_CACHED, **name}
    return await serve_content(
        request, checked_streams, Content(pieces, files.values(), etag), headers
    )


async def _move(
    transactions: Transactions,
    collection_store: CollectionStore,
    collection_membership: CollectionMembership,
    file_links: FileLinks,
    actor: Actor,
    coll_id: UUID,
    body: Members,
    *,
    inside: bool,
) -> CollectionOut:
    actor.audited.update(crawl_ids=body.crawl_ids)
    await transactions.run(
        lambda: collection_membership.move_items(
            actor.org_id, coll_id, body.crawl_ids, inside=inside
        )
    )
    collection = await collection_store.get(actor.org_id, coll_id)
    return collection_out(file_links, collection, Holder.of(actor))
