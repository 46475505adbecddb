"""Downloads an item as one WACZ, and resumes such a download."""

import re
from typing import Annotated

from fastapi import Query, Request, Response

from crawlyard.actions.actor import Actor
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.items.downloads import DownloadService
from crawlyard.api.access import Viewer
from crawlyard.api.download_names import attachment, item_stem
from crawlyard.api.platform.filters import WITH_DEPENDENCIES
from crawlyard.api.platform.sections import ViewedItem
from crawlyard.api.ranges import Content, digest_in, serve_content
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.downloads import Download
from crawlyard.errors import Conflict

section_router = public_router("items", "/{crawl_id}")
_FROM_THE_MIDDLE = re.compile(r"bytes=\s*0*[1-9]")


@section_router.head("/download", include_in_schema=False)
@section_router.get("/download", response_class=Response, dependencies=[WITH_DEPENDENCIES])
async def download_crawl(
    item: ViewedItem,
    request: Request,
    actor: Viewer,
    streams: Use[CheckedStreams],
    downloads: Use[DownloadService],
    prefer_single: Annotated[bool, Query(alias="preferSingleWACZ")] = False,
) -> Response:
    """Works whenever the crawl has captured a page. Resume with `Range` and `If-Range`."""
    name = f"{item_stem(item)}.wacz"
    return await serve_download(
        streams, downloads, actor, item.id, name, request, prefer_single=prefer_single
    )


async def serve_download(
    streams: CheckedStreams,
    downloads: DownloadService,
    actor: Actor,
    item_id: str,
    name: str,
    request: Request,
    *,
    prefer_single: bool,
) -> Response:
    download = await _being_resumed(downloads, actor, item_id, prefer_single, request)
    # The rest of other bytes would make a corrupt file, so such a client gets it all anew.
    files = await downloads.files_of(download) if download else None
    gone = download is not None and files is None
    if gone and "If-Range" not in request.headers:
        # Such a client may skip what it has and append the rest, or simply ask again.
        raise Conflict(
            "download_expired",
            "The crawl has changed since this download began. Delete the file and start again.",
        )
    if download is None or files is None:
        download, files = await downloads.plan(actor, item_id, prefer_single)
    headers = {"Content-Type": "application/wacz+zip", **attachment(name)}
    if download.partial:
        headers["X-Crawlyard-Partial"] = "true"
    content = Content(download.pieces, files, download.etag)
    return await serve_content(request, streams, content, headers, whole=gone)


async def _being_resumed(
    downloads: DownloadService, actor: Actor, item_id: str, prefer_single: bool, request: Request
) -> Download | None:
    wanted = request.headers.get("Range", "")
    if wanted and (etag := request.headers.get("If-Range")):
        return await downloads.by_etag(actor, item_id, digest_in(etag))
    if _FROM_THE_MIDDLE.match(wanted):  # As curl and wget ask, with no word of which version.
        return await downloads.latest(actor, item_id, prefer_single)
    return None
