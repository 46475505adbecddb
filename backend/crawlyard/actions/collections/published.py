"""Decides, anew for each request, which files of a collection a visitor may have."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import monotonic
from typing import NoReturn
from uuid import UUID

from crawlyard.actions.collections.contents import CollectionContents, NamedFiles
from crawlyard.actions.files.damage import FileDamage
from crawlyard.archive.public_copy import RECORD_HEADER_BYTES, record_header
from crawlyard.domain.collections.collection import ItemCollection
from crawlyard.domain.collections.store import CollectionStore, collection_not_found
from crawlyard.domain.items.files import FileStore, PublicCopy, WaczFile
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.orgs.store import OrgStore
from crawlyard.domain.tasks.payloads import CopyForVisitors
from crawlyard.domain.tasks.store import TaskStore
from crawlyard.errors import Forbidden, NotFound, Unavailable
from crawlyard.storage.locations import Storages

WAIT_SECONDS = 20


@dataclass
class PublishedCollections:
    _collections: CollectionStore
    _files: FileStore
    _items: ItemStore
    _storages: Storages
    _orgs: OrgStore
    _tasks: TaskStore
    _contents: CollectionContents
    _file_damage: FileDamage

    async def published(self, org_id: UUID, collection_id: UUID) -> ItemCollection:
        """Gets a published collection. A private one is refused as if it did not exist."""
        collection = await self._collections.get(org_id, collection_id)
        if not collection.is_public or await self._orgs.find(org_id) is None:
            raise collection_not_found()
        return collection

    async def thumbnail(self, collection: ItemCollection) -> tuple[bytes, str]:
        """Returns the image and its media type."""
        image = await self._collections.read_thumbnail(collection)
        if image is None or collection.thumbnail is None:
            raise NotFound("thumbnail_not_found", "This collection has no thumbnail.")
        return image, collection.thumbnail.mime

    async def published_file(self, collection: ItemCollection, file_id: UUID) -> WaczFile:
        """Returns a file's public copy, for as long as its item is in the collection."""
        file = await self._files.find(collection.org_id, file_id)
        item = await self._items.find(collection.org_id, file.item_id) if file else None
        if not (file and file.public_copy and item and collection.id in item.collection_ids):
            raise NotFound("file_not_found", "This file is no longer published.")
        return _as_published(file, file.public_copy)

    async def public_files(self, collection: ItemCollection) -> tuple[NamedFiles, bool]:
        """Waits a while for the public copies, and returns them and whether that is all."""
        give_up = monotonic() + WAIT_SECONDS
        while True:
            files = await self._contents.files_by_name(collection)
            ready = {
                name: _as_published(it, it.public_copy)
                for name, it in files.items()
                if it.public_copy
            }
            if all(it.public_copy or it.damage for it in files.values()) or monotonic() > give_up:
                return ready, len(ready) == len(files)
            await self._tasks.add_once(
                collection.org_id, CopyForVisitors(id=collection.id), collection.id
            )
            await asyncio.sleep(0.2 + len(files) / 1000)
            await self.published(collection.org_id, collection.id)

    async def files_for_replay(self, collection: ItemCollection) -> NamedFiles:
        """Returns the public copies that there are, and refuses if none is ready yet."""
        files, is_all = await self.public_files(collection)
        if not (files or is_all):
            await self._refuse_as_incomplete(collection)
        return files

    async def files_for_download(self, collection: ItemCollection) -> NamedFiles:
        """Returns the public copies, and refuses unless all are ready."""
        files, is_all = await self.public_files(collection)
        if not is_all:
            await self._refuse_as_incomplete(collection)
        return files

    def download_check(
        self, collection: ItemCollection, files: NamedFiles
    ) -> Callable[[], Awaitable[None]]:
        """Gives a function that raises once any part of a download is no longer on offer."""
        checked_version = collection.counted_version

        async def check() -> None:
            nonlocal checked_version
            current = await self.published(collection.org_id, collection.id)
            check_offers_download(current)
            if current.counted_version != checked_version:
                offered = {it.id for it in (await self._contents.files_by_name(current)).values()}
                if any(it.id not in offered for it in files.values()):
                    raise NotFound(
                        "file_not_found", "Part of this download is no longer published."
                    )
                checked_version = current.counted_version

        return check

    async def check_is_for_replay(self, file: WaczFile, start: int, stop: int) -> None:
        """Refuses a range that no player would ask for, where downloads are not offered.

        A player reads the lists and the ZIP's directory as it likes, but records one at a time.
        """
        copy = file.public_copy
        assert copy is not None
        if stop <= copy.records_start or start >= copy.records_stop:
            return
        async with self._file_damage.naming_damage(file):
            stream = self._storages.of(copy.location).stream(
                copy.location.key, start, start + RECORD_HEADER_BYTES
            )
            header = b"".join([it async for it in stream])
        if header != record_header(stop - start):
            message = "This collection is not offered for download. Ask for one record at a time."
            raise Forbidden("not_allowed", message)

    async def _refuse_as_incomplete(self, collection: ItemCollection) -> NoReturn:
        """Says why public copies are lacking: a file is damaged, or they are still being made."""
        files = (await self._contents.files_by_name(collection)).values()
        await self._file_damage.check_files(it for it in files if it.damage and not it.public_copy)
        message = "This collection is still being prepared for visitors. Try again in a minute."
        raise Unavailable("collection_not_ready", message)


def check_offers_download(collection: ItemCollection) -> None:
    if not collection.allow_public_download:
        raise Forbidden("not_allowed", "This collection is not offered for download.")


def _as_published(file: WaczFile, copy: PublicCopy) -> WaczFile:
    own = {name: getattr(copy, name) for name in ("location", "size", "sha256", "crc")}
    return file.model_copy(
        update={**own, "damage": None, "stored_size": None, "map_bytes": 0, "borrows": []}
    )
