"""What an organisation has left, counting its running crawls."""

from crawlyard.actions.platform import Platform
from crawlyard.domain.orgs.org import Org


async def storage_left(platform: Platform, org: Org) -> int | None:
    if not org.quotas.storage_quota:
        return None
    return org.storage_left(await platform.runs.unsealed_bytes(org.id))
