"""Keeps a run's cookie sessions for its next worker: encrypted, and apart from the archive."""

from collections.abc import Mapping

from cryptography.fernet import InvalidToken

from crawlyard.domain.runs.run import Run
from crawlyard.keys import Keys
from crawlyard.storage.mongo import Database
from crawlyard.storage.schema import CollectionSchema, Owner, index

MAX_RESTORED = 20_000
MAX_BYTES = 4 * 2**20

RUN_SESSIONS = CollectionSchema(
    "run_sessions",
    owner=Owner.run(deleted_early=True),
    exported=False,
    indexes=[index("org_id run_id")],
    encrypted=["state"],
)


class SessionStore:
    def __init__(self, database: Database, keys: Keys) -> None:
        self._sessions = database[RUN_SESSIONS]
        self._keys = keys

    async def save(self, run: Run, changes: Mapping[str, str | None]) -> None:
        for name, state in changes.items():
            where = {"_id": f"{run.id}/{name[:100]}", "org_id": run.org_id, "run_id": run.id}
            if state is None:
                await self._sessions.delete(where)
            elif len(state) <= MAX_BYTES:
                sealed = self._keys.encrypt(state)
                await self._sessions.update(where, {"$set": {"state": sealed}}, upsert=True)

    async def read(self, run: Run) -> list[str]:
        """Returns the sessions. One that cannot be decrypted is empty, for the worker to report."""
        where = {"org_id": run.org_id, "run_id": run.id}
        return [
            self._opened(it.get("state"))
            for it in await self._sessions.find(where, limit=MAX_RESTORED)
        ]

    def _opened(self, sealed: object) -> str:
        try:
            return self._keys.decrypt(str(sealed))
        except (InvalidToken, ValueError):
            return ""
