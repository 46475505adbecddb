from uuid import UUID

from crawlyard.actions.platform import Platform


async def recalculate_storage(platform: Platform, org_id: UUID) -> None:
    async def write() -> None:
        await platform.orgs.lock(org_id)
        uploads = await platform.items.bytes_of(org_id, "upload")
        of_qa = await platform.items.bytes_of(org_id, "qa")
        arriving = await platform.intakes.total_charged(org_id)
        sizes = {
            "bytes_stored_crawls": await platform.files.total_size(org_id) - uploads - of_qa,
            "bytes_stored_uploads": uploads + arriving,
            "bytes_stored_seed_files": await platform.seed_files.total_size(org_id),
            "bytes_stored_profiles": await platform.profiles.total_size(org_id),
            "bytes_stored_thumbnails": await platform.collections.thumbnail_bytes(org_id),
        }
        await platform.orgs.update(org_id, bytes_stored=sum(sizes.values()), **sizes)

    await platform.transaction(write)
