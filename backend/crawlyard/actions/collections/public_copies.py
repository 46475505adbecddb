"""Makes the copies of a published collection's files that its visitors get."""

import random
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from crawlyard.actions.collections.contents import CollectionContents
from crawlyard.actions.collections.published import PublishedCollections
from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.files.sandbox import archive_sandbox
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.archive.public_copy import RecordsPlace, public_copy
from crawlyard.content.blocking_sandbox import BlockingSandbox
from crawlyard.domain.items.files import FileStore, PublicCopy, WaczFile
from crawlyard.domain.tasks.payloads import CopyForVisitors
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import FileDamaged, NotFound
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.settings import Settings
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Location, Storages

FILES_PER_STEP = 10
"""After so many, other collections have their turn."""


@dataclass
class PublicCopies:
    _settings: Settings
    _files: FileStore
    _storages: Storages
    _file_bytes: FileBytes
    _collection_contents: CollectionContents
    _file_damage: FileDamage
    _published_collections: PublishedCollections

    async def copy_for_visitors(self, task: Task[CopyForVisitors]) -> float | None:
        try:
            collection = await self._published_collections.published(task.org, task.details.id)
        except NotFound:
            return None
        files = await self._collection_contents.files_by_name(collection)
        waiting = [it for it in files.values() if not (it.public_copy or it.damage)]
        random.shuffle(waiting)  # So that a file that cannot be read holds up no other for good.
        # The files may be uploads, which are read only within limits.
        with closing(archive_sandbox()) as sandbox:
            for file in waiting[:FILES_PER_STEP]:
                await self._copy(file, sandbox)
        return 0 if waiting else None

    async def _copy(self, file: WaczFile, sandbox: BlockingSandbox) -> None:
        key = object_keys.public_copies(file.org_id, file.item_id, file.run_id) + uuid4().hex
        location = Location(self._storages.for_writing(file.org_id), key)
        copying = partial(public_copy, file.created, self._settings.scratch_dir)
        places: list[RecordsPlace] = []

        def chunks() -> Iterator[bytes]:
            with self._file_bytes.open(file) as original:
                for piece in sandbox.stream(copying, original):
                    if isinstance(piece, RecordsPlace):
                        places.append(piece)
                    else:
                        yield piece

        try:
            async with self._file_damage.naming_damage(file):
                # A copy of wrong bytes would have a hash of its own, and pass for whole.
                await self._file_damage.check_file(file, is_suspect=True)
                fixity = await ThreadBridge().run(
                    lambda: self._storages.of(location).write(key, chunks(), file.size),
                    sandbox.interrupt,
                )
        except (FileDamaged, NotFound):
            sandbox.close()  # Its child may still be in the middle of the file.
            return
        [place] = places
        copy = PublicCopy(
            location=location, **vars(fixity), records_start=place.start, records_stop=place.stop
        )
        if not await self._files.keep_public_copy(file, copy):
            await self._storages.delete(location)
