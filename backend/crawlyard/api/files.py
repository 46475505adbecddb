"""Signed URLs for WACZ files and thumbnails, which a browser can read without a login."""

from functools import partial
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response

from crawlyard.actions.collections.published import PublishedCollections
from crawlyard.actions.files.checked_stream import CheckedStreams
from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.files.links import Holder, check_signature
from crawlyard.actions.items.replay_links import ReplayLinks
from crawlyard.api.lasting_calls import AccessWatch
from crawlyard.api.ranges import Content, ranged_response, wanted_range
from crawlyard.api.services import Use
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import NotFound
from crawlyard.keys import Keys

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
    keys: Use[Keys],
    collection_store: Use[CollectionStore],
    file_store: Use[FileStore],
    org_store: Use[OrgStore],
    snapshot_store: Use[SnapshotStore],
    checked_streams: Use[CheckedStreams],
    file_damage: Use[FileDamage],
    published_collections: Use[PublishedCollections],
    replay_links: Use[ReplayLinks],
    holder: Annotated[Holder, Depends()],
    expires: int = 0,
    signature: str = "",
) -> Response:
    check_signature(keys, f"{org_id}/{file_id}", holder, expires, signature)
    if holder.collection:
        return await _read_as_visitor(
            collection_store,
            checked_streams,
            file_damage,
            published_collections,
            org_id,
            holder.collection,
            file_id,
            name,
            request,
        )
    if await org_store.find(org_id) is None:
        raise _no_such_file()
    request.state.recheck = partial(replay_links.check_still_a_member, org_id, holder)
    await request.state.recheck()
    if name == "thumbnail":
        return await serve_thumbnail(collection_store, await collection_store.get(org_id, file_id))
    file = await file_store.find(org_id, file_id) or await snapshot_store.find(org_id, file_id)
    if file is None:
        raise _no_such_file()
    return await _serve(checked_streams, file_damage, file, name, request, may_download=True)


async def _read_as_visitor(
    collection_store: CollectionStore,
    checked_streams: CheckedStreams,
    file_damage: FileDamage,
    published_collections: PublishedCollections,
    org_id: UUID,
    collection_id: UUID,
    file_id: UUID,
    name: str,
    request: Request,
) -> Response:
    if file_id == collection_id:
        return await serve_thumbnail(
            collection_store, await published_collections.published(org_id, collection_id)
        )

    async def allowed_file() -> tuple[WaczFile, bool]:
        collection = await published_collections.published(org_id, collection_id)
        file = await published_collections.published_file(collection, file_id)
        if request.method == "GET" and not collection.allow_public_download:
            start, stop = wanted_range(request, Content.of_file(file)) or (0, file.size)
            await published_collections.check_is_for_replay(file, start, stop)
        return file, collection.allow_public_download

    request.state.recheck = allowed_file
    file, may_download = await allowed_file()
    return await _serve(
        checked_streams, file_damage, file, name, request, may_download=may_download
    )


async def _serve(
    checked_streams: CheckedStreams,
    file_damage: FileDamage,
    file: WaczFile,
    name: str,
    request: Request,
    *,
    may_download: bool,
) -> Response:
    if file.name != name:
        raise _no_such_file()
    headers = {**_CORS, **NOT_CACHED, "Content-Type": "application/wacz"}
    content = Content.of_file(file)
    response = await ranged_response(
        request, checked_streams, file_damage, content, headers, may_resume=may_download
    )
    return AccessWatch(request).guard(response)


def _no_such_file() -> NotFound:
    return NotFound("file_not_found", "This file has been deleted.")


@router.options(_PATH)
async def allow_other_origins() -> Response:
    return Response(status_code=204, headers=_CORS)


async def serve_thumbnail(
    collection_store: CollectionStore, collection: ItemCollection
) -> Response:
    image = await collection_store.read_thumbnail(collection)
    if image is None or collection.thumbnail is None:
        raise NotFound("thumbnail_not_found", "This collection has no thumbnail.")
    headers = {**NOT_CACHED, "X-Content-Type-Options": "nosniff"}
    return Response(image, 200, headers, collection.thumbnail.mime)
