from uuid import UUID

from crawlyard.actions.platform import Platform


async def recalculate_storage(platform: Platform, org_id: UUID) -> None:
    async def write() -> None:
        await platform.orgs.lock(org_id)
        crawls = await platform.files.total_size(org_id)
        seed_files = await platform.seed_files.total_size(org_id)
        profiles = await platform.profiles.total_size(org_id)
        await platform.orgs.update(
            org_id,
            bytes_stored=crawls + seed_files + profiles,
            bytes_stored_profiles=profiles,
            bytes_stored_crawls=crawls,
            bytes_stored_seed_files=seed_files,
        )

    await platform.transaction(write)
