import asyncio
import hashlib
from uuid import UUID

from crawlyard.actions.platform import Platform
from crawlyard.actions.uploads.intake import check_room
from crawlyard.content.seed_file import read_seed_file
from crawlyard.domain.workflows.seed_files import StoredSeedFile
from crawlyard.domain.workflows.seed_lists import NewSeeds
from crawlyard.errors import Invalid


async def add_seed_file(
    platform: Platform, org_id: UUID, user_id: UUID, name: str, data: bytes
) -> StoredSeedFile:
    read = await asyncio.to_thread(read_seed_file, data)
    digest = await asyncio.to_thread(hashlib.sha256, data)
    # Outside the transaction, which could not hold a list of this size.
    seed_list = await platform.seed_lists.add(
        org_id, await asyncio.to_thread(NewSeeds.of, read.urls)
    )
    file = StoredSeedFile(
        org_id=org_id,
        name=name,
        size=len(data),
        sha256=digest.hexdigest(),
        user_id=user_id,
        seed_list_id=seed_list.id,
        first_seed=seed_list.first,
        seed_count=seed_list.count,
        line_counts=read.counts,
        notes=read.notes,
    )

    async def write() -> None:
        await check_room(platform, await platform.orgs.lock(org_id), file.size)
        await platform.seed_files.add(file)
        await platform.orgs.charge_bytes(org_id, "seed_files", file.size)

    try:
        await platform.transaction(write)
    except Exception:
        await drop_seed_list_if_unused(platform, org_id, seed_list.id)
        raise
    return file


async def delete_seed_file(platform: Platform, org_id: UUID, file_id: UUID) -> None:
    async def write() -> StoredSeedFile:
        file = await platform.seed_files.claim(org_id, file_id)
        if await platform.workflows.uses_seed_file(org_id, file_id):
            raise Invalid("seed_file_in_use", "A workflow uses this seed file.")
        await platform.seed_files.delete(org_id, file_id)
        await platform.orgs.charge_bytes(org_id, "seed_files", -file.size)
        return file

    file = await platform.transaction(write)
    await drop_seed_list_if_unused(platform, org_id, file.seed_list_id)


async def drop_seed_list_if_unused(platform: Platform, org_id: UUID, list_id: UUID) -> None:
    for store in (platform.workflows, platform.seed_files):
        if await store.refers_to_seed_list(org_id, list_id):
            return
    await platform.seed_lists.delete(org_id, list_id)
