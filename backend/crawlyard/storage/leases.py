"""Keeps named locks that expire, so that a dead holder blocks nobody for long."""

import math
import re
from datetime import datetime

from crawlyard.storage.mongo import Database, Duplicate, Row
from crawlyard.storage.schema import CollectionSchema, Owner, index

LEASE_SECONDS = 10
PRESENCE = "controller/"
"""Starts the name of the lease that each controller holds, only to be counted."""
# The database's clock decides, so the holders' clocks need not agree.
_EXPIRY = {"$add": ["$$NOW", LEASE_SECONDS * 1000]}

LEASES = CollectionSchema(
    "leases",
    owner=Owner.platform(),
    exported=False,
    indexes=[index("holder"), index("expires", expireAfterSeconds=3600)],
)


class Leases:
    def __init__(self, database: Database, holder: str) -> None:
        self._leases = database[LEASES]
        self._connection = database.connection
        self._holder = holder

    async def acquire(self, name: str) -> bool:
        await self._connection.ready()
        # An election can outlast a lease, so its holder gets some time to renew it.
        is_just_back = self._connection.waited(since=-math.inf) < LEASE_SECONDS / 2
        lapsed = {"$not": "$holder"} if is_just_back else {"$lt": ["$expires", "$$NOW"]}
        free = {"$or": [lapsed, {"$eq": ["$holder", self._holder]}]}
        take = {
            "holder": {"$cond": [free, self._holder, "$holder"]},
            "expires": {"$cond": [free, _EXPIRY, "$expires"]},
        }
        try:
            lease = await self._leases.update_and_get({"_id": name}, [{"$set": take}], upsert=True)
        except Duplicate:
            return False
        return lease is not None and lease["holder"] == self._holder

    async def renew_all(self) -> set[str]:
        """Extends this holder's leases, and returns the names that it still holds."""
        mine = {"holder": self._holder}
        await self._leases.update_many(mine, [{"$set": {"expires": _EXPIRY}}])
        return {lease["_id"] for lease in await self._leases.find(mine)}

    async def release(self, name: str) -> None:
        await self._leases.delete({"_id": name, "holder": self._holder})

    async def release_all(self) -> None:
        await self._leases.delete({"holder": self._holder})


async def count_held(database: Database, prefix: str) -> int:
    held = {**_starting_with(prefix), "$expr": {"$gt": ["$expires", "$$NOW"]}}
    return len(await database[LEASES].find(held))  # The count command has no $$NOW.


async def expiry_times(database: Database, prefix: str) -> dict[str, datetime]:
    """When each lease whose name has this prefix ends or ended, if it has not been released."""
    return {it["_id"]: it["expires"] for it in await database[LEASES].find(_starting_with(prefix))}


def _starting_with(prefix: str) -> Row:
    return {"_id": {"$regex": f"^{re.escape(prefix)}"}}
