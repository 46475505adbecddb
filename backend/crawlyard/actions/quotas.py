"""Says how much storage an organisation has left, counting its running crawls."""

from dataclasses import dataclass

from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Forbidden


@dataclass
class StorageQuota:
    _runs: RunStore

    async def storage_left(self, org: Org) -> int | None:
        if not org.quotas.storage_quota:
            return None
        return org.storage_left(await self._runs.unsealed_bytes(org.id))

    async def check_room(self, org: Org, size: int) -> None:
        if org.read_only and (refusal := org.refusal_to_write()):
            raise refusal
        left = await self.storage_left(org)
        if left is not None and size > left:
            raise Forbidden(
                "storage_quota_reached", "The upload does not fit in the storage quota."
            )
