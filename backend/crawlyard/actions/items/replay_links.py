"""Signed links to an archive's list of WACZs, for a player that must never see a login."""

from typing import Literal
from urllib.parse import quote
from uuid import UUID

from crawlyard.actions.accounts.delegation import role_in
from crawlyard.actions.collections.collection_files import files_by_name, links_to
from crawlyard.actions.collections.published import published, published_files, refuse_as_incomplete
from crawlyard.actions.items.file_links import (
    FileOut,
    Holder,
    check_signature,
    file_out,
    signed_query,
)
from crawlyard.actions.platform import Platform
from crawlyard.errors import Forbidden, NotFound
from crawlyard.protocol.wire import WireModel

ArchiveKind = Literal["items", "collections", "published"]


class Manifest(WireModel):
    resources: list[FileOut]


def manifest_path(
    platform: Platform,
    org_id: UUID,
    kind: ArchiveKind,
    name: str,
    holder: Holder,
    snapshot: UUID | None = None,
) -> str:
    query, _ = signed_query(platform, f"{org_id}/{kind}/{name}/{snapshot}", holder)
    pinned = f"snapshot={snapshot}&" if snapshot else ""
    return f"/data/{org_id}/{kind}/{quote(name)}/replay.json?{pinned}{query}"


async def check_still_a_member(platform: Platform, org_id: UUID, holder: Holder) -> None:
    if holder.member and await role_in(platform, org_id, holder.member) is None:
        raise Forbidden("access_ended", "Whoever was given this link no longer has access.")


async def read_manifest(
    platform: Platform,
    org_id: UUID,
    kind: ArchiveKind,
    name: str,
    snapshot_id: UUID | None,
    holder: Holder,
    expires: int,
    signature: str,
) -> Manifest:
    """The links in it are for the same holder."""
    subject = f"{org_id}/{kind}/{name}/{snapshot_id}"
    check_signature(platform.keys, subject, holder, expires, signature)
    await check_still_a_member(platform, org_id, holder)
    if kind == "published":
        collection = await published(platform, org_id, UUID(name))
        copies, is_all = await published_files(platform, collection)
        if not (copies or is_all):
            await refuse_as_incomplete(platform, collection)
        return Manifest(resources=links_to(platform, copies, holder))
    if kind == "collections":
        collection = await platform.collections.get(org_id, UUID(name))
        named = await files_by_name(platform, collection)
        return Manifest(resources=links_to(platform, named, holder))
    files = await platform.files.of_item(org_id, name)
    # A snapshot that has gone was overtaken by the sealed files, or by later snapshots.
    if snapshot_id and (snapshot := await platform.snapshots.find(org_id, snapshot_id)):
        files = [*(it for it in files if it.last_sequence < snapshot.first_sequence), snapshot]
    if not files:
        raise NotFound("file_not_found", "This archive has been deleted.")
    return Manifest(resources=[file_out(platform, it, holder) for it in files])
