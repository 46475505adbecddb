"""Which organisation has a replay origin that is not one of a wildcard's."""

from uuid import UUID

from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import CollectionSchema, Owner

REPLAY_ORIGINS = CollectionSchema("replay_origins", owner=Owner.platform(), exported=False)
"""A row outlives its organisation, so that no other is given the origin."""


class ReplayOriginStore:
    """An origin never changes hands: its first owner's scripts may still run in some browser."""

    def __init__(self, database: Database) -> None:
        self._origins = database[REPLAY_ORIGINS]

    async def claim(self, origin: str, org_id: UUID) -> bool:
        """False if another organisation was first."""
        first = {"$setOnInsert": {"owner": org_id}}
        await self._origins.update({"_id": origin}, first, upsert=True)
        return await self.owner_in_all_orgs(origin) == org_id

    async def owner_in_all_orgs(self, origin: str) -> UUID | None:
        row = await self._origins.find_one({"_id": origin})
        return row["owner"] if row else None
