"""Which organisation has a replay origin that is not one of a wildcard's."""

from uuid import UUID

from crawlyard.storage.mongo import Database


class ReplayOriginStore:
    """An origin never changes hands: its first owner's scripts may still run in some browser."""

    def __init__(self, database: Database) -> None:
        self._origins = database["replay_origins"]

    async def claim(self, origin: str, org_id: UUID) -> bool:
        """False if another organisation was first."""
        first = {"$setOnInsert": {"owner": org_id}}
        await self._origins.update({"_id": origin}, first, upsert=True)
        return await self.owner_in_all_orgs(origin) == org_id

    async def owner_in_all_orgs(self, origin: str) -> UUID | None:
        row = await self._origins.find_one({"_id": origin})
        return row["owner"] if row else None
