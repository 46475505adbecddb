"""What anyone may see of an organisation: the collections that it has published."""

from dataclasses import replace
from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request, Response
from pydantic import BeforeValidator

from crawlyard.actions.collections.files import CollectionFiles
from crawlyard.actions.collections.published import PublishedCollections, check_offers_download
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.links import FileLinks, Holder
from crawlyard.api.access import Owner
from crawlyard.api.files import NOT_CACHED, serve_thumbnail
from crawlyard.api.paging import Paged, Sorting
from crawlyard.api.platform.collection_models import (
    CollectionOut,
    collection_out,
    collection_pages,
    replayable,
)
from crawlyard.api.platform.collections import serve_collection
from crawlyard.api.platform.pages import PageOut, Wanted
from crawlyard.api.platform.replies import Updated
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.orgs.org import Org
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.pages.store import PageStore
from crawlyard.errors import Invalid, NotFound
from crawlyard.protocol.wire import HttpUrl, Text, WireModel

router = public_router("public gallery")

_BY_ID = "/orgs/{oid}/collections/{coll_id}/public"
_GALLERY = "/public/orgs/{org_slug}/collections"
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}


class PublicProfile(WireModel):
    enable_public_profile: bool | None = None
    public_description: Text | None = None
    public_url: Annotated[HttpUrl | None, BeforeValidator(lambda url: url or None)] = None


class PublicOrg(WireModel):
    name: str
    description: str
    url: str


class Gallery(WireModel):
    org: PublicOrg
    collections: list[CollectionOut]
    total: int


class PublicCollection(CollectionOut):
    org_name: str
    org_public_profile: bool


Published = tuple[Org, ItemCollection]


async def _by_id(
    oid: UUID,
    coll_id: UUID,
    response: Response,
    collection_store: Use[CollectionStore],
    org_store: Use[OrgStore],
) -> Published:
    response.headers.update(_ANY_ORIGIN | NOT_CACHED)
    org = await org_store.find(oid)
    return _published(org, await collection_store.get(oid, coll_id) if org else None)


async def _by_slug(
    org_slug: str,
    coll_slug: str,
    response: Response,
    collection_store: Use[CollectionStore],
    org_store: Use[OrgStore],
) -> Published:
    response.headers.update(NOT_CACHED)
    org = await org_store.find_by_slug(org_slug)
    return _published(org, await collection_store.by_slug(org.id, coll_slug) if org else None)


ById = Annotated[Published, Depends(_by_id)]
BySlug = Annotated[Published, Depends(_by_slug)]


@router.post("/orgs/{oid}/public-profile")
async def set_public_profile(
    body: PublicProfile, actor: Owner, org_store: Use[OrgStore]
) -> Updated:
    """Turns the gallery on or off. A published collection's own address works either way."""
    fields = body.model_dump(by_alias=False, exclude_unset=True)
    if body.enable_public_profile is None:
        fields.pop("enable_public_profile", None)
    if not fields:
        raise Invalid("no_update_data", "Give at least one field to change.")
    actor.audited.update(enabled=body.enable_public_profile)
    await org_store.update(actor.org_id, **fields)
    return Updated()


@router.get(f"{_BY_ID}/replay.json")
async def get_public_collection(
    published: ById,
    request: Request,
    file_store: Use[FileStore],
    page_store: Use[PageStore],
    collection_files: Use[CollectionFiles],
    file_links: Use[FileLinks],
    published_collections: Use[PublishedCollections],
) -> PublicCollection:
    files, is_all = await published_collections.published_files(published[1])
    if not (files or is_all):
        await published_collections.refuse_as_incomplete(published[1])
    return await _shown(
        file_store, page_store, collection_files, file_links, *published, files, request
    )


@router.get(f"{_BY_ID}/pages")
async def list_public_pages(
    published: ById,
    wanted: Wanted,
    window: Sorting,
    file_store: Use[FileStore],
    page_store: Use[PageStore],
    collection_files: Use[CollectionFiles],
) -> Paged[PageOut]:
    # No filter or order may tell of the review. Pages that failed are part of the report.
    wanted = replace(wanted, reviewed=None, approved=(), has_notes=None, is_error=False)
    if window.sort_by in ("notes", "approved"):
        raise Invalid("invalid_sort_by", "sortBy must be one of: url, title.")
    pages = await collection_pages(
        file_store, page_store, collection_files, published[1], wanted, window
    )
    pages.items = _for_visitors(pages.items)
    return pages


