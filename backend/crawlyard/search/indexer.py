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
from crawlyard.domain.items.files import FilePart, FileStore, Inventory
from crawlyard.errors import CrawlyardError
from crawlyard.retrieval.texts import PageText
from crawlyard.search.index import IndexFault, OrgIndex
from crawlyard.search.sources import Source, Sources
from crawlyard.storage.mongo import Database, DatabaseError
from crawlyard.storage.objects import ObjectMissing, ObjectStoreError

SURVEY_SECONDS = 60
TURN_SECONDS = 5
"""Organisations take turns, so that a large one keeps no other waiting."""
PARTS_IN_A_TURN = 200
HOPEFUL_ATTEMPTS = 6
log = structlog.get_logger()
_CHANGES = {
    "ns.coll": "files",
    "$or": [
        {"operationType": {"$in": ["insert", "delete"]}},
        {"updateDescription.updatedFields.texts": "ready"},
        {"updateDescription.updatedFields.scans": "ready"},
    ],
}


@dataclass(frozen=True)
class _Failures:
    """How often a part could not be read, and when it is tried again."""

    attempts: int = 0
    retry_at: float = 0


class Indexer:
    """Gives each organisation whose files have changed a turn at the one writing thread."""

    def __init__(
        self,
        folder: Path,
        database: Database,
        files: FileStore,
        file_damage: FileDamage,
        sources: Sources,
    ) -> None:
        self._database = database
        self._files = files
        self._file_damage = file_damage
        self._sources = sources
        self._folder = folder
        self._indexes: dict[UUID, OrgIndex] = {}
        self._inventories: dict[UUID, Inventory] = {}
        self._owners: dict[UUID, UUID] = {}
        """The organisation of each file, which the news of a deletion does not name."""
        self._failures: dict[FilePart, _Failures] = {}
        self._waiting: set[UUID] = set()
        self._turns: asyncio.Queue[UUID] = asyncio.Queue()
        self._stopping = False

    def index_of(self, org_id: UUID) -> OrgIndex:
        if org_id not in self._indexes:
            self._indexes[org_id] = OrgIndex(self._folder / str(org_id))
        return self._indexes[org_id]

    async def parts_of(self, org_id: UUID) -> frozenset[FilePart]:
        """Lists the parts of an organisation's files as they are now, whether indexed or not."""
        known = self._inventories.get(org_id)
        current = self._inventories[org_id] = await self._files.inventory(org_id, known)
        if current is not known:
            self._owners |= {it.file_id: org_id for it in current.parts}
        return current.parts

    def expects(self, part: FilePart) -> bool:
        """Tells whether a part is worth waiting for, which it is not once it has often failed."""
        return self._failures.get(part, _Failures()).attempts < HOPEFUL_ATTEMPTS

    def wake(self, org_id: UUID) -> None:
        if org_id not in self._waiting:
            self._waiting.add(org_id)
            self._turns.put_nowait(org_id)

    async def run(self) -> None:
        """Follows changes and indexes them, until cancelled."""
        try:
            await asyncio.gather(*map(_repeat, (self._watch, self._survey, self._next_turn)))
        finally:
            self._stopping = True

    async def _watch(self) -> None:
        async for _, file_id in self._database.changes(_CHANGES):
            owner = await self._files.owner_in_all_orgs(file_id)
            if owner is None:  # The file was deleted.
                owner = self._owners.pop(file_id, None)
                for kind in ("pages", "documents", "scans"):
                    self._failures.pop(FilePart(file_id, kind), None)
            if owner:
                self.wake(owner)

    async def _survey(self) -> None:
        """Wakes every organisation, in case something happened while nobody watched."""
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
        """Takes one turn at an organisation's index. False if there is more to do."""
        parts = await self.parts_of(org_id)
        if not parts:
            await asyncio.to_thread(index.delete)
            return True
        indexed = await asyncio.to_thread(index.parts)
        now = monotonic()
        due = [it for it in parts - indexed if self._failures.get(it, _Failures()).retry_at <= now]
        if due:
            due = list(set(due) - await self._files.pending_parts(org_id))
        if not (due or indexed - parts):
            return await asyncio.to_thread(index.erase_removed, self._turn())
        batch = await self._sources.of(org_id, set(due[:PARTS_IN_A_TURN]))
        for source in await asyncio.to_thread(self._write, index, indexed - parts, batch):
            attempts = self._failures.get(source.part, _Failures()).attempts + 1
            pause = min(2**attempts, 600)
            self._failures[source.part] = _Failures(attempts, monotonic() + pause)
            self._wake_later(org_id, pause + 0.1)
            if attempts == 1:  # So that the item says why its pages are not found.
                with suppress(CrawlyardError, ObjectMissing, *ObjectStoreError):
                    await self._file_damage.check_file(source.file, is_suspect=True)
        return False

    def _write(
        self, index: OrgIndex, gone: frozenset[FilePart], batch: Sequence[Source]
    ) -> list[Source]:
        """Changes the index, and returns the sources that could not be read. It blocks."""
        failed, go_on = [], self._turn()
        with index.changes() as changes:
            for part in gone:
                changes.remove(part)
            for source in (it for it in batch if it.part not in changes.parts):
                file = source.file
                try:
                    pages = self._until_stopped(source.pages)
                    changes.add(source.part, file.item_id, pages, supersedes=source.is_patch)
                    self._failures.pop(source.part, None)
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
