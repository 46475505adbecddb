"""Ends the transactions of processes that have died.

MongoDB keeps such a transaction for 60 to 90 s, and until then nobody can write the rows that it
has written. To end one is always safe: if its process lives after all, that runs it again.
"""

import asyncio
from time import monotonic
from typing import Any

import pymongo
import structlog
from bson import Binary
from pymongo import ReadPreference
from pymongo.errors import OperationFailure, PyMongoError
from pymongo.read_concern import ReadConcern

from crawlyard.storage.connection import APP_PREFIX, CALL_SECONDS, Connection, is_failover

DEAD_SECONDS = 1.5
SILENT_SECONDS = 20
"""For a process that is frozen or has lost its machine, whose connections stay open."""
_REFUSED_SECONDS = 3600
_REFUSALS = (13, 59, 115, 8000)
"""Unauthorized, CommandNotFound, CommandNotSupported and AtlasError."""
# A user needs no privilege to list and to end its own sessions.
_SURVEY: list[dict[str, Any]] = [
    {"$currentOp": {"idleSessions": True, "idleConnections": True, "localOps": True}},
    # A dead process keeps a connection for as long as a write of its own waits on it.
    {"$match": {"appName": {"$regex": f"^{APP_PREFIX}"}, "active": False}},
    {"$project": {"type": 1, "appName": 1, "lsid": 1, "transaction": 1}},
]
log = structlog.get_logger()


class Orphans:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # $currentOp refuses any other read concern, which the URL may ask for.
        self._admin = connection.client.delegate.get_database(
            "admin", read_preference=ReadPreference.PRIMARY, read_concern=ReadConcern("local")
        )
        self._idle_since: dict[tuple[object, ...], float] = {}
        self._refused_until = 0.0

    async def end(self) -> None:
        """Ends the transactions that have stood still since earlier calls. Call it every second."""
        if monotonic() < self._refused_until:
            return
        await self._connection.ready()
        try:
            with pymongo.timeout(CALL_SECONDS):
                # Not in Motor's few threads, which may all be waiting for an orphan's rows.
                await asyncio.to_thread(self._end)
        except PyMongoError as error:
            if error.timeout or is_failover(error):
                return
            if not (isinstance(error, OperationFailure) and error.code in _REFUSALS):
                raise
            self._refused_until = monotonic() + _REFUSED_SECONDS
            log.warning("MongoDB does not let abandoned transactions be ended", reason=str(error))

    async def processes(self) -> set[str]:
        """Names the Crawlyard processes that are connected. Empty if MongoDB will not say."""
        await self._connection.ready()
        try:
            with pymongo.timeout(CALL_SECONDS):
                rows = await asyncio.to_thread(lambda: list(self._admin.aggregate(_SURVEY)))
        except OperationFailure as error:
            if error.code in _REFUSALS:
                return set()
            raise
        return {row["appName"] for row in rows if row["type"] == "op"}

    def _end(self) -> None:
        rows = list(self._admin.aggregate(_SURVEY))
        connected = {row["appName"] for row in rows if row["type"] == "op"}
        now, before, self._idle_since = monotonic(), self._idle_since, {}
        for row in rows:
            if row["type"] != "idleSession" or "transaction" not in row:
                continue
            transaction, alive = row["transaction"], row["appName"] in connected
            number = transaction["parameters"]["txnNumber"]
            state = (row["lsid"]["id"], number, transaction.get("timeActiveMicros"), alive)
            since = self._idle_since[state] = before.get(state, now)
            if now - since >= (SILENT_SECONDS if alive else DEAD_SECONDS):
                self._admin.command("killSessions", [{"id": Binary.from_uuid(row["lsid"]["id"])}])
                log.warning("ended an abandoned transaction", process=row["appName"])
