"""Routes for what anyone may see of an organisation: the collections that it has published."""

from typing import Annotated
from uuid import UUID

from fastapi import Depends, Request, Response

from crawlyard.actions.collections.changes import PublicProfile
from crawlyard.actions.collections.contents import CollectionView
from crawlyard.actions.collections.gallery import GalleryService, Published
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.api.access import Owner
from crawlyard.api.files import NOT_CACHED, serve_thumbnail
from crawlyard.api.paging import Paged, Sorting, paged
from crawlyard.api.platform.collection_models import CollectionOut, collection_out, serve_download
from crawlyard.api.platform.pages import PageOut, Wanted, page_out
from crawlyard.api.platform.replies import Updated
from crawlyard.api.routing import origin_asked, public_router
from crawlyard.api.services import Use
from crawlyard.domain.orgs.org import Org
from crawlyard.protocol.wire import WireModel

router = public_router("public gallery")

_BY_ID = "/orgs/{oid}/collections/{coll_id}/public"
_GALLERY = "/public/orgs/{org_slug}/collections"
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "*"}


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


async def _by_id(
    oid: UUID, coll_id: UUID, response: Response, gallery: Use[GalleryService]
) -> Published:
    response.headers.update(_ANY_ORIGIN | NOT_CACHED)
    return await gallery.by_id(oid, coll_id)


async def _by_slug(
    org_slug: str, coll_slug: str, response: Response, gallery: Use[GalleryService]
) -> Published:
    response.headers.update(NOT_CACHED)
    return await gallery.by_slug(org_slug, coll_slug)


ById = Annotated[Published, Depends(_by_id)]
BySlug = Annotated[Published, Depends(_by_slug)]


@router.post("/orgs/{oid}/public-profile")
async def set_public_profile(
    body: PublicProfile, actor: Owner, gallery: Use[GalleryService]
) -> Updated:
    """Turns the gallery on or off. A published collection's own address works either way."""
    await gallery.set_profile(actor, body)
    return Updated()


@router.get(f"{_BY_ID}/replay.json")
async def get_public_collection(
    published: ById, request: Request, gallery: Use[GalleryService]
) -> PublicCollection:
    return _public_collection(published.org, await gallery.view_for_replay(published), request)


@router.get(f"{_BY_ID}/pages")
async def list_public_pages(
    published: ById, wanted: Wanted, window: Sorting, gallery: Use[GalleryService]
) -> Paged[PageOut]:
    found = await gallery.pages(published, wanted, window)
    return paged(map(page_out, found.entries), found.total, window)


@router.options(f"{_BY_ID}/replay.json", include_in_schema=False)
@router.options(f"{_BY_ID}/pages", include_in_schema=False)
async def allow_other_origins(response: Response) -> dict[str, str]:
    response.headers.update({**_ANY_ORIGIN, "Access-Control-Allow-Methods": "GET, HEAD, OPTIONS"})
    return {}


@router.get(_GALLERY)
async def get_gallery(
    org_slug: str, window: Sorting, response: Response, gallery: Use[GalleryService]
) -> Gallery:
    response.headers.update(NOT_CACHED)
    org, found = await gallery.front_page(org_slug, window)
    about = PublicOrg(
        name=org.name, description=org.public_description or "", url=org.public_url or ""
    )
    shown = [collection_out(it) for it in found.entries]
    return Gallery(org=about, collections=shown, total=found.total)


@router.get(_GALLERY + "/{coll_slug}")
async def get_gallery_collection(
    published: BySlug, request: Request, gallery: Use[GalleryService]
) -> PublicCollection:
    return _public_collection(published.org, await gallery.view(published), request)


@router.head(_GALLERY + "/{coll_slug}/download", include_in_schema=False)
@router.get(_GALLERY + "/{coll_slug}/download", response_class=Response)
async def download_public_collection(
    published: BySlug, request: Request, gallery: Use[GalleryService], streams: Use[CheckedStreams]
) -> Response:
    download, request.state.recheck = await gallery.download(published)
    return await serve_download(request, streams, download)


@router.get(_GALLERY + "/{coll_slug}/thumbnail", response_class=Response)
async def get_public_thumbnail(published: BySlug, gallery: Use[GalleryService]) -> Response:
    return serve_thumbnail(*await gallery.thumbnail(published))


def _public_collection(org: Org, view: CollectionView, request: Request) -> PublicCollection:
    api, collection, out = f"{origin_asked(request)}/api", view.collection, collection_out(view)
    out.pages_query_url = f"{api}{_BY_ID.format(oid=org.id, coll_id=collection.id)}/pages"
    if collection.allow_public_download:
        out.download_url = f"{api}{_GALLERY.format(org_slug=org.slug)}/{collection.slug}/download"
    about = {"org_name": org.name, "org_public_profile": org.enable_public_profile}
    return PublicCollection.model_validate({**vars(out), **about})
