"""Signs and serves links to an archive's list of WACZs, for a player that must see no login."""

from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote
from uuid import UUID

from crawlyard.actions.collections.contents import CollectionContents, NamedFiles
from crawlyard.actions.collections.published import PublishedCollections
from crawlyard.actions.files.links import FileLinks, FileOut, Holder, check_signature
from crawlyard.actions.roles import Roles
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.errors import Forbidden, NotFound
from crawlyard.keys import Keys
from crawlyard.protocol.wire import WireModel

ArchiveKind = Literal["items", "collections", "published"]


class Manifest(WireModel):
    resources: list[FileOut]


@dataclass
class ReplayLinks:
    _keys: Keys
    _collections: CollectionStore
    _files: FileStore
    _snapshots: SnapshotStore
    _collection_contents: CollectionContents
    _file_links: FileLinks
    _published_collections: PublishedCollections
    _roles: Roles

    def manifest_path(
        self,
        org_id: UUID,
        kind: ArchiveKind,
        name: str,
        holder: Holder,
        snapshot: UUID | None = None,
    ) -> str:
        query, _ = self._file_links.signed_query(f"{org_id}/{kind}/{name}/{snapshot}", holder)
        pinned = f"snapshot={snapshot}&" if snapshot else ""
        return f"/data/{org_id}/{kind}/{quote(name)}/replay.json?{pinned}{query}"

    async def check_still_a_member(self, org_id: UUID, holder: Holder) -> None:
        if holder.member and await self._roles.role_in(org_id, holder.member) is None:
            raise Forbidden("access_ended", "Whoever was given this link no longer has access.")

    async def read_manifest(
        self,
        org_id: UUID,
        kind: ArchiveKind,
        name: str,
        snapshot_id: UUID | None,
        holder: Holder,
        expires: int,
        signature: str,
    ) -> Manifest:
        """Lists the files of a signed link's archive, with links for the same holder."""
        subject = f"{org_id}/{kind}/{name}/{snapshot_id}"
        check_signature(self._keys, subject, holder, expires, signature)
        await self.check_still_a_member(org_id, holder)
        if kind == "published":
            collection = await self._published_collections.published(org_id, UUID(name))
            copies = await self._published_collections.files_for_replay(collection)
            return self._manifest(copies, holder)
        if kind == "collections":
            collection = await self._collections.get(org_id, UUID(name))
            named = await self._collection_contents.files_by_name(collection)
            return self._manifest(named, holder)
        files = await self._files.of_item(org_id, name)
        # A snapshot that has gone was overtaken by the sealed files, or by later snapshots.
        if snapshot_id and (snapshot := await self._snapshots.find(org_id, snapshot_id)):
            files = [*(it for it in files if it.last_sequence < snapshot.first_sequence), snapshot]
        if not files:
            raise NotFound("file_not_found", "This archive has been deleted.")
        return self._manifest({it.name: it for it in files}, holder)

    def _manifest(self, files: NamedFiles, holder: Holder) -> Manifest:
        links = self._collection_contents.links_to(files, holder)
        for link in links:
            # Of all that a list could say about a file, ReplayWeb.page keeps only this field.
            link.crawl_id = files[link.name].player_label
        return Manifest(resources=links)
