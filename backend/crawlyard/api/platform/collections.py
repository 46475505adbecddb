"""Collections, as their organisation's members see them."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Query, Request, Response
from pydantic import Field

from crawlyard.actions.collections import save_collection
from crawlyard.actions.collections.collection_files import (
    files_by_name,
    lay_out_collection,
    links_to,
)
from crawlyard.actions.collections.membership import move_items
from crawlyard.actions.items.file_links import FileOut
from crawlyard.actions.platform import Platform
from crawlyard.api.access import Crawler, Member, ThePlatform, Viewer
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
from crawlyard.api.ranges import Content, attachment, ranged_response
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.domain.collections.collection import Access, ItemCollection
from crawlyard.domain.items.files import WaczFile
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


async def _viewed(coll_id: UUID, member: Viewer, platform: ThePlatform) -> ItemCollection:
    return await platform.collections.get(member.org_id, coll_id)


Viewed = Annotated[ItemCollection, Depends(_viewed)]


@router.post("")
async def create_collection(
    body: CollectionIn, member: Crawler, platform: ThePlatform
) -> CollectionAdded:
    made = await save_collection.create_collection(
        platform, member.org_id, body.sent(), body.crawl_ids or ()
    )
    member.audited.update(coll_id=str(made), name=body.name, access=body.sent().get("access"))
    return CollectionAdded(id=made, name=body.name)


@router.get("")
async def list_collections(
    member: Viewer,
    window: Sorting,
    platform: ThePlatform,
    name: str | None = None,
    prefix: Annotated[str | None, Query(alias="namePrefix", max_length=200)] = None,
    access: Access | None = None,
) -> Paged[CollectionOut]:
    found = await platform.collections.page(
        member.org_id, window, name=name, name_prefix=prefix, access=access
    )
    shown = (collection_out(platform, it, member.holder) for it in found.entries)
    return paged(shown, found.total, window)


@router.get("/search-values")
async def list_collection_names(member: Viewer, platform: ThePlatform) -> CollectionNames:
    return CollectionNames(names=await platform.collections.all_names(member.org_id))


@router.get("/$all")
async def list_files_by_collection(
    member: Viewer, platform: ThePlatform
) -> dict[str, list[FileOut]]:
    """Of the first 1,000 collections."""
    found = await platform.collections.page(member.org_id, Window())
    return {
        it.name: links_to(platform, await files_by_name(platform, it), member.holder)
        for it in found.entries
    }


@router.get("/{coll_id}")
async def get_collection(
    collection: Viewed, member: Viewer, platform: ThePlatform
) -> CollectionOut:
    return collection_out(platform, collection, member.holder)


@router.get("/{coll_id}/replay.json")
async def get_collection_with_files(
    collection: Viewed, member: Viewer, request: Request, platform: ThePlatform
) -> CollectionOut:
    url = f"{origin_asked(request)}/api/orgs/{collection.org_id}/collections/{collection.id}"
    files = await files_by_name(platform, collection)
    out = await replayable(platform, collection, files, member.holder)
    out.pages_query_url, out.download_url = f"{url}/pages", f"{url}/download"
    return out


@router.patch("/{coll_id}")
async def update_collection(
    coll_id: UUID, body: CollectionChange, member: Crawler, platform: ThePlatform
) -> Updated:
    if not (fields := body.sent(await platform.collections.get(member.org_id, coll_id))):
        raise Invalid("no_update_data", "Give at least one field to change.")
    member.audited.update(fields=sorted(fields), access=fields.get("access"))
    await save_collection.update_collection(platform, member.org_id, coll_id, fields)
    return Updated()


@router.delete("/{coll_id}")
async def delete_collection(coll_id: UUID, member: Crawler, platform: ThePlatform) -> Success:
    """Its items stay."""
    await save_collection.delete_collection(platform, member.org_id, coll_id)
    return Success()


@router.post("/{coll_id}/add")
async def add_to_collection(
    coll_id: UUID, body: Members, member: Crawler, platform: ThePlatform
) -> CollectionOut:
    return await _move(platform, member, coll_id, body, inside=True)


@router.post("/{coll_id}/remove")
async def remove_from_collection(
    coll_id: UUID, body: Members, member: Crawler, platform: ThePlatform
) -> CollectionOut:
    return await _move(platform, member, coll_id, body, inside=False)


@router.head("/{coll_id}/download", include_in_schema=False)
@router.get("/{coll_id}/download", response_class=Response)
async def download_collection(
    collection: Viewed, member: Viewer, request: Request, platform: ThePlatform
) -> Response:
    files = await files_by_name(platform, collection)
    return await serve_collection(platform, member.org.slug, collection, files, request)


@router.get("/{coll_id}/pages")
async def list_collection_pages(
    collection: Viewed, wanted: Wanted, window: Sorting, platform: ThePlatform
) -> Paged[PageOut]:
    return await collection_pages(platform, collection, wanted, window)


@router.get("/{coll_id}/pageUrlCounts")
async def count_captures_by_url(
    collection: Viewed,
    platform: ThePlatform,
    prefix: Annotated[str, Query(alias="urlPrefix", max_length=4000)] = "",
    count: Annotated[int, Query(alias="pageSize", ge=1, le=1000)] = 25,
) -> UrlCounts:
    org_id = collection.org_id
    item_ids = [it.id for it in await platform.items.in_collection(org_id, collection.id)]
    rows = await platform.page_summaries.captures_by_url(org_id, item_ids, prefix, count)
    return UrlCounts.model_validate({"items": rows})


@router.post("/{coll_id}/home-url")
async def set_home_page(
    coll_id: UUID, body: HomePage, member: Crawler, platform: ThePlatform
) -> Updated:
    """The page at which replay opens. Null goes back to the list of pages."""
    await save_collection.set_home_page(platform, member.org_id, coll_id, body.page_id)
    return Updated()


@router.put("/{coll_id}/thumbnail", openapi_extra=_IMAGE_BODY)
async def set_thumbnail(
    coll_id: UUID,
    request: Request,
    member: Crawler,
    platform: ThePlatform,
    filename: Annotated[str, Query(max_length=500)] = "thumbnail",
) -> Added:
    if refusal := member.org.refusal_to_write(uses_time=False):
        raise refusal
    if len(image := await request.body()) > MAX_THUMBNAIL_BYTES:
        message = f"A thumbnail may have at most {MAX_THUMBNAIL_BYTES} bytes."
        raise TooLarge("thumbnail_too_large", message)
    await save_collection.set_thumbnail(
        platform, member.org_id, coll_id, member.user_id, filename, image
    )
    return Added()


@router.delete("/{coll_id}/thumbnail")
async def delete_thumbnail(coll_id: UUID, member: Crawler, platform: ThePlatform) -> Deleted:
    await save_collection.delete_thumbnail(platform, member.org_id, coll_id)
    return Deleted()


async def serve_collection(
    platform: Platform,
    org_slug: str,
    collection: ItemCollection,
    files: dict[str, WaczFile],
    request: Request,
) -> Response:
    pieces, etag = lay_out_collection(org_slug, collection, files)
    name = attachment(f"{collection.name}.wacz")
    headers = {"Content-Type": "application/wacz+zip", **NOT_CACHED, **name}
    return await ranged_response(request, platform, Content(pieces, files.values(), etag), headers)


async def _move(
    platform: Platform, member: Member, coll_id: UUID, body: Members, *, inside: bool
) -> CollectionOut:
    member.audited.update(crawl_ids=body.crawl_ids)
    await platform.transaction(
        lambda: move_items(platform, member.org_id, coll_id, body.crawl_ids, inside=inside)
    )
    collection = await platform.collections.get(member.org_id, coll_id)
    return collection_out(platform, collection, member.holder)