@router.options(f"{_BY_ID}/replay.json", include_in_schema=False)
@router.options(f"{_BY_ID}/pages", include_in_schema=False)
async def allow_other_origins(response: Response) -> dict[str, str]:
    response.headers.update({**_ANY_ORIGIN, "Access-Control-Allow-Methods": "GET, HEAD, OPTIONS"})
    return {}


@router.get(_GALLERY)
async def get_gallery(
    org_slug: str,
    window: Sorting,
    response: Response,
    collection_store: Use[CollectionStore],
    org_store: Use[OrgStore],
    file_links: Use[FileLinks],
) -> Gallery:
    response.headers.update(NOT_CACHED)
    org = await org_store.find_by_slug(org_slug)
    if org is None or not org.enable_public_profile:
        raise NotFound("public_profile_not_found", "There is no such gallery.")
    found = await collection_store.page(org.id, window, access="public")
    shown = [
        collection_out(file_links, it, Holder(collection=it.id)).model_copy(update={"tags": []})
        for it in found.entries
    ]
    about = PublicOrg(
        name=org.name, description=org.public_description or "", url=org.public_url or ""
    )
    return Gallery(org=about, collections=shown, total=found.total)


@router.get(_GALLERY + "/{coll_slug}")
async def get_gallery_collection(
    published: BySlug,
    request: Request,
    file_store: Use[FileStore],
    page_store: Use[PageStore],
    collection_files: Use[CollectionFiles],
    file_links: Use[FileLinks],
    published_collections: Use[PublishedCollections],
) -> PublicCollection:
    files, _ = await published_collections.published_files(published[1])
    return await _shown(
        file_store, page_store, collection_files, file_links, *published, files, request
    )


@router.head(_GALLERY + "/{coll_slug}/download", include_in_schema=False)
@router.get(_GALLERY + "/{coll_slug}/download", response_class=Response)
async def download_public_collection(
    published: BySlug,
    request: Request,
    checked_streams: Use[CheckedStreams],
    published_collections: Use[PublishedCollections],
) -> Response:
    org, collection = published
    check_offers_download(collection)
    files, is_all = await published_collections.published_files(collection)
    if not is_all:
        await published_collections.refuse_as_incomplete(published[1])
    request.state.recheck = published_collections.download_check(collection, files)
    return await serve_collection(checked_streams, org.slug, collection, files, request)


@router.get(_GALLERY + "/{coll_slug}/thumbnail", response_class=Response)
async def get_public_thumbnail(
    published: BySlug, published_collections: Use[PublishedCollections]
) -> Response:
    return serve_thumbnail(*await published_collections.thumbnail(published[1]))


def _published(org: Org | None, collection: ItemCollection | None) -> Published:
    """A private collection answers just as one that does not exist."""
    if org is None or collection is None or not collection.is_public:
        raise collection_not_found()
    return org, collection


async def _shown(
    file_store: FileStore,
    page_store: PageStore,
    collection_files: CollectionFiles,
    file_links: FileLinks,
    org: Org,
    collection: ItemCollection,
    files: dict[str, WaczFile],
    request: Request,
) -> PublicCollection:
    api = f"{origin_asked(request)}/api"
    download = f"{api}{_GALLERY.format(org_slug=org.slug)}/{collection.slug}/download"
    out = await replayable(
        file_store,
        page_store,
        collection_files,
        file_links,
        collection,
        files,
        Holder(collection=collection.id),
    )
    out.pages_query_url = f"{api}{_BY_ID.format(oid=org.id, coll_id=collection.id)}/pages"
    out.download_url = download if collection.allow_public_download else None
    out.initial_pages = _for_visitors(out.initial_pages)
    about = {"org_name": org.name, "org_public_profile": org.enable_public_profile}
    return PublicCollection.model_validate({**vars(out), **about, "tags": []})


def _for_visitors(pages: list[PageOut]) -> list[PageOut]:
    """Verdicts, notes and how a page was crawled are the organisation's own, as are its tags."""
    blank: dict[str, object] = {
        "lane": "",
        "problem": None,
        "approved": None,
        "reviewer_id": None,
        "modified": None,
        "notes": [],
    }
    return [page.model_copy(update=blank) for page in pages]
