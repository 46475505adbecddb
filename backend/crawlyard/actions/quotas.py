"""Says how much storage an organisation has left, counting its running crawls."""

from dataclasses import dataclass

from crawlyard.domain.orgs.org import Org
from crawlyard.domain.runs.store import RunStore
from crawlyard.errors import Forbidden


@dataclass
class StorageQuota:
    _runs: RunStore

    async def storage_left(self, org: Org) -> int | None:
        """The bytes that are left after what runs have yet to seal. None if there is no quota."""
        if not org.quotas.storage_quota:
            return None
        return org.storage_left(await self._runs.unsealed_bytes(org.id))

    async def check_room(self, org: Org, size: int) -> None:
        """Refuses to store so many bytes if they do not fit, or the organisation is read-only."""
        if org.read_only:
            raise org.read_only_refusal()
        left = await self.storage_left(org)
        if left is not None and size > left:
            raise Forbidden(
                "storage_quota_reached", "The upload does not fit in the storage quota."
            )
