"""Finds out whether the bucket still holds a file as it was written, and marks its item if not.

A marked file is looked at again whenever somebody asks for it, and now and then by a task. So the
mark goes by itself once an operator has restored the file.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager

import structlog

from crawlyard.actions.platform import Platform
from crawlyard.archive.untrusted import BadArchive
from crawlyard.clock import after, now
from crawlyard.domain.items.files import Damage, Problem, WaczFile, describe_damage
from crawlyard.domain.tasks.store import Task
from crawlyard.errors import CrawlyardError, FileDamaged, NotFound, Unavailable
from crawlyard.storage import object_keys
from crawlyard.storage.objects import ObjectMissing

CHECKS_AT_ONCE = 16
SMALL_FILE_BYTES = 256 * 2**20
RECHECK_BYTES_PER_SECOND = 20 * 2**20
"""On average, a larger file is read no faster than this to check it, however many ask for it."""
FIRST_RECHECK_SECONDS, MAX_RECHECK_SECONDS = 10, 24 * 3600
log = structlog.get_logger()


async def check_file(platform: Platform, file: WaczFile, *, is_suspect: bool = False) -> None:
    """Raises FileDamaged. Only a marked or suspect file is read; of others, the size must do."""
    problem = await _problem_with_size(platform, file)
    if problem is None and (file.damage or is_suspect):
        if not await _may_read_again(platform, file):
            if file.damage:
                raise FileDamaged(describe_damage(file.name, file.damage.problem))
            return
        try:
            problem = None if await matches_hash(platform, file) else "changed"
        except ObjectMissing:  # It went just now.
            problem = await _problem_with_size(platform, file) or "missing"
    if problem:
        raise await record_damage(platform, file, problem)
    if file.damage:
        await platform.files.set_damage(file, None)
        log.info("a damaged file is whole again", key=file.key)


async def check_files(
    platform: Platform, files: Iterable[WaczFile], *, are_suspect: bool = False
) -> None:
    """Marks all that are damaged, and raises the error of the first."""
    places = asyncio.Semaphore(CHECKS_AT_ONCE)
    errors: list[CrawlyardError] = []

    async def check(file: WaczFile) -> None:
        async with places:
            try:
                await check_file(platform, file, is_suspect=are_suspect)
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
async def naming_damage(platform: Platform, file: WaczFile) -> AsyncIterator[None]:
    """Put around the reading of a file. If the bucket is to blame for a failure, it raises that."""
    try:
        yield
    except ObjectMissing:
        await check_file(platform, file)
        message = f"Object storage did not give the file {file.name}; try again."
        raise Unavailable("storage_unavailable", message) from None
    except BadArchive:
        await check_file(platform, file, is_suspect=True)
        raise  # It was uploaded like that.


async def matches_hash(platform: Platform, file: WaczFile) -> bool:
    digest = hashlib.sha256()
    async with aclosing(platform.objects.stream(file.key, 0, file.size)) as chunks:
        async for chunk in chunks:
            digest.update(chunk)
    return digest.hexdigest() == file.sha256


async def record_damage(platform: Platform, file: WaczFile, problem: Problem) -> CrawlyardError:
    """Returns the error for whoever asked. What was derived from other data is simply dropped."""
    message = describe_damage(file.name, problem)
    is_snapshot = file.key.startswith(object_keys.snapshots(file.org_id, file.item_id))
    store = platform.snapshots if is_snapshot else platform.files
    if await store.find(file.org_id, file.id) is None:
        return NotFound("file_not_found", f"The file {file.name} has been deleted.")
    if is_snapshot:
        await platform.snapshots.delete(file.org_id, file.id)
    elif file.public_copy and file.public_copy.key == file.key:
        await platform.files.drop_public_copy(file, file.public_copy)
    else:
        await platform.transaction(lambda: _mark(platform, file, problem))
        return FileDamaged(message)
    log.error("a derived file was damaged, and is dropped", key=file.key, problem=problem)
    await platform.objects.delete([file.key])
    return FileDamaged(f"{message} It is only a copy, and will be made again: start anew.")


async def recheck_file(platform: Platform, task: Task) -> float | None:
    """Waits as long again as the file has been damaged, since each look may read all of it."""
    file = await platform.files.find(task.org, task.details["id"])
    if file is None or file.damage is None:
        return None
    try:
        await check_file(platform, file)
    except (FileDamaged, NotFound):
        age = (now() - file.damage.found).total_seconds()
        return min(max(age, FIRST_RECHECK_SECONDS), MAX_RECHECK_SECONDS)
    return None


async def _problem_with_size(platform: Platform, file: WaczFile) -> Problem | None:
    size = await platform.objects.size(file.key)
    if size is None:
        return "missing"
    return "cut_short" if size < file.size else None


async def _may_read_again(platform: Platform, file: WaczFile) -> bool:
    if file.size <= SMALL_FILE_BYTES:
        return True
    return await platform.files.claim_check(file, after(-file.size / RECHECK_BYTES_PER_SECOND))


async def _mark(platform: Platform, seen: WaczFile, problem: Problem) -> None:
    file = await platform.files.find(seen.org_id, seen.id)
    if file is None or (file.damage and file.damage.problem == problem):
        return
    if seen.damage and file.damage is None:
        return  # It was restored while this check read the old bytes.
    log.error("a stored file is damaged", key=file.key, problem=problem, sha256=file.sha256)
    await platform.files.set_damage(file, Damage(problem=problem))
    await platform.items.update(file.org_id, file.item_id, was_damaged=True)
    if file.damage is None:
        await platform.tasks.add(file.org_id, "recheck_file", FIRST_RECHECK_SECONDS, id=file.id)
