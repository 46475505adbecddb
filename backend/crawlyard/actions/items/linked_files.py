"""Finds the file or thumbnail that a signed link is for, while its holder still has access."""

from dataclasses import dataclass
from uuid import UUID

from crawlyard.actions.collections.published import PublishedCollections
from crawlyard.actions.files.links import Holder, check_signature
from crawlyard.actions.items.replay_links import ReplayLinks
from crawlyard.domain.collections.store import CollectionStore
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.errors import NotFound
from crawlyard.keys import Keys


@dataclass(frozen=True)
class FileLink:
    org_id: UUID
    file_id: UUID
    """For a thumbnail, its collection's id."""
    name: str
    holder: Holder

    @property
    def is_thumbnail(self) -> bool:
        visited = self.holder.collection
        return self.file_id == visited if visited else self.name == "thumbnail"


@dataclass(frozen=True)
class LinkedFile:
    file: WaczFile
    may_download: bool
    """If not, its holder may read only as a player does."""


@dataclass
class LinkedFiles:
    _keys: Keys
    _collections: CollectionStore
    _files: FileStore
    _orgs: OrgStore
    _snapshots: SnapshotStore
    _published: PublishedCollections
    _replay_links: ReplayLinks

    def check_signature(self, link: FileLink, expires: int, signature: str) -> None:
        subject = f"{link.org_id}/{link.file_id}"
        check_signature(self._keys, subject, link.holder, expires, signature)

    async def thumbnail(self, link: FileLink) -> tuple[bytes, str]:
        """The image and its media type."""
        if link.holder.collection:
            collection = await self._published.published(link.org_id, link.holder.collection)
        else:
            await self._check_member(link)
            collection = await self._collections.get(link.org_id, link.file_id)
        return await self._published.thumbnail(collection)

    async def file(self, link: FileLink) -> LinkedFile:
        """A visitor gets the file's public copy."""
        if link.holder.collection:
            collection = await self._published.published(link.org_id, link.holder.collection)
            file = await self._published.published_file(collection, link.file_id)
            found = LinkedFile(file, collection.allow_public_download)
        else:
            await self._check_member(link)
            ids = (link.org_id, link.file_id)
            stored = await self._files.find(*ids) or await self._snapshots.find(*ids)
            if stored is None:
                raise _no_such_file()
            found = LinkedFile(stored, may_download=True)
        if found.file.name != link.name:
            raise _no_such_file()
        return found

    async def check_range(self, found: LinkedFile, start: int, stop: int) -> None:
        if not found.may_download:
            await self._published.check_is_for_replay(found.file, start, stop)

    async def recheck(self, link: FileLink, start: int, stop: int) -> None:
        """Raises if the holder of a transfer that is under way has lost access to it."""
        if link.holder.collection:
            await self.check_range(await self.file(link), start, stop)
        else:
            await self._replay_links.check_still_a_member(link.org_id, link.holder)

    async def _check_member(self, link: FileLink) -> None:
        if await self._orgs.find(link.org_id) is None:
            raise _no_such_file()
        await self._replay_links.check_still_a_member(link.org_id, link.holder)


def _no_such_file() -> NotFound:
    return NotFound("file_not_found", "This file has been deleted.")
