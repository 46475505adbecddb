"""Signed links to an archive's list of WACZs, for a player that must never see a login."""

from typing import Literal
from urllib.parse import quote, urlencode
from uuid import UUID

from crawlyard.actions.collections.collection_files import files_by_name, links_to
from crawlyard.actions.collections.published import published, published_files, still_being_prepared
from crawlyard.actions.items.file_links import FileOut, file_out
from crawlyard.actions.platform import Platform
from crawlyard.clock import after, now
from crawlyard.errors import Forbidden, NotFound
from crawlyard.protocol.wire import WireModel

ArchiveKind = Literal["items", "collections", "published"]


class Manifest(WireModel):
    resources: list[FileOut]


def manifest_path(
    platform: Platform, org_id: UUID, kind: ArchiveKind, name: str, snapshot: UUID | None = None
) -> str:
    expires = int(after(platform.settings.file_url_lifetime_seconds).timestamp())
    signature = platform.keys.sign("replay-link", f"{org_id}/{kind}/{name}/{snapshot}/{expires}")
    query = {"snapshot": snapshot} if snapshot else {}
    signed = urlencode({**query, "expires": expires, "signature": signature})
    return f"/data/{org_id}/{kind}/{quote(name)}/replay.json?{signed}"


async def read_manifest(
    platform: Platform,
    org_id: UUID,
    kind: ArchiveKind,
    name: str,
    snapshot_id: UUID | None,
    expires: int,
    signature: str,
) -> Manifest:
    link = f"{org_id}/{kind}/{name}/{snapshot_id}/{expires}"
    if not platform.keys.verify("replay-link", link, signature) or now().timestamp() > expires:
        raise Forbidden("invalid_signature", "This link is not valid, or has expired.")
    if kind == "published":
        collection = await published(platform, org_id, UUID(name))
        copies, is_all = await published_files(platform, collection)
        if not (copies or is_all):
            raise still_being_prepared()
        return Manifest(resources=links_to(platform, copies, collection.id))
    if kind == "collections":
        collection = await platform.collections.get(org_id, UUID(name))
        return Manifest(resources=links_to(platform, await files_by_name(platform, collection)))
    files = await platform.files.of_item(org_id, name)
    # A snapshot that has gone was overtaken by the sealed files, or by later snapshots.
    if snapshot_id and (snapshot := await platform.snapshots.find(org_id, snapshot_id)):
        files = [*(it for it in files if it.last_sequence < snapshot.first_sequence), snapshot]
    if not files:
        raise NotFound("file_not_found", "This archive has been deleted.")
    return Manifest(resources=[file_out(platform, it) for it in files])
