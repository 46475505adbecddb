"""Signed URLs for WACZ files and thumbnails, which a browser can read without a login."""

from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response

from crawlyard.actions.collections.published import (
    check_is_for_replay,
    published,
    published_file,
)
from crawlyard.actions.items.file_links import Holder, check_signature
from crawlyard.actions.items.replay_links import check_still_a_member
from crawlyard.actions.platform import Platform
from crawlyard.api.access import ThePlatform
from crawlyard.api.lasting_calls import AccessWatch
from crawlyard.api.ranges import Content, ranged_response, wanted_range
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.items.files import WaczFile
from crawlyard.errors import NotFound

NOT_CACHED = {"Cache-Control": "no-store"}
"""A cache would go on giving out what has been withdrawn."""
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
    holder: Annotated[Holder, Depends()],
    expires: int = 0,
    signature: str = "",
) -> Response:
    check_signature(platform.keys, f"{org_id}/{file_id}", holder, expires, signature)
    if holder.collection:
        return await _read_as_visitor(platform, org_id, holder.collection, file_id, name, request)
    if await platform.orgs.find(org_id) is None:
        raise _no_such_file()
    request.state.recheck = partial(check_still_a_member, platform, org_id, holder)
    await request.state.recheck()
    if name == "thumbnail":
        return await serve_thumbnail(platform, await platform.collections.get(org_id, file_id))
    file = await platform.files.find(org_id, file_id) or await platform.snapshots.find(
        org_id, file_id
    )
    if file is None:
        raise _no_such_file()
    return await _serve(platform, file, name, request, may_download=True)


async def _read_as_visitor(
    platform: Platform,
    org_id: UUID,
    collection_id: UUID,
    file_id: UUID,
    name: str,
    request: Request,
) -> Response:
    if file_id == collection_id:
        return await serve_thumbnail(platform, await published(platform, org_id, collection_id))

    async def allowed_file() -> tuple[WaczFile, bool]:
        collection = await published(platform, org_id, collection_id)
        file = await published_file(platform, collection, file_id)
        if request.method == "GET" and not collection.allow_public_download:
            start, stop = wanted_range(request, Content.of_file(file)) or (0, file.size)
            await check_is_for_replay(platform, file, start, stop)
        return file, collection.allow_public_download

    request.state.recheck = allowed_file
    file, may_download = await allowed_file()
    return await _serve(platform, file, name, request, may_download=may_download)


async def _serve(
    platform: Platform, file: WaczFile, name: str, request: Request, *, may_download: bool
) -> Response:
    if file.name != name:
        raise _no_such_file()
    headers = {**_CORS, **NOT_CACHED, "Content-Type": "application/wacz"}
    content = Content.of_file(file)
    response = await ranged_response(request, platform, content, headers, may_resume=may_download)
    return AccessWatch(request).guard(response)


def _no_such_file() -> NotFound:
    return NotFound("file_not_found", "This file has been deleted.")


@router.options(_PATH)
async def allow_other_origins() -> Response:
    return Response(status_code=204, headers=_CORS)


async def serve_thumbnail(platform: Platform, collection: ItemCollection) -> Response:
    image = await platform.collections.read_thumbnail(collection)
    if image is None or collection.thumbnail is None:
        raise NotFound("thumbnail_not_found", "This collection has no thumbnail.")
    headers = {**NOT_CACHED, "X-Content-Type-Options": "nosniff"}
    return Response(image, 200, headers, collection.thumbnail.mime)
