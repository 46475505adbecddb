"""Lets a transaction in at a row that another process keeps busy.

A process with a line of writers hands a row from one to the next without a gap. So a transaction
that keeps losing the row posts a claim, and other processes stand back until it is through.
Claims only decide who goes next: MongoDB's own conflicts keep the data right.
"""

import time
from contextlib import suppress
from uuid import uuid4

from pymongo import WriteConcern
from pymongo.errors import PyMongoError
from pymongo.read_concern import ReadConcern

from crawlyard.storage.schema import EXPIRING, CollectionSchema, Owner
from crawlyard.storage.turns import RowKey, Turns

_LOOK_SECONDS = 0.1
_SPARE_SECONDS = 3

ROW_CLAIMS = CollectionSchema(
    "row_claims", owner=Owner.platform(), exported=False, indexes=[EXPIRING]
)


class Claims:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._claims = turns.connection.database.get_collection(
            ROW_CLAIMS.name, write_concern=WriteConcern(1), read_concern=ReadConcern("local")
        )
        self._process = uuid4().hex
        self._of_others: set[str] = set()
        self._looked = float("-inf")

    def is_claimed_by_another(self, row: RowKey) -> bool:
        return _name(row) in self._of_others

    async def refresh(self) -> None:
        """Reads the other processes' claims, unless that has just been done."""
        if time.monotonic() - self._looked > _LOOK_SECONDS:
            self._looked = time.monotonic()
            live = {"process": {"$ne": self._process}, "$expr": {"$gt": ["$expires", "$$NOW"]}}
            async with self._turns.thread():
                self._of_others = {it["_id"] for it in await self._claims.find(live).to_list(None)}

    async def post(self, row: RowKey, due: float, seconds_needed: float) -> None:
        """Claims a row. Of two claims on it, the one that was due first stands."""
        wins = {"$or": [{"$lt": ["$expires", "$$NOW"]}, {"$gte": ["$due", due]}]}
        expires = {"$add": ["$$NOW", int((_SPARE_SECONDS + seconds_needed) * 1000)]}
        mine = {"_id": "$_id", "process": self._process, "due": due, "expires": expires}
        update = [{"$replaceWith": {"$cond": [wins, mine, "$$ROOT"]}}]
        with suppress(PyMongoError):
            async with self._turns.thread():
                await self._claims.update_one({"_id": _name(row)}, update, upsert=True)
        self._looked = float("-inf")

    async def withdraw(self, rows: set[RowKey]) -> None:
        if rows and self._turns.connection.has_primary:
            mine = {"_id": {"$in": [_name(row) for row in rows]}, "process": self._process}
            with suppress(PyMongoError):  # They expire.
                await self._claims.delete_many(mine)


def _name(row: RowKey) -> str:
    return "/".join(row)
