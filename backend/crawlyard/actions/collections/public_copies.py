"""Makes the copies of a published collection's files that its visitors get."""

import random
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from uuid import uuid4

from crawlyard.actions.bridge import Bridge
from crawlyard.actions.collections.collection_files import files_by_name
from crawlyard.actions.collections.published import published
from crawlyard.actions.items.damage import check_file, naming_damage
from crawlyard.actions.platform import Platform
from crawlyard.actions.uploads.unpack_upload import CPU_SECONDS, MEMORY_BYTES
from crawlyard.archive.public_copy import RecordsPlace, public_copy
from crawlyard.content.blocking_sandbox import BlockingSandbox
from crawlyard.domain.items.files import PublicCopy, WaczFile
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import FileDamaged, NotFound
from crawlyard.storage import object_keys

FILES_PER_STEP = 10
"""After so many, other collections have their turn."""


async def copy_for_visitors(platform: Platform, task: Task) -> float | None:
    try:
        collection = await published(platform, task.org, task.details["id"])
    except NotFound:
        return None
    files = await files_by_name(platform, collection)
    waiting = [it for it in files.values() if not (it.public_copy or it.damage)]
    random.shuffle(waiting)  # So that a file that cannot be read holds up no other for good.
    # The files may be uploads, which are read only within limits.
    with closing(BlockingSandbox(CPU_SECONDS, MEMORY_BYTES)) as sandbox:
        for file in waiting[:FILES_PER_STEP]:
            await _copy(platform, file, sandbox)
    return 0 if waiting else None


async def _copy(platform: Platform, file: WaczFile, sandbox: BlockingSandbox) -> None:
    key = object_keys.public_copies(file.org_id, file.item_id, file.run_id) + uuid4().hex
    copying = partial(public_copy, file.created, platform.settings.scratch_dir)
    places: list[RecordsPlace] = []

    def chunks() -> Iterator[bytes]:
        with platform.objects.open(file.key, file.size) as original:
            for piece in sandbox.stream(copying, original):
                if isinstance(piece, RecordsPlace):
                    places.append(piece)
                else:
                    yield piece

    try:
        async with naming_damage(platform, file):
            # A copy of wrong bytes would have a hash of its own, and pass for whole.
            await check_file(platform, file, is_suspect=True)
            fixity = await Bridge().run(
                lambda: platform.objects.write(key, chunks(), file.size), sandbox.interrupt
            )
    except (FileDamaged, NotFound):
        sandbox.close()  # Its child may still be in the middle of the file.
        return
    [place] = places
    copy = PublicCopy(key=key, **vars(fixity), records_start=place.start, records_stop=place.stop)
    if not await platform.files.keep_public_copy(file, copy):
        await platform.objects.delete([key])
