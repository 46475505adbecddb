"""Signed URLs for WACZ files and thumbnails, which a browser can read without a login."""

from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response

from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.links import Holder
from crawlyard.actions.items.linked_files import FileLink, LinkedFiles
from crawlyard.api.lasting_calls import AccessWatch
from crawlyard.api.ranges import Content, serve_content, wanted_range
from crawlyard.api.services import Use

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
    linked_files: Use[LinkedFiles],
    streams: Use[CheckedStreams],
    holder: Annotated[Holder, Depends()],
    expires: int = 0,
    signature: str = "",
) -> Response:
    link = FileLink(org_id, file_id, name, holder)
    linked_files.check_signature(link, expires, signature)
    if link.is_thumbnail:
        return serve_thumbnail(*await linked_files.thumbnail(link))
    found = await linked_files.file(link)
    content = Content.of_file(found.file)
    if request.method == "GET":
        start, stop = wanted_range(request, content) or (0, content.size)
        await linked_files.check_range(found, start, stop)
        request.state.recheck = partial(linked_files.recheck, link, start, stop)
    headers = {**_CORS, **NOT_CACHED, "Content-Type": "application/wacz"}
    response = await serve_content(
        request, streams, content, headers, may_resume=found.may_download
    )
    return AccessWatch(request).guard(response)


@router.options(_PATH)
async def allow_other_origins() -> Response:
    return Response(status_code=204, headers=_CORS)


def serve_thumbnail(image: bytes, media_type: str) -> Response:
    return Response(image, 200, {**NOT_CACHED, "X-Content-Type-Options": "nosniff"}, media_type)
