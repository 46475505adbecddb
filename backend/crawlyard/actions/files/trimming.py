"""Cuts a deleted file's object down to what other files borrow: write, record, and then delete."""

import asyncio
import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.files.lending import Lending
from crawlyard.actions.thread_bridge import ThreadBridge
from crawlyard.actions.transactions import Transactions
from crawlyard.archive.thin import Extent, KeptRanges
from crawlyard.domain.items.files import FileStore, WaczFile
from crawlyard.domain.items.lenders import Lender, LenderStore
from crawlyard.domain.items.shared_parts import SharedPartStore
from crawlyard.domain.tasks.payloads import TrimLender
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import FileDamaged, NotFound
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import ObjectMissing


@dataclass
class Trimming:
    _transactions: Transactions
    _files: FileStore
    _lenders: LenderStore
    _shared_parts: SharedPartStore
    _storages: Storages
    _file_bytes: FileBytes
    _file_damage: FileDamage
    _lending: Lending

    def __post_init__(self) -> None:
        self._turn = asyncio.Lock()

    async def trim_lender(self, task: Task[TrimLender]) -> float | None:
        """Safe to repeat, and to run twice at once: only the trim that began last is recorded."""
        async with self._turn:  # Two trims of one lender would undo each other's work.
            lender = await self._lenders.begin_trim(task.org, task.details.id)
            if lender and lender.state != "freed":
                assert lender.state == "inherited", "only a deleted file is trimmed"
                return await self._keep_what_is_needed(lender, task)
        prefix = object_keys.remnants(task.org, task.details.id)
        await self._storages.abort_uploads(prefix)
        await self._storages.delete_under(prefix)
        await self._shared_parts.delete_of_lenders(task.org, [task.details.id])
        if lender:
            await self._storages.delete(lender.first_location)
            await self._lenders.delete(task.org, lender.id)
        return None

    async def _keep_what_is_needed(self, lender: Lender, task: Task[TrimLender]) -> float | None:
        await self._storages.abort_uploads(object_keys.remnants(lender.org_id, lender.id))
        try:
            trimmed = await self._trim(lender)
        except (FileDamaged, ObjectMissing):
            trimmed = None  # It waits for a repair, unless another trim has only moved the object.
        if trimmed:
            await self._clear_up_after(trimmed)
            return None
        current = await self._lenders.find(lender.org_id, lender.id)
        is_taken_over = current is not None and current.trims > lender.trims
        return None if is_taken_over else task.back_off

    async def _trim(self, lender: Lender) -> Lender | None:
        """Returns the lender as it is afterwards, or None if it has changed meanwhile."""
        needed = KeptRanges([])
        async for file in self._files.borrowers(lender.org_id, lender.id):
            needed = await asyncio.to_thread(self._with_needs_of, file, lender, needed)
        if needed.size == lender.size - lender.table_bytes:
            return lender
        await self._check_for_damage(lender)
        key = f"{object_keys.remnants(lender.org_id, lender.id)}{lender.trims}"
        location, table = (
            Location(self._storages.for_writing(lender.org_id), key),
            needed.to_bytes(),
        )
        bridge = ThreadBridge()

        def chunks() -> Iterator[bytes]:
            extents = (Extent(lender.id, *it) for it in needed)
            for chunk in self._file_bytes.read_extents(lender.org_id, extents):
                bridge.check()
                yield chunk
            yield table

        objects = self._storages.of(location)
        stored = await bridge.run(partial(objects.write, key, chunks(), needed.size))

        async def record() -> Lender | None:
            if trimmed := await self._lenders.record_trim(lender, location, stored, len(table)):
                await self._lending.charge(
                    lender.org_id, trimmed.item_id, stored.size - lender.size
                )
            return trimmed

        if (trimmed := await self._transactions.run(record)) is None:
            await self._storages.delete(location)
        return trimmed

    async def _check_for_damage(self, lender: Lender) -> None:
        """A damaged object can be restored from a backup, but a remnant made from it cannot."""
        digest = hashlib.sha256()
        objects = self._storages.of(lender.location)
        with suppress(ObjectMissing):
            async for chunk in objects.stream(lender.location.key, 0, lender.size):
                digest.update(chunk)
        if digest.hexdigest() != lender.sha256:
            async for file in self._files.borrowers(lender.org_id, lender.id):
                with suppress(NotFound):
                    await self._file_damage.check_file(file, is_suspect=True)

    def _with_needs_of(self, file: WaczFile, lender: Lender, needed: KeptRanges) -> KeptRanges:
        extents = self._file_bytes.extents(file, 0, file.size)
        return KeptRanges(chain(needed, (it[1:] for it in extents if it.lender == lender.id)))

    async def _clear_up_after(self, lender: Lender) -> None:
        """Deletes the objects of earlier trims, and the index rows of what is gone."""
        objects = self._storages.of(lender.location)
        async for keys in objects.keys(object_keys.remnants(lender.org_id, lender.id)):
            earlier = (it for it in keys if int(it.rpartition("/")[2]) < lender.trims)
            await objects.delete([it for it in earlier if it != lender.location.key])
        if lender.location != lender.first_location:
            await self._storages.delete(lender.first_location)
        kept = await asyncio.to_thread(self._file_bytes.kept_by, lender)
        async for places in self._shared_parts.places_in(lender.org_id, lender.id):
            gone = [it.offset for it in places if kept.place_of(it.offset, it.length) is None]
            await self._shared_parts.delete_at(lender.org_id, lender.id, gone)
