"""Fills a run's Redis from the ledger. Nothing else can use it until `finish` marks it ready."""

from collections.abc import Sequence
from typing import Any

from crawlyard.frontier.connection import QueueConnection, QueueLost, lost_on_error
from crawlyard.frontier.scores import score_of, text_of
from crawlyard.protocol.entries import Entry, Outcome
from crawlyard.urls.suspicion import Suspicion

# If Redis restarted during the load, the `loading` mark is gone with the rows before it.
_FINISH = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
redis.call('MSET', KEYS[2], ARGV[2], KEYS[3], ARGV[3], KEYS[4], ARGV[1])
return 1
"""


class QueueLoader:
    def __init__(self, connection: QueueConnection) -> None:
        self._connection = connection
        self._redis: Any = connection.redis

    async def loaded_epoch(self) -> int | None:
        with lost_on_error():
            ready = await self._redis.get(self._connection.key("ready"))
        return int(ready) if ready else None

    async def begin(self) -> None:
        with lost_on_error():
            await self._redis.flushdb()
            await self._redis.set(self._connection.key("loading"), self._connection.epoch)

    async def add(self, rows: Sequence[tuple[Entry, Outcome, int]]) -> None:
        """Each row is an entry that was not skipped, its outcome and its place in the ledger."""
        sets: dict[str, dict[str, Any]] = {"q": {}, "sitemaps": {}}
        hashes: dict[str, dict[str, Any]] = {"seen": {}, "entries": {}, "addresses": {}}
        resources = [
            it.url for it, outcome, _ in rows if (it.kind, outcome) == ("resource", "captured")
        ]
        for entry, outcome, order in rows:
            if entry.kind not in ("page", "sitemap"):
                continue
            key, score = entry.key, score_of(entry, order)
            hashes["seen"][key] = score
            if (suspicion := Suspicion.of(entry.lineage)) and suspicion.session:
                hashes["addresses"][suspicion.address(key)] = key
            if outcome == "queued":
                hashes["entries"][key] = text_of(entry)
                sets["q" if entry.kind == "page" else "sitemaps"][key] = score
        named = self._connection.key
        pipeline = self._redis.pipeline(transaction=False)
        for name, members in sets.items():
            if members:
                pipeline.zadd(named(name), members)
        for name, fields in hashes.items():
            if fields:
                pipeline.hset(named(name), mapping=fields)
        if resources:
            pipeline.sadd(named("resources"), *resources)
        with lost_on_error():
            await pipeline.execute()

    async def finish(self, found: int, ledger_size: int) -> None:
        keys = map(self._connection.key, ("loading", "found", "order", "ready"))
        with lost_on_error():
            whole = await self._redis.eval(
                _FINISH, 4, *keys, self._connection.epoch, found, ledger_size
            )
        if not whole:
            raise QueueLost
