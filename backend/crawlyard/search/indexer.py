"""Keeps each organisation's index in step with the `files` collection."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from uuid import UUID

import structlog

from crawlyard.actions.files.damage import FileDamage
from crawlyard.actions.pages.page_texts import PageText, PageTexts
from crawlyard.domain.items.files import FileStore, Inventory, WaczFile, twin
from crawlyard.domain.items.store import ItemStore
from crawlyard.errors import CrawlyardError
from crawlyard.search.index import IndexFault, OrgIndex
from crawlyard.storage.mongo import Database, DatabaseError
from crawlyard.storage.objects import ObjectMissing, ObjectStoreError

SURVEY_SECONDS = 60
TURN_SECONDS = 5
"""Organisations take turns, so that a large one keeps no other waiting."""
FILES_IN_A_TURN = 200
HOPEFUL_ATTEMPTS = 6
log = structlog.get_logger()
_CHANGES = {
    "ns.coll": "files",
    "$or": [
        {"operationType": {"$in": ["insert", "delete"]}},
        {"updateDescription.updatedFields.texts": "ready"},
    ],
}


@dataclass(frozen=True)
class _Setback:
    attempts: int = 0
    retry_at: float = 0


@dataclass(frozen=True)
class _Source:
    """A file's pages, or under its twin's id its documents. They are read when iterated."""

    id: UUID
    file: WaczFile
    pages: Iterable[PageText]
    is_patch: bool


class Indexer:
    def __init__(
        self,
        folder: Path,
        database: Database,
        files: FileStore,
        items: ItemStore,
        file_damage: FileDamage,
        page_texts: PageTexts,
    ) -> None:
        self._database = database
        self._files = files
        self._items = items
        self._file_damage = file_damage
        self._page_texts = page_texts
        self._folder = folder
        self._indexes: dict[UUID, OrgIndex] = {}
        self._inventories: dict[UUID, Inventory] = {}
        self._owners: dict[UUID, UUID] = {}
        """The organisation of each file, which the news of a deletion does not name."""
        self._setbacks: dict[UUID, _Setback] = {}
        self._waiting: set[UUID] = set()
        self._turns: asyncio.Queue[UUID] = asyncio.Queue()
        self._stopping = False

    def index_of(self, org_id: UUID) -> OrgIndex:
        if org_id not in self._indexes:
            self._indexes[org_id] = OrgIndex(self._folder / str(org_id))
        return self._indexes[org_id]

    async def files_of(self, org_id: UUID) -> frozenset[UUID]:
        """As the database has them now, whether indexed or not."""
        known = self._inventories.get(org_id)
        current = self._inventories[org_id] = await self._files.inventory(org_id, known)
        if current is not known:
            self._owners |= dict.fromkeys(current.ids, org_id)
        return current.ids

    def expects(self, file_id: UUID) -> bool:
        """False for a file that has failed so often that nobody should wait for it."""
        return self._setbacks.get(file_id, _Setback()).attempts < HOPEFUL_ATTEMPTS

    def wake(self, org_id: UUID) -> None:
        if org_id not in self._waiting:
            self._waiting.add(org_id)
            self._turns.put_nowait(org_id)

    async def run(self) -> None:
        """Until cancelled."""
        try:
            await asyncio.gather(*map(_repeat, (self._watch, self._survey, self._next_turn)))
        finally:
            self._stopping = True

    async def _watch(self) -> None:
        async for _, file_id in self._database.changes(_CHANGES):
            owner = await self._files.owner_in_all_orgs(file_id)
            for gone in () if owner else (file_id, twin(file_id)):
                self._setbacks.pop(gone, None)
                owner = self._owners.pop(gone, owner)
            if owner:
                self.wake(owner)

    async def _survey(self) -> None:
        """For what happened while nobody watched."""
        for org_id in await self._files.owners_in_all_orgs():
            self.wake(org_id)
        for folder in self._folder.glob("*-*"):
            with suppress(ValueError):
                self.wake(UUID(folder.name))
        await asyncio.sleep(SURVEY_SECONDS)

    async def _next_turn(self) -> None:
        org_id = await self._turns.get()
        self._waiting.remove(org_id)
        index = self.index_of(org_id)
        try:
            if not await self._catch_up(org_id, index):
                self.wake(org_id)
        except (IndexFault, DatabaseError, OSError) as error:
            log.warning("indexing will be tried again", org=str(org_id), error=repr(error))
            self._wake_later(org_id, TURN_SECONDS)
        await asyncio.to_thread(index.close_if_idle)

    async def _catch_up(self, org_id: UUID, index: OrgIndex) -> bool:
        """False if there is more to do."""
        files = await self.files_of(org_id)
        if not files:
            await asyncio.to_thread(index.delete)
            return True
        indexed = await asyncio.to_thread(index.files)
        now = monotonic()
        due = [it for it in files - indexed if self._setbacks.get(it, _Setback()).retry_at <= now]
        if due:
            due = list(set(due) - await self._files.pending_twins(org_id))
        if not (due or indexed - files):
            return await asyncio.to_thread(index.erase_removed, self._turn())
        batch = await self._sources(org_id, set(due[:FILES_IN_A_TURN]))
        for source in await asyncio.to_thread(self._write, index, indexed - files, batch):
            attempts = self._setbacks.get(source.id, _Setback()).attempts + 1
            pause = min(2**attempts, 600)
            self._setbacks[source.id] = _Setback(attempts, monotonic() + pause)
            self._wake_later(org_id, pause + 0.1)
            if attempts == 1:  # So that the item says why its pages are not found.
                with suppress(CrawlyardError, ObjectMissing, *ObjectStoreError):
                    await self._file_damage.check_file(source.file, is_suspect=True)
        return False

    async def _sources(self, org_id: UUID, ids: set[UUID]) -> list[_Source]:
        loop = asyncio.get_running_loop()
        files = await self._files.by_id(org_id, ids | set(map(twin, ids)))
        items = await self._items.by_id(org_id, {it.item_id for it in files})
        types = {it.id: it.type for it in items.values()}

        def is_patch(file: WaczFile) -> bool:
            return types.get(file.item_id) == "crawl" and file.run_id != file.item_id

        # A patch's pages take the place of earlier ones, so its item's files go in in order.
        patched = {it.item_id for it in files if is_patch(it)}
        in_order = await self._files.of_items(org_id, patched)
        files = [it for it in files if it.item_id not in patched] + in_order
        pages = [
            _Source(
                it.id,
                it,
                () if types.get(it.item_id) == "qa" else self._page_texts.page_texts(it),
                is_patch(it),
            )
            for it in files
            if it.id in ids or it.item_id in patched
        ]
        texts = [
            _Source(twin(it.id), it, self._page_texts.document_texts(it, loop), is_patch(it))
            for it in files
            if twin(it.id) in ids
        ]
        return pages + texts

    def _write(
        self, index: OrgIndex, gone: frozenset[UUID], batch: Sequence[_Source]
    ) -> list[_Source]:
        """Blocks. Returns those that could not be read."""
        failed, go_on = [], self._turn()
        with index.changes() as changes:
            for file_id in gone:
                changes.remove_file(file_id)
            for source in (it for it in batch if it.id not in changes.files):
                file = source.file
                try:
                    pages = self._until_stopped(source.pages)
                    changes.add_file(source.id, file.item_id, pages, supersedes=source.is_patch)
                    self._setbacks.pop(source.id, None)
                except Exception as error:  # One bad archive must not hold up the others.
                    failed.append(source)
                    if not (self._stopping or isinstance(error, ObjectMissing)):
                        log.warning("a file was not indexed", key=file.key, error=repr(error))
                if not go_on():
                    break
        return failed

    def _until_stopped(self, pages: Iterable[PageText]) -> Iterator[PageText]:
        for page in pages:
            if self._stopping:
                raise InterruptedError
            yield page

    def _turn(self) -> Callable[[], bool]:
        end = monotonic() + TURN_SECONDS
        return lambda: monotonic() < end and not self._stopping

    def _wake_later(self, org_id: UUID, seconds: float) -> None:
        asyncio.get_running_loop().call_later(seconds, self.wake, org_id)


async def _repeat(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await step()
        except Exception as error:
            surprise = not isinstance(error, DatabaseError)
            log.warning("will try again", step=step.__name__, error=repr(error), exc_info=surprise)
            await asyncio.sleep(1)
