"""Signed URLs for WACZ files and thumbnails, which a browser can read without a login."""

from uuid import UUID

from fastapi import APIRouter, Request, Response

from crawlyard.actions.items.file_links import link_is_valid
from crawlyard.actions.platform import Platform
from crawlyard.api.access import ThePlatform
from crawlyard.api.ranges import ranged_response
from crawlyard.archive.multi_wacz import Span
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.errors import Forbidden, NotFound

router = APIRouter(include_in_schema=False)
_PATH = "/data/{org_id}/{file_id}/{name}"
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Methods": "GET, HEAD, OPTIONS",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Expose-Headers": "Content-Range, Content-Length, Content-Encoding, ETag",
}


@router.api_route(_PATH, methods=["GET", "HEAD"])
async def read_file(
    org_id: UUID,
    file_id: UUID,
    name: str,
    request: Request,
    platform: ThePlatform,
    expires: int = 0,
    signature: str = "",
) -> Response:
    if not link_is_valid(platform.keys, org_id, file_id, expires, signature):
        raise Forbidden("invalid_signature", "This link is not valid, or has expired.")
    if name == "thumbnail":
        return await serve_thumbnail(platform, await platform.collections.get(org_id, file_id))
    file = await platform.files.find(org_id, file_id) or await platform.snapshots.find(
        org_id, file_id
    )
    if file is None or file.name != name or await platform.orgs.find(org_id) is None:
        raise NotFound("file_not_found", "This file has been deleted.")
    headers = {**_CORS, "Content-Type": "application/wacz"}
    pieces = [Span(file.key, 0, file.size)]
    return ranged_response(request, platform.objects, pieces, file.sha256, headers)


@router.options(_PATH)
async def allow_other_origins() -> Response:
    return Response(status_code=204, headers=_CORS)


async def serve_thumbnail(platform: Platform, collection: ItemCollection) -> Response:
    image = await platform.collections.read_thumbnail(collection)
    if image is None or collection.thumbnail is None:
        raise NotFound("thumbnail_not_found", "This collection has no thumbnail.")
    return Response(image, 200, {"X-Content-Type-Options": "nosniff"}, collection.thumbnail.mime)
