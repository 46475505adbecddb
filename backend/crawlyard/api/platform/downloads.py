import re
from typing import Annotated

from fastapi import Query, Request, Response

from crawlyard.actions.actor import Actor
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.items.downloads import DownloadService
from crawlyard.api.access import Viewer
from crawlyard.api.platform.sections import ViewedItem
from crawlyard.api.ranges import Content, attachment, digest_in, ranged_response
from crawlyard.api.routing import public_router
from crawlyard.api.services import Use
from crawlyard.domain.items.downloads import Download, DownloadStore
from crawlyard.errors import Conflict

section_router = public_router("items", "/{crawl_id}")
_FROM_THE_MIDDLE = re.compile(r"bytes=\s*0*[1-9]")


@section_router.head("/download", include_in_schema=False)
@section_router.get("/download", response_class=Response)
async def download_crawl(
    item: ViewedItem,
    request: Request,
    actor: Viewer,
    download_store: Use[DownloadStore],
    checked_streams: Use[CheckedStreams],
    download_service: Use[DownloadService],
    file_damage: Use[FileDamage],
    prefer_single: Annotated[bool, Query(alias="preferSingleWACZ")] = False,
) -> Response:
    """Works whenever the crawl has captured a page. Resume with `Range` and `If-Range`."""
    return await serve_download(
        download_store,
        checked_streams,
        download_service,
        file_damage,
        actor,
        item.id,
        f"{item.id}.wacz",
        request,
        prefer_single=prefer_single,
    )


async def serve_download(
    download_store: DownloadStore,
    checked_streams: CheckedStreams,
    download_service: DownloadService,
    file_damage: FileDamage,
    actor: Actor,
    item_id: str,
    name: str,
    request: Request,
    *,
    prefer_single: bool,
) -> Response:
    download = await _being_resumed(download_store, actor, item_id, prefer_single, request)
    # The rest of other bytes would make a corrupt file, so such a client gets it all anew.
    files = await download_service.files_of(download) if download else None
    gone = download is not None and files is None
    if gone and "If-Range" not in request.headers:
        # Such a client may skip what it has and append the rest, or simply ask again.
        raise Conflict(
            "download_expired",
            "The crawl has changed since this download began. Delete the file and start again.",
        )
    if download is None or files is None:
        download, files = await download_service.plan_download(
            actor.org, item_id, actor.user_id, prefer_single
        )
    headers = {"Content-Type": "application/wacz+zip", **attachment(name)}
    if download.partial:
        headers["X-Crawlyard-Partial"] = "true"
    content = Content(download.pieces, files, download.etag)
    return await ranged_response(
        request, checked_streams, file_damage, content, headers, whole=gone
    )


async def _being_resumed(
    download_store: DownloadStore, actor: Actor, item_id: str, prefer_single: bool, request: Request
) -> Download | None:
    wanted = request.headers.get("Range", "")
    if wanted and (etag := request.headers.get("If-Range")):
        return await download_store.by_etag(actor.org_id, item_id, digest_in(etag))
    if _FROM_THE_MIDDLE.match(wanted):  # As curl and wget ask, with no word of which version.
        return await download_store.latest(actor.org_id, item_id, actor.user_id, prefer_single)
    return None
