"""Finds out whether the bucket still holds a file as it was written, and marks its item if not.

A marked file is looked at again whenever somebody asks for it, and now and then by a task. So the
mark goes by itself once an operator has restored the file.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from uuid import UUID

import structlog

from crawlyard.actions.transactions import Transactions
from crawlyard.archive.untrusted import BadArchive
from crawlyard.clock import after, now
from crawlyard.domain.items.files import Damage, FileStore, Problem, WaczFile, describe_damage
from crawlyard.domain.items.lenders import LenderStore
from crawlyard.domain.items.snapshots import SnapshotStore
from crawlyard.domain.items.store import ItemStore
from crawlyard.domain.tasks.payloads import RecheckFile
from crawlyard.domain.tasks.store import Task, TaskStore
from crawlyard.errors import CrawlyardError, FileDamaged, NotFound, Unavailable
from crawlyard.retrieval.file_bytes import FileBytes
from crawlyard.storage import object_keys
from crawlyard.storage.locations import Location, Storages
from crawlyard.storage.objects import ObjectMissing

CHECKS_AT_ONCE = 16
SMALL_FILE_BYTES = 256 * 2**20
RECHECK_BYTES_PER_SECOND = 20 * 2**20
"""On average, a larger file is read no faster than this to check it, however many ask for it."""
FIRST_RECHECK_SECONDS, MAX_RECHECK_SECONDS = 10, 24 * 3600
log = structlog.get_logger()


@dataclass
class FileDamage:
    _transactions: Transactions
    _files: FileStore
    _items: ItemStore
    _lenders: LenderStore
    _storages: Storages
    _file_bytes: FileBytes
    _snapshots: SnapshotStore
    _tasks: TaskStore

    async def check_file(self, file: WaczFile, *, is_suspect: bool = False) -> None:
        """Raises FileDamaged unless the file is whole.

        Only a file that is marked or suspect is read. Of the others, only the size is checked.
        """
        problem = await self._problem_with_size(file)
        if problem is None and (file.damage or is_suspect):
            if not await self._may_read_again(file):
                if file.damage:
                    raise FileDamaged(describe_damage(file.name, file.damage.problem))
                return
            try:
                problem = None if await self.matches_hash(file) else "changed"
            except ObjectMissing:  # It went just now.
                problem = await self._problem_with_size(file) or "missing"
        if problem:
            raise await self.record_damage(file, problem)
        if file.damage:
            await self._files.set_damage(file, None)
            log.info("a damaged file is whole again", key=file.key)

    async def check_files(self, files: Iterable[WaczFile], *, are_suspect: bool = False) -> None:
        """Marks all that are damaged, and raises the error of the first."""
        places = asyncio.Semaphore(CHECKS_AT_ONCE)
        errors: list[CrawlyardError] = []

        async def check(file: WaczFile) -> None:
            async with places:
                try:
                    await self.check_file(file, is_suspect=are_suspect)
                except CrawlyardError as error:
                    errors.append(error)

        checks = [asyncio.create_task(check(it)) for it in files]
        try:
            await asyncio.gather(*checks)
        finally:
            for task in checks:
                task.cancel()
        if errors:
            raise errors[0]

    @asynccontextmanager
    async def naming_damage(self, file: WaczFile) -> AsyncIterator[None]:
        """Turns a failure to read a file into the error that names its damage, if it has any."""
        try:
            yield
        except ObjectMissing:
            await self.check_file(file)
            message = f"Object storage did not give the file {file.name}; try again."
            raise Unavailable("storage_unavailable", message) from None
        except BadArchive:
            await self.check_file(file, is_suspect=True)
            raise  # It was uploaded like that.

    async def matches_hash(self, file: WaczFile) -> bool:
        digest = hashlib.sha256()
        async with aclosing(self._file_bytes.stream(file, 0, file.size)) as chunks:
            with suppress(BadArchive):  # The map of a thin object is damaged.
                async for chunk in chunks:
                    digest.update(chunk)
        return digest.hexdigest() == file.sha256

    async def record_damage(self, file: WaczFile, problem: Problem) -> CrawlyardError:
        """Marks a file as damaged, and returns the error for whoever asked for it.

        A snapshot or a public copy is dropped instead, because it can be made again.
        """
        message = describe_damage(file.name, problem)
        is_snapshot = file.key.startswith(object_keys.snapshots(file.org_id, file.item_id))
        store = self._snapshots if is_snapshot else self._files
        if await store.find(file.org_id, file.id) is None:
            return NotFound("file_not_found", f"The file {file.name} has been deleted.")
        if is_snapshot:
            await self._snapshots.delete(file.org_id, file.id)
        elif file.public_copy and file.public_copy.location == file.location:
            await self._files.drop_public_copy(file, file.public_copy)
        else:
            await self._transactions.run(lambda: self._mark(file, problem))
            return FileDamaged(message)
        log.error("a derived file was damaged, and is dropped", key=file.key, problem=problem)
        await self._storages.delete(file.location)
        return FileDamaged(f"{message} It is only a copy, and will be made again: start anew.")

    async def recheck_file(self, task: Task[RecheckFile]) -> float | None:
        """Looks at a damaged file again, and says when to look next.

        The wait is as long as the file has been damaged, since each look may read all of it.
        """
        file = await self._files.find(task.org, task.details.id)
        if file is None or file.damage is None:
            return None
        try:
            await self.check_file(file)
        except (FileDamaged, NotFound):
            age = (now() - file.damage.found).total_seconds()
            return min(max(age, FIRST_RECHECK_SECONDS), MAX_RECHECK_SECONDS)
        return None

    async def _problem_with_size(self, file: WaczFile) -> Problem | None:
        problems = await asyncio.gather(
            self._shortfall(file.location, file.object_size),
            *(self._problem_with_lender(file.org_id, it) for it in file.borrows),
        )
        return next(filter(None, problems), None)

    async def _problem_with_lender(self, org_id: UUID, lender_id: UUID) -> Problem | None:
        looked_at: Location | None = None
        problem: Problem | None = "missing"
        # A trim may move it between the reading of its row and the look at its object.
        while problem and (lender := await self._lenders.find(org_id, lender_id)):
            if lender.location == looked_at:
                break
            looked_at, problem = (
                lender.location,
                await self._shortfall(lender.location, lender.size),
            )
        return problem

    async def _shortfall(self, location: Location, expected: int) -> Problem | None:
        size = await self._storages.of(location).size(location.key)
        if size is None:
            return "missing"
        return "cut_short" if size < expected else None

    async def _may_read_again(self, file: WaczFile) -> bool:
        if file.size <= SMALL_FILE_BYTES:
            return True
        return await self._files.claim_check(file, after(-file.size / RECHECK_BYTES_PER_SECOND))

    async def _mark(self, seen: WaczFile, problem: Problem) -> None:
        file = await self._files.find(seen.org_id, seen.id)
        if file is None or (file.damage and file.damage.problem == problem):
            return
        if seen.damage and file.damage is None:
            return  # It was restored while this check read the old bytes.
        lenders = await self._lenders.by_id(file.org_id, file.borrows)
        log.error(
            "a stored file is damaged",
            key=file.key,
            problem=problem,
            sha256=file.stored_sha256 or file.sha256,
            draws_on={it.location.key: it.sha256 for it in lenders},
        )
        await self._files.set_damage(file, Damage(problem=problem))
        await self._items.update(file.org_id, file.item_id, was_damaged=True)
        if file.damage is None:
            await self._tasks.add(file.org_id, RecheckFile(id=file.id), FIRST_RECHECK_SECONDS)
